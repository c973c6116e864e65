package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/protection"
)

func (a *app) whyCommand() *cobra.Command {
	var allNamespaces bool
	command := console.Command("why [cluster|machine|... NAME]", "Say what an object waits for, since when, and what to do; with no name, all that is blocked", 0, 2,
		func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return a.whyAll(ctx, allNamespaces)
			}
			node, err := a.target(ctx, args, kinds.All...)
			if err != nil {
				return err
			}
			return a.Print(view.Why(node, time.Now()))
		})
	command.ValidArgsFunction = a.completeTargets(kinds.All...)
	command.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "with no name, look in all namespaces")
	return command
}

func (a *app) describeCommand() *cobra.Command {
	var output string
	command := a.objectCommand("describe cluster|machine|... NAME", "Show the tree of an object's machines and resources, and its events", kinds.All,
		func(ctx context.Context, node *view.Node) error {
			switch output {
			case "dot":
				return a.Print(view.GraphOf(node).DOT())
			case "mermaid":
				return a.Print(view.GraphOf(node).Mermaid())
			}
			return a.describe(ctx, node)
		})
	command.PreRunE = func(*cobra.Command, []string) error { return console.CheckOutput(output, "dot", "mermaid") }
	command.Flags().StringVarP(&output, "output", "o", "", "dot or mermaid, to draw a graph with what is blocked in red")
	return command
}

func (a *app) describe(ctx context.Context, node *view.Node) error {
	var text strings.Builder
	if note := view.SimulatedNote(node.Root().Object); note != "" {
		fmt.Fprint(&text, note, "\n\n")
	}
	text.WriteString(view.Tree([]*view.Node{node}, view.Everything, time.Now()))
	if cluster, ok := node.Object.(*v1alpha1.Cluster); ok && cluster.Status.ControlPlaneEndpoint.Host != "" {
		fmt.Fprintf(&text, "\nAPI: https://%s\n", cluster.Status.ControlPlaneEndpoint)
		for _, addon := range cluster.Status.SelectedAddons {
			fmt.Fprintf(&text, "Add-on %s: %s\n", addon.Name, console.OneLine(cmp.Or(addon.Problem, "applied")))
		}
	}

	if rollout, ok := node.Object.(v1alpha1.Rollout); ok {
		if _, status := rollout.GetWaves(); status.Clusters != nil {
			text.WriteString("\n" + view.Waves(status.Clusters))
		}
	}
	if protection.Own(node.Object) {
		fmt.Fprintln(&text, "Protected: it cannot be deleted")
	}
	for _, pool := range protection.Pools(node.Object) {
		fmt.Fprintf(&text, "Protected: pool %s cannot be removed or emptied\n", console.OneLine(pool))
	}

	var all corev1.EventList
	if err := a.api.List(ctx, &all, client.InNamespace(node.GetNamespace())); err != nil {
		return err
	}
	tree := slices.Collect(node.All())
	events := slices.DeleteFunc(all.Items, func(event corev1.Event) bool {
		return !slices.ContainsFunc(tree, func(n *view.Node) bool { return n.GetUID() == event.InvolvedObject.UID })
	})
	slices.SortStableFunc(events, func(x, y corev1.Event) int { return x.LastTimestamp.Compare(y.LastTimestamp.Time) })
	const shown = 10
	rows := [][]string{{"AGE", "TYPE", "OBJECT", "EVENT"}}
	for i, event := range events {
		// What a delete gave up may have cost a pod its budget, so later events do not push that out.
		if i < len(events)-shown && event.Reason != v1alpha1.TimedOutCondition {
			continue
		}
		about := view.Key{Kind: event.InvolvedObject.Kind, Name: event.InvolvedObject.Name}
		rows = append(rows, []string{view.Elapsed(time.Now(), event.LastTimestamp.Time), event.Type, about.String(), event.Message})
	}
	if len(events) > 0 {
		text.WriteString("\n" + console.Table(rows))
	}
	return a.Print(text.String())
}
