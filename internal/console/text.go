package console

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Table lines up rows as kubectl does.
func Table(rows [][]string) string {
	var text, trimmed strings.Builder
	writer := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(writer, OneLine(cell), "\t")
		}
		fmt.Fprintln(writer)
	}
	writer.Flush()
	for line := range strings.Lines(text.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// OneLine keeps text from a cloud or a host from breaking a line, or steering the terminal.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Count returns a number and a noun that agree.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
