package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/term"

	"slipway.dev/slipway/internal/console"
)

// confirm asks before something that cannot be undone.
func (a *app) confirm(ctx context.Context, yes bool, question string) error {
	if yes {
		return nil
	}
	if !hasTerminal(a.Stdin) {
		return console.BadInputf("%s There is no terminal to ask on: add --yes", question)
	}
	return a.ask(ctx, question+" This cannot be undone.")
}

// ask takes only a yes for one.
func (a *app) ask(ctx context.Context, question string) error {
	answer, _ := a.prompt(ctx, question+" [y/N] ", func() ([]byte, error) { return bufio.NewReader(a.Stdin).ReadBytes('\n') })
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errDeclined
	}
	return nil
}

// askUnseen leaves the terminal as it found it, even if it is interrupted.
func (a *app) askUnseen(ctx context.Context, question string) (string, error) {
	terminal := int(a.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	answer, err := a.prompt(ctx, question, func() ([]byte, error) {
		defer a.Sayf("")
		return term.ReadPassword(terminal)
	})
	return answer, errors.Join(err, term.Restore(terminal, state))
}

var errDeclined = errors.New("nothing was changed")

func (a *app) prompt(ctx context.Context, question string, read func() ([]byte, error)) (string, error) {
	fmt.Fprint(a.Stderr, question)
	answers := make(chan []byte, 1)
	go func() {
		answer, _ := read() // No answer is an empty one.
		answers <- answer
	}()
	select {
	case answer := <-answers:
		return string(answer), nil
	case <-ctx.Done():
		a.Sayf("")
		return "", errDeclined
	}
}
