package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
)

type statusFlags struct {
	output, selector     string
	allNamespaces, watch bool
}

func (a *app) statusCommand() *cobra.Command {
	var f statusFlags
	command := console.Plain("status", "Show each cluster on a line, the troubled first", func(ctx context.Context) error { return a.status(ctx, f) })
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "json or yaml")
	flags.StringVarP(&f.selector, "selector", "l", "", "only clusters with these labels")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "clusters of all namespaces")
	flags.BoolVarP(&f.watch, "watch", "w", false, "show it again whenever it changes, until interrupted")
	return command
}

func (a *app) status(ctx context.Context, f statusFlags) error {
	selector, err := parseSelector(f.selector)
	if err = cmp.Or(err, console.CheckOutput(f.output, "json", "yaml")); err != nil {
		return err
	}
	if err := a.connect(ctx); err != nil {
		return err
	}
	namespace := a.scope(f.allNamespaces)
	if err := a.noteSelfHosted(ctx, namespace); err != nil {
		return err
	}
	var last view.Fleet
	shown := slices.Concat(kinds.Family, kinds.Rollouts)
	return a.repeat(ctx, f.watch, namespace, shown, func(from client.Reader, first bool) error {
		var objects []v1alpha1.Object
		if first {
			objects, err = listForStatus(ctx, from, namespace)
		} else { // The copy is in memory.
			objects, err = listAll(ctx, from, namespace, shown)
		}
		if err != nil {
			return a.explainAPI(err)
		}
		roots := slices.DeleteFunc(rootsOf(view.NewForest(objects...)), func(root *view.Node) bool {
			_, isCluster := root.Object.(*v1alpha1.Cluster)
			return isCluster && !selector.Matches(labels.Set(root.GetLabels()))
		})
		fleet := view.FleetOf(roots, time.Now())
		if !first && lifecycle.Same(fleet, last) {
			return nil
		}
		last = fleet
		return a.printFleet(fleet, f, first)
	})
}

// listForStatus leaves out the ControlPlane and the pools of a cluster that is ready in all its machines. They
// are most of a fleet, and have nothing to add to its own status. It returns parents before their children.
func listForStatus(ctx context.Context, from client.Reader, namespace string) ([]v1alpha1.Object, error) {
	const mostByName = 100 // With more, a proxy may find the URL too long.
	poolKinds := []kinds.Kind{kinds.MachineDeployment, kinds.MachineSet, kinds.Machine}
	var lists [4][]v1alpha1.Object
	var group errgroup.Group
	list := func(into *[]v1alpha1.Object, of []kinds.Kind, selector string) {
		group.Go(func() error {
			parsed, err := labels.Parse(selector)
			if err == nil {
				*into, err = listAll(ctx, from, namespace, of, client.MatchingLabelsSelector{Selector: parsed})
			}
			return err
		})
	}
	list(&lists[0], append([]kinds.Kind{kinds.Cluster}, kinds.Rollouts...), "")
	list(&lists[1], poolKinds, "!"+v1alpha1.PoolLabel)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var unsettled []string
	for _, obj := range lists[0] {
		if cluster, ok := obj.(*v1alpha1.Cluster); ok && (!v1alpha1.IsReady(cluster) || cluster.Status.ReadyMachines != cluster.Status.Machines) {
			unsettled = append(unsettled, cluster.Name)
		}
	}
	if unsettled != nil {
		theirs := v1alpha1.ClusterNameLabel
		if len(unsettled) <= mostByName {
			theirs += " in (" + strings.Join(unsettled, ",") + ")"
		}
		list(&lists[2], []kinds.Kind{kinds.ControlPlane}, theirs)
		list(&lists[3], poolKinds, theirs+","+v1alpha1.PoolLabel)
	}
	err := group.Wait()
	objects := slices.Concat(lists[:]...)
	depth := func(obj v1alpha1.Object) int {
		return slices.IndexFunc(kinds.Family, func(kind kinds.Kind) bool { return kind.Name == v1alpha1.KindOf(obj) })
	}
	slices.SortFunc(objects, func(a, b v1alpha1.Object) int { return cmp.Or(depth(a)-depth(b), kinds.ByName(a, b)) })
	return objects, err
}

// scope returns the namespace that a listing is of, or "" for all.
func (a *app) scope(allNamespaces bool) string {
	if allNamespaces {
		return ""
	}
	return a.namespace
}

func (a *app) printFleet(fleet view.Fleet, f statusFlags, first bool) error {
	if f.output != "" {
		return a.PrintData(f.output, fleet)
	}
	if len(fleet.Clusters)+len(fleet.Rollouts) == 0 {
		a.Sayf("No clusters found.")
		return nil
	}
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	onTerminal := err == nil && width > 0
	if !onTerminal {
		width = 80
	}
	text := fleet.Text(f.allNamespaces, width, time.Now())
	switch {
	case f.watch && onTerminal:
		text = "\x1b[H\x1b[2J" + text
	case !first:
		text = "\n" + text
	}
	if err := a.Print(text); err != nil || !first {
		return err
	}
	if slices.ContainsFunc(fleet.Clusters, func(c view.ClusterSummary) bool { return c.State == "Blocked" }) ||
		slices.ContainsFunc(fleet.Rollouts, func(r view.RolloutSummary) bool { return r.Phase == v1alpha1.HaltedReason }) {
		a.Sayf("\nTo see what to do: %s", strings.TrimSpace("slipway why "+a.scopeFlags(f.allNamespaces)))
	}
	return nil
}

func (a *app) scopeFlags(allNamespaces bool) string {
	if allNamespaces {
		return "-A"
	} else if a.namespaceFlag != "" {
		return "-n " + a.namespaceFlag
	}
	return ""
}

// repeat shows something once, from the API. To watch, it does so again and again from a copy that is kept current, until it is interrupted.
func (a *app) repeat(ctx context.Context, watch bool, namespace string, of []kinds.Kind, show func(from client.Reader, first bool) error) error {
	if err := show(a.api, true); err != nil || !watch {
		return err
	}
	copied, err := a.watchKinds(ctx, []string{namespace}, of)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(250 * time.Millisecond):
			if err = a.checkPlaneLives(ctx); err == nil {
				err = show(copied, false)
			}
		}
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // An interrupt is how a watch ends.
	}
	return err
}

// whyAll explains each object that is blocked.
func (a *app) whyAll(ctx context.Context, allNamespaces bool) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	forest, err := a.forest(ctx, a.scope(allNamespaces))
	if err != nil {
		return err
	}
	var blocked []string
	waiting := 0
	for _, root := range rootsOf(forest) {
		causes := root.Causes()
		switch {
		case causes == nil:
		case causes[0].Blocked:
			blocked = append(blocked, view.Why(root, time.Now()))
		default:
			waiting++
		}
	}
	if blocked != nil {
		return a.Print(strings.Join(blocked, "\n"))
	} else if waiting > 0 {
		return a.Print(strings.TrimSpace("Nothing is blocked. To see what is under way: slipway status "+a.scopeFlags(allNamespaces)) + "\n")
	}
	return a.Print("Nothing is blocked.\n")
}
