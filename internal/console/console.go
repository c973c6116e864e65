// Package console is what every command needs, a provider's own too. Data goes to stdout, and progress to stderr.
package console

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/yamljson"
)

// Console is where a command runs.
type Console struct {
	Stdin, Stdout, Stderr *os.File
	Folders               folders.Folders
}

// Sayf prints a line of progress.
func (c *Console) Sayf(format string, args ...any) { fmt.Fprintf(c.Stderr, format+"\n", args...) }

// Print prints data.
func (c *Console) Print(text string) error {
	_, err := io.WriteString(c.Stdout, text)
	return err
}

// PrintData prints a value as json or yaml.
func (c *Console) PrintData(format string, data any) error {
	text, err := json.MarshalIndent(data, "", "  ")
	if text = append(text, '\n'); err == nil && format == "yaml" {
		text, err = yaml.JSONToYAML(yamljson.Escape(text))
	}
	if err != nil {
		return err
	}
	return c.Print(string(text))
}

// CheckOutput checks the value of -o.
func CheckOutput(output string, allowed ...string) error {
	if output != "" && !slices.Contains(allowed, output) {
		return BadInputf("-o %s: choose from %s", output, strings.Join(allowed, ", "))
	}
	return nil
}
