package view

import (
	"fmt"
	"strings"

	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/forecast"
)

// Effects draws what would happen to machines as a table.
func Effects(effects []forecast.Effect) string {
	rows := [][]string{{"ACTION", "OF", "MACHINES"}}
	for _, effect := range effects {
		text := fmt.Sprint(effect.Count)
		switch {
		case effect.Note != "":
			text = effect.Note
		case effect.Count < len(effect.Among):
			text += " of " + lifecycle.Listing(effect.Among)
		case effect.Among != nil:
			text += ": " + lifecycle.Listing(effect.Among)
		}
		rows = append(rows, []string{string(effect.Action), effect.String(), text})
	}
	return console.Table(rows)
}

// Warnings returns a line for each warning.
func Warnings(warnings []forecast.Warning) string {
	var text strings.Builder
	for _, warning := range warnings {
		fmt.Fprintf(&text, "Warning: this %s.\n", console.OneLine(warning.Message))
	}
	return text.String()
}
