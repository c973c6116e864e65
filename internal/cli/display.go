package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
)

// display shows the progress of some trees.
type display interface {
	show(frame)
}

// frame is some trees at one moment.
type frame struct {
	forest  view.Forest
	roots   []*view.Node
	elapsed time.Duration
	// blocked has the causes that have lasted. One that a command has just mended takes a moment to clear.
	blocked []view.Cause
}

// blockers remembers when each blocked cause was first seen.
type blockers map[string]time.Duration

func (b blockers) lasting(roots []*view.Node, elapsed time.Duration) (causes []view.Cause) {
	const moment = 2 * time.Second
	earlier := maps.Clone(b)
	clear(b)
	for _, root := range roots {
		for _, cause := range root.Causes() {
			key := cause.Title() + cause.Reason
			if b[key] = cmp.Or(earlier[key], elapsed); cause.Blocked && elapsed-b[key] >= moment {
				causes = append(causes, cause)
			}
		}
	}
	return causes
}

func (a *app) newDisplay() display {
	if canRedraw(a.Stderr) {
		return &liveTree{screen{to: a.Stderr}}
	}
	return &plainLines{to: a.Stderr}
}

func hasTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func canRedraw(file *os.File) bool { return hasTerminal(file) && os.Getenv("TERM") != "dumb" }

// screen is some lines of a terminal that are drawn over.
type screen struct {
	to    *os.File
	drawn string
}

func (s *screen) size() (width, height int) {
	if width, height, err := term.GetSize(int(s.to.Fd())); err == nil && width >= 20 && height >= 4 {
		return width, height
	}
	return 80, 24
}

// draw cuts the text to the terminal's size, since a line that wraps or scrolls away cannot be drawn over.
func (s *screen) draw(text string) {
	width, height := s.size()
	var drawing strings.Builder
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
		drawing.WriteString(string(runes) + "\x1b[K\n")
	}
	if drawing.String() != s.drawn {
		fmt.Fprint(s.to, "\r", strings.Repeat("\x1b[A", strings.Count(s.drawn, "\n")), drawing.String(), "\x1b[J")
		s.drawn = drawing.String()
	}
}

// liveTree redraws the trees, with what blocks them below.
type liveTree struct{ screen }

func (l *liveTree) show(f frame) {
	var text strings.Builder
	if len(f.roots) > 0 {
		text.WriteString(view.Tree(f.roots, view.Progress, time.Now()))
	}
	width, _ := l.size()
	for _, cause := range f.blocked {
		text.WriteString("\n" + wordwrap.WrapString(cause.Title()+"\n"+cause.Body(), uint(max(width-1, 0)))) // So that no advice is cut off.
	}
	l.draw(text.String())
}

// plainLines prints each change once.
type plainLines struct {
	to *os.File
	// said has the lines that held in the last frame.
	said     map[string]bool
	machines []view.Key
}

func (p *plainLines) show(f frame) {
	holds := map[string]bool{}
	say := func(line string, worthSaying bool) {
		if holds[line] = true; !p.said[line] && worthSaying {
			fmt.Fprintf(p.to, "[%4.0fs] %s\n", f.elapsed.Seconds(), line)
		}
	}
	for _, cause := range f.blocked {
		say(cause.Title()+"\n"+strings.TrimSuffix(cause.Body(), "\n"), true)
	}
	var machines []view.Key
	for _, root := range f.roots {
		for _, cause := range root.Causes() {
			for _, subject := range cause.Subjects {
				say(subject+": "+console.OneLine(cause.Message), !cause.Blocked && !cause.OnlyCounts())
			}
		}
		for _, machine := range view.Below[*v1alpha1.Machine](root) {
			if machines = append(machines, view.KeyOf(machine)); machine.Status.Waiting == nil && machine.Status.Phase == "Running" {
				say("machine "+machine.Name+" is ready", p.said != nil)
			}
		}
	}
	for _, key := range p.machines {
		if f.forest[key] == nil {
			say("machine "+key.Name+" is gone", true)
		}
	}
	p.said, p.machines = holds, machines
}
