package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
)

// display shows the progress of some trees.
type display interface {
	show(roots []*view.Node, elapsed time.Duration)
}

func (a *app) newDisplay() display {
	if canRedraw(a.stderr) {
		return &liveTree{screen{to: a.stderr}}
	}
	return &plainLines{to: a.stderr}
}

func hasTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) } //nolint:gosec // A descriptor is small.

func canRedraw(file *os.File) bool { return hasTerminal(file) && os.Getenv("TERM") != "dumb" }

// screen is some lines of a terminal that are drawn over.
type screen struct {
	to    *os.File
	drawn string
}

// draw cuts the text to the terminal's size, since a line that wraps or scrolls away cannot be drawn over.
func (s *screen) draw(text string) {
	width, height, err := term.GetSize(int(s.to.Fd())) //nolint:gosec // A descriptor is small.
	if err != nil || width < 2 || height < 4 {
		width, height = 80, 24
	}
	var frame strings.Builder
	count := 0
	for line := range strings.Lines(text) {
		if count++; count == height-2 {
			line = fmt.Sprintf("… and %d more lines", strings.Count(text, "\n")-count+1)
		} else if count > height-2 {
			break
		}
		runes := []rune(strings.TrimSuffix(line, "\n"))
		if len(runes) >= width {
			runes = append(runes[:width-2], '…')
		}
		frame.WriteString(string(runes) + "\x1b[K\n")
	}
	if frame.String() != s.drawn {
		fmt.Fprint(s.to, "\r", strings.Repeat("\x1b[A", strings.Count(s.drawn, "\n")), frame.String(), "\x1b[J")
		s.drawn = frame.String()
	}
}

// liveTree redraws the trees, with what blocks them below.
type liveTree struct{ screen }

func (l *liveTree) show(roots []*view.Node, _ time.Duration) {
	var text strings.Builder
	if len(roots) > 0 {
		text.WriteString(view.Tree(roots, view.Progress, time.Now()))
	}
	for _, root := range roots {
		for _, cause := range root.Causes() {
			if cause.Blocked {
				text.WriteString("\n" + cause.Title() + "\n" + cause.Body())
			}
		}
	}
	l.draw(text.String())
}

// plainLines prints each change once.
type plainLines struct {
	to *os.File
	// said has the lines that held at the last look.
	said     map[string]bool
	machines []string
}

func (p *plainLines) show(roots []*view.Node, elapsed time.Duration) {
	holds, first := map[string]bool{}, p.said == nil
	say := func(line string, worthSaying bool) {
		if holds[line] = true; !p.said[line] && worthSaying {
			fmt.Fprintf(p.to, "[%4.0fs] %s\n", elapsed.Seconds(), line)
		}
	}
	var machines []string
	for _, root := range roots {
		for _, cause := range root.Causes() {
			if cause.Blocked {
				say(cause.Title()+"\n"+strings.TrimSuffix(cause.Body(), "\n"), true)
				continue
			}
			for _, subject := range cause.Subjects {
				say(subject+": "+view.OneLine(cause.Message), !cause.OnlyCounts())
			}
		}
		for _, machine := range view.Below[*v1alpha1.Machine](root) {
			if machines, holds[machine.Name] = append(machines, machine.Name), true; machine.Status.Waiting == nil && machine.Status.Phase == "Running" {
				say("machine "+machine.Name+" is ready", !first)
			}
		}
	}
	for _, name := range p.machines {
		say("machine "+name+" is gone", !holds[name])
	}
	p.said, p.machines = holds, machines
}
