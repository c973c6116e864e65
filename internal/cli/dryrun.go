package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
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
	// Action is created, configured, unchanged or pruned.
	Action string `json:"action"`
	forecast.Ref
	Fields []view.Field `json:"fields,omitempty"`
	// Clusters are those that an add-on or a template's change reaches.
	Clusters []string `json:"clusters,omitempty"`
}

func (a *app) preview(ctx context.Context, changes []view.Change, o outcome, pruned deletion, f applyFlags) error {
	expected, err := a.forecastOf(ctx, forecast.Change{Store: o.changed, Delete: pruned.change.Delete})
	if err != nil {
		return err
	}
	report := dryRunReport{Objects: []objectReport{}, Forecast: expected}
	var summary, reach strings.Builder
	for _, change := range changes {
		reached, isAddon, err := a.reachOf(ctx, change, o)
		switch turns := o.waves[refOf(change.After)]; {
		case err != nil:
			return err
		case isAddon && reached == nil:
			a.Sayf("Warning: add-on %s reaches no cluster of namespace %s: check its annotation %s.", change.Name(), change.After.GetNamespace(), v1alpha1.ClusterSelectorAnnotation)
		case isAddon:
			fmt.Fprintf(&reach, "\nAdd-on %s reaches: %s\n", change.Name(), strings.Join(reached, ", "))
		case turns != nil:
			fmt.Fprintf(&reach, "\n%s reaches its clusters in this order:\n%s", change.Name(), view.Waves(turns))
			for _, turn := range turns {
				reached = append(reached, turn.Name)
			}
		}
		report.Objects = append(report.Objects, objectReport{change.Action(), refOf(change.After), change.Fields(), reached})
		summary.WriteString(outcomeOf(change) + " (dry run)\n")
	}
	for _, root := range pruned.roots {
		report.Objects = append(report.Objects, objectReport{Action: "pruned", Ref: root.Key()})
		summary.WriteString(root.Key().String() + " pruned (dry run)\n")
	}
	if f.output == "json" {
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetEscapeHTML(false) // A summary has an arrow.
		encoder.SetIndent("", "  ")
		err = encoder.Encode(report)
	} else {
		// A line for each object, which scripts read, comes before the details.
		err = a.Print(summary.String() + previewText(changes, expected, o.changed != nil) + reach.String())
	}
	if err := errors.Join(err, f.checkLimit(expected), a.checkDeletion(ctx, pruned)); err != nil {
		return err
	}
	if f.detailedExitCode && slices.ContainsFunc(report.Objects, func(o objectReport) bool { return o.Action != view.Unchanged }) {
		return console.WithExit(errors.New("there are changes to apply"), console.ExitChanges)
	}
	return nil
}

func previewText(changes []view.Change, expected forecast.Forecast, ownKinds bool) string {
	var text strings.Builder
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

func refOf(obj *unstructured.Unstructured) forecast.Ref {
	return forecast.Ref{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
