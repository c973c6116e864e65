package cli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/forecast"
)

// dryRunReport is what apply --dry-run -o json prints.
type dryRunReport struct {
	Objects []objectReport `json:"objects"`
	forecast.Forecast
}

type objectReport struct {
	// Action is created, configured or unchanged.
	Action string `json:"action"`
	forecast.Ref
	Fields []view.Field `json:"fields,omitempty"`
}

// storing returns the change that an apply asks for.
func storing(changes []view.Change) (change forecast.Change) {
	for _, c := range changes {
		if obj := typed(c.After); obj != nil && c.Action() != view.Unchanged {
			change.Store = append(change.Store, obj)
		}
	}
	return change
}

func (a *app) preview(ctx context.Context, changes []view.Change, f applyFlags) error {
	change := storing(changes)
	expected, err := a.forecastOf(ctx, change)
	if err != nil {
		return err
	}
	if f.output == "json" {
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetEscapeHTML(false) // A summary has an arrow.
		encoder.SetIndent("", "  ")
		err = encoder.Encode(previewData(changes, expected))
	} else {
		err = a.Print(previewText(changes, expected, change.Store != nil))
	}
	if err := errors.Join(err, f.checkLimit(expected)); err != nil {
		return err
	}
	if f.detailedExitCode && slices.ContainsFunc(changes, func(c view.Change) bool { return c.Action() != view.Unchanged }) {
		return console.WithExit(errors.New("there are changes to apply"), console.ExitChanges)
	}
	return nil
}

// previewText has a line for each object, which scripts read, and only then the details.
func previewText(changes []view.Change, expected forecast.Forecast, ownKinds bool) string {
	var text strings.Builder
	for _, change := range changes {
		text.WriteString(outcomeOf(change) + " (dry run)\n")
	}
	for _, change := range changes {
		if change.Action() == view.Configured {
			text.WriteString("\n" + change.Name() + ":\n")
			for _, field := range change.Fields() {
				text.WriteString("  " + field.String() + "\n")
			}
		}
	}
	if len(expected.Machines) > 0 {
		text.WriteString("\n" + view.Effects(expected.Machines))
	} else if ownKinds {
		text.WriteString("\nNo machine would be added, replaced or removed.\n")
	}
	if len(expected.Warnings) > 0 {
		text.WriteString("\n" + view.Warnings(expected.Warnings))
	}
	return text.String()
}

func previewData(changes []view.Change, expected forecast.Forecast) dryRunReport {
	report := dryRunReport{Objects: []objectReport{}, Forecast: expected}
	for _, change := range changes {
		report.Objects = append(report.Objects, objectReport{Action: change.Action(), Ref: refOf(change.After), Fields: change.Fields()})
	}
	return report
}

func refOf(obj *unstructured.Unstructured) forecast.Ref {
	return forecast.Ref{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
