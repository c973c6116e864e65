package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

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
	fmt.Fprint(a.Stderr, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.Stdin).ReadString('\n') // No answer is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		a.Sayf("")
	}
	return errors.New("nothing was changed")
}
