package capi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"slipway.dev/slipway/internal/validate"
)

func (f *field) line() int { return f.object.document.Problemf(f.path, "").Line }

func (f *field) place() string { return fmt.Sprintf("%s:%d", f.object.document.File, f.line()) }

func (f *field) isMark() bool {
	return strings.Contains(f.path, "metadata.labels.") || strings.Contains(f.path, "metadata.annotations.")
}

var chartMark = regexp.MustCompile(`metadata[.](labels|annotations)[.]((meta[.])?helm[.]sh/|app[.]kubernetes[.]io/|(app|chart|heritage|release)$)`)

// leftOut returns the outermost fields that are not in the result.
func (f *field) leftOut() (fields []*field) {
	list, isList := f.value.([]any)
	switch {
	case f.fate == unread && f.isMark(): // Its key alone may have a meaning.
		if chartMark.MatchString(f.path) {
			f.needless("labels and annotations that say which chart an object is from")
		}
		fields = []*field{f}
	case f.value == nil || f.fate == carried:
	case f.fate == opened:
		for name, inner := range f.fields {
			if inner.fate == unread {
				inner.why = meant(name, f.missed)
			}
		}
		for _, inner := range f.children() {
			fields = append(fields, inner.leftOut()...)
		}
	case f.fate == unread && isList && len(list) == 0: // It holds nothing to lose.
	case f.value == "":
	default:
		fields = []*field{f}
	}
	return fields
}

// meant returns a guess at what a slip of the keyboard stands for, or "".
func meant(word string, known []string) string {
	if guess := validate.Suggest(word, known); len(word) > 5 && !slices.Contains(known, word) && strings.HasSuffix(guess, "?") {
		return guess
	}
	return ""
}

func (c *conversion) report() string {
	var missing, reasons []string
	needlessBy := map[string][]*field{}
	for _, o := range c.objects {
		fields := o.leftOut()
		slices.SortStableFunc(fields, func(a, b *field) int { return a.line() - b.line() })
		for _, f := range fields {
			if f.fate != needless {
				missing = merge(missing, []string{f.describe()})
			} else if needlessBy[f.why] = append(needlessBy[f.why], f); len(needlessBy[f.why]) == 1 {
				reasons = append(reasons, f.why)
			}
		}
	}
	for i, why := range reasons {
		reasons[i] = why + ":" + byPath(needlessBy[why])
	}
	return section("Not carried over", missing) + section("Not needed with Slipway", reasons) + section("Notes", c.notes) +
		"Applying this builds a new cluster or new machines. It takes over nothing that Cluster API runs: slipway adopt does that.\n"
}

func (f *field) describe() string {
	parts := []string{f.place(), f.object.String(), cmp.Or(f.path, "all of it"), f.why}
	if f.path == "" && f.why == "" {
		parts[3] = cmp.Or(whyLeftOut(f.object.kind), meant(f.object.kind, rootKinds), "nothing that was imported uses it")
	}
	return strings.TrimSuffix(strings.Join(parts, ": "), ": ")
}

// rootKinds are those that nothing refers to, so that no broken reference shows a slip in one.
var rootKinds = []string{"Cluster", "MachineDeployment", "MachinePool", "MachineSet", "Machine", "MachineHealthCheck"}

var leftOutKinds = map[string]string{
	"ClusterClass":       "no imported cluster is made from it",
	"MachineHealthCheck": "it selects no imported machines, or the cloud manages them",
}

func whyLeftOut(kind string) string {
	why := leftOutKinds[kind]
	for _, each := range importers {
		why = cmp.Or(why, each.leftOut[kind])
	}
	return why
}

// byPath gives each path a line, with all the places that have it.
func byPath(fields []*field) (lines string) {
	at := map[string][]*field{}
	for _, f := range fields {
		at[f.path] = append(at[f.path], f)
	}
	for _, f := range fields {
		if all := at[f.path]; all[0] == f {
			lines += fmt.Sprintf("\n    %s (%s)", cmp.Or(f.path, "whole objects"), places(all))
		}
	}
	return lines
}

// places lists fields like a.yaml:3, 9, b.yaml:4.
func places(fields []*field) string {
	var all []string
	for i, f := range fields {
		switch {
		case i == 0 || f.object.document.File != fields[i-1].object.document.File:
			all = append(all, f.place())
		case f.line() != fields[i-1].line():
			all = append(all, fmt.Sprint(f.line()))
		}
	}
	return strings.Join(all, ", ")
}

func section(title string, lines []string) string {
	if lines == nil {
		return ""
	}
	return title + ":\n  " + strings.Join(lines, "\n  ") + "\n\n"
}
