package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/family"
)

// HistoryLine is an event, and whose it is.
type HistoryLine struct {
	Subject v1alpha1.Subject `json:"subject"`
	v1alpha1.HistoryEvent
}

// HistoryOf returns the events of some records, the earliest first.
func HistoryOf(records []v1alpha1.Record) []HistoryLine {
	lines := []HistoryLine{}
	for _, record := range records {
		for _, event := range record.Spec.Events {
			lines = append(lines, HistoryLine{record.Spec.Subject, event})
		}
	}
	slices.SortStableFunc(lines, func(a, b HistoryLine) int { return a.Time.Compare(b.Time.Time) })
	return lines
}

// HistoryTable draws events as a table.
func HistoryTable(lines []HistoryLine, withNamespaces bool) string {
	rows := [][]string{{"TIME (UTC)", "OBJECT", "ACTION", "BY", "DETAIL"}}
	for _, line := range lines {
		object := cmp.Or(line.Object, Key{Kind: line.Subject.Kind, Name: line.Subject.Name}.String())
		if withNamespaces {
			object = line.Subject.Namespace + "/" + object
		}
		rows = append(rows, []string{line.Time.UTC().Format(time.DateTime), object, string(line.Action), askedBy(line.HistoryEvent), line.Detail})
	}
	return console.Table(rows)
}

func askedBy(event v1alpha1.HistoryEvent) string {
	switch {
	case !slices.Contains([]v1alpha1.HistoryAction{v1alpha1.CreateAction, v1alpha1.ChangeAction, v1alpha1.DeleteAction}, event.Action):
		return event.By
	case event.Program == "" || event.By != "" && event.Program == "slipway":
		return cmp.Or(event.By, "unknown")
	}
	return cmp.Or(event.By, "unknown") + " (" + event.Program + ")"
}

var fates = map[v1alpha1.EntryState]string{
	v1alpha1.Deleting: "deleting", v1alpha1.Gone: "deleted", v1alpha1.Borrowed: "borrowed", v1alpha1.Kept: "kept", v1alpha1.Abandoned: "abandoned", v1alpha1.Unchecked: "unchecked",
}

// Receipt says who asked for a delete, and what became of each resource. Those that stay come first.
func Receipt(record v1alpha1.RecordSpec) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s/%s", record.Subject.Kind, record.Subject.Namespace, record.Subject.Name)
	if cloud := record.Cloud; cloud.Provider != "" {
		fmt.Fprintf(&text, " on %s, ID %s", strings.Join(strings.Fields(cloud.Provider+" "+cloud.Account+" "+cloud.Access.Region), " "), cloud.ID)
	}
	for _, event := range record.Events {
		switch when := event.Time.UTC().Format(time.DateTime + " MST"); {
		case event.Action == v1alpha1.DeleteAction && event.Object == "":
			fmt.Fprintf(&text, "\nAsked for: %s by %s", when, console.OneLine(strings.TrimSpace(askedBy(event)+" "+event.Detail)))
		case event.Action == v1alpha1.OverrideAction:
			fmt.Fprintf(&text, "\nOverrode:  %s, %s: %s", when, event.Object, console.OneLine(event.Detail))
		case event.Action == v1alpha1.GoneAction:
			fmt.Fprintf(&text, "\nFinished:  %s", when)
		}
	}
	if record.GoneAt == nil {
		text.WriteString("\nThe delete is not through, so this is not all.")
	}
	lines := slices.Clone(record.Resources)
	slices.SortStableFunc(lines, func(a, b v1alpha1.RecordedResource) int {
		return family.TrueFirst(a.Fate != v1alpha1.Gone, b.Fate != v1alpha1.Gone)
	})
	rows := [][]string{{"FATE", "TYPE", "NAME", "ID", "NOTE"}}
	for _, line := range lines {
		fate, note := fates[line.Fate], line.Why
		if line.ConfirmedAt != nil {
			note = "confirmed " + line.ConfirmedAt.UTC().Format(time.TimeOnly)
		}
		if line.Fate == v1alpha1.Gone && line.ID == "" {
			fate = "not found"
		}
		rows = append(rows, []string{fate, line.Type, line.Name, cmp.Or(line.ID, "-"), note})
	}
	if len(lines) == 0 {
		return text.String() + "\n\nIt lists no resources.\n"
	}
	text.WriteString("\n\n" + console.Table(rows))
	if record.OmittedResources > 0 {
		fmt.Fprintf(&text, "There was no room for %d more.\n", record.OmittedResources)
	}
	return text.String()
}
