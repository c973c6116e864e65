package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/kinds"
)

var recordedKinds = []kinds.Kind{kinds.Cluster, kinds.Machine, kinds.ClusterTemplate, kinds.ClusterRollout}

func (a *app) historyCommand() *cobra.Command {
	var output string
	var allNamespaces bool
	command := console.Command("history [cluster|clustertemplate|... NAME]", "Show who has asked for each create, change and delete", 0, 2, func(ctx context.Context, args []string) error {
		if err := console.CheckOutput(output, "json", "yaml"); err != nil {
			return err
		}
		records, err := a.records(ctx, args, allNamespaces)
		if err != nil {
			return err
		}
		lines := view.HistoryOf(records)
		if output != "" {
			return a.PrintData(output, lines)
		} else if len(lines) == 0 {
			a.Sayf("There is no history yet.")
			return nil
		}
		if !a.embedded() {
			defer a.Sayf("Note: a cluster's API tells Slipway which program has made a change, but not who ran it, nor who deleted. Its audit log has that.")
		}
		return a.Print(view.HistoryTable(lines, allNamespaces))
	})
	command.ValidArgsFunction = a.completeTargets(recordedKinds...)
	command.Flags().StringVarP(&output, "output", "o", "", "json or yaml: an array")
	command.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "of all namespaces")
	return command
}

// records connects, and returns those of the objects that the arguments name, the oldest first. A name alone is a cluster's.
func (a *app) records(ctx context.Context, args []string, allNamespaces bool) ([]v1alpha1.Record, error) {
	kind, names := kinds.Cluster, args
	if len(args) == 2 || len(args) == 1 && strings.Contains(args[0], "/") {
		var err error
		if kind, names, err = parseTargets(args, recordedKinds...); err != nil {
			return nil, err
		}
	}
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	if len(names) > 0 && !allNamespaces {
		if err := a.locate(ctx, view.Key{Kind: kind.Name, Namespace: a.namespace, Name: names[0]}); err != nil {
			return nil, err
		}
	}
	records, err := history.List(ctx, a.api, a.scope(allNamespaces))
	if err != nil || len(names) == 0 {
		return records, a.explainAPI(err)
	}
	records = slices.DeleteFunc(records, func(r v1alpha1.Record) bool {
		return r.Spec.Subject.Kind != kind.Name || r.Spec.Subject.Name != names[0]
	})
	if len(records) == 0 {
		return nil, fmt.Errorf("there is no record of %s %q in namespace %s. To see what there is: slipway history -A", kind.Singular(), names[0], a.namespace)
	}
	return records, nil
}
