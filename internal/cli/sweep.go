package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/sweep"
)

type sweepFlags struct {
	output         string
	groups         []string
	yes, unprotect bool
	timeout        time.Duration
	providerFlags
}

func (a *app) sweepCommand() *cobra.Command {
	var f sweepFlags
	command := console.Plain("sweep --provider P [--delete ID]", "List, or delete, the resources whose owner this plane does not know",
		func(ctx context.Context) error { return a.sweep(ctx, f) })
	command.Long = "Sweep lists the resources that have Slipway's owner tag, and whose owner this plane does not know.\n" +
		"Another plane's living cluster looks the same, so only the clusters that you name are deleted."
	flags := command.Flags()
	f.addProviderFlags(flags, "", false)
	flags.StringSliceVar(&f.groups, "delete", nil, "IDs from the list's first column")
	flags.StringVarP(&f.output, "output", "o", "", "json or yaml: an array")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask on a terminal")
	flags.BoolVar(&f.unprotect, "unprotect", false, "delete a cluster that its plane has protected, if that plane is gone for good")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Minute, "how long to try, or 0 for no limit")
	return command
}

func (a *app) sweep(ctx context.Context, f sweepFlags) error {
	if err := console.CheckOutput(f.output, "json", "yaml"); err != nil {
		return err
	}
	chosen, err := a.providers().Get(f.name)
	if err != nil {
		return console.BadInputf("say where to look, with --provider %s", all.Providers.Choices(false))
	}
	var around v1alpha1.Cluster
	if connector, ok := chosen.(provider.Connector); ok {
		var credentials provider.Credentials
		if around.Spec.Provider, credentials, err = a.credentials(ctx, f.providerFlags); err != nil {
			return err
		}
		chosen = connector.Connect(credentials)
	}
	tagged, err := provider.InventoryAround(ctx, chosen, &around)
	if _, isPool := chosen.(provider.Pool); isPool && err != nil {
		return fmt.Errorf("%w\nCorrect that, or leave those out of --hosts", err)
	}
	unchecked, err := splitDenials(err)
	if err != nil {
		return err
	}
	strays, err := a.findStrays(ctx, tagged)
	if err != nil {
		return err
	}
	marks, err := sweep.Marks(ctx, chosen, &around)
	if err != nil {
		return provider.WithFix(err)
	}
	if f.groups == nil {
		return errors.Join(a.printStrays(strays, marks, f.output, whereIs(ctx, chosen, around.Spec.Provider.Access().Region)), unchecked)
	}
	var doomed []string
	for _, group := range f.groups {
		if !slices.ContainsFunc(strays, func(r provider.Tagged) bool { return sweep.GroupOf(r) == group }) {
			return fmt.Errorf("%q is not a whole ID from the first column of the list, which this prints without --delete. The list lacks what is gone already, and what this plane knows\nNothing was deleted", group)
		}
		if err := sweep.CheckUnprotected(marks[group]); err != nil && !f.unprotect {
			return fmt.Errorf("%w. Lift that with slipway unprotect, in that plane. If it is gone for good, add --unprotect\nNothing was deleted", err)
		}
		doomed = append(doomed, describeGroup(group, strays, marks[group]))
	}
	// Naming an ID is consent enough for a script.
	if err := a.confirm(ctx, f.yes || !hasTerminal(a.Stdin), strings.Join(doomed, "\n")+"\nDelete all of "+strings.Join(f.groups, ", ")+", which may be alive in another plane?"); err != nil {
		return err
	}
	ctx, cancel := withLimit(ctx, f.timeout)
	defer cancel()
	var unfinished error
	for _, group := range f.groups {
		left, done := sweep.New(chosen.Cloud(), group, strays).Run(ctx)
		var staying [][]string
		for _, entry := range left {
			if entry.State.Stays() {
				staying = append(staying, leftoverRow(entry, group))
			} else {
				a.Sayf("Blocked: %s %s\n%s", entry.Type, entry.Name, view.Cause{Wait: v1alpha1.Wait{Message: entry.Problem.Message, Fix: entry.Problem.Fix}}.Body())
			}
		}
		switch {
		case !done:
			unfinished = console.WithExit(errors.New("some resources are left: run this again to go on"), console.ExitInProgress)
		case unchecked == nil:
			fmt.Fprintln(a.Stdout, group, "deleted")
		default:
			a.Sayf("All of %s that could be listed is deleted.", group)
		}
		fmt.Fprint(a.Stdout, leftoverTable(staying))
	}
	return errors.Join(unfinished, unchecked)
}

// findStrays reads the plane after the provider: an object has its ID before it has any resource, so none that is new can be taken for a stray.
func (a *app) findStrays(ctx context.Context, all []provider.Tagged) ([]provider.Tagged, error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	forest, err := a.forest(ctx, "")
	known := map[string]bool{}
	for _, node := range forest {
		known[v1alpha1.ClaimedID(node.Object)] = true
	}
	all = slices.DeleteFunc(all, func(resource provider.Tagged) bool { return known[resource.Owner] })
	slices.SortStableFunc(all, func(x, y provider.Tagged) int {
		return cmp.Or(cmp.Compare(sweep.GroupOf(x), sweep.GroupOf(y)), x.Created.Compare(y.Created))
	})
	return all, err
}

// splitDenials lets a sweep go on without the types that may not be listed. It still fails in the end, and says which those are.
func splitDenials(err error) (unchecked, fatal error) {
	several, joined := err.(interface{ Unwrap() []error })
	if !joined {
		return nil, provider.WithFix(err)
	}
	for _, err := range several.Unwrap() {
		if engine.ClassOf(err) != v1alpha1.Denied {
			return nil, provider.WithFix(err)
		}
	}
	return fmt.Errorf("some types of resource were not looked for:\n%w", err), nil
}

// whereIs names the one place that a sweep has looked in.
func whereIs(ctx context.Context, chosen provider.Provider, region string) string {
	name, identify := chosen.Descriptor().Name, chosen.Cloud().Account
	if identify == nil {
		return name
	}
	account, _ := identify(ctx) // It has just worked.
	if !strings.HasSuffix(account, region) {
		account += " in region " + region
	}
	return name + ", in " + account
}

// stray is an item of the output of sweep.
type stray struct {
	Cluster   string    `json:"cluster"`
	Type      string    `json:"type"`
	Name      string    `json:"name"`
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	// These are from the cluster's mark, if it has one.
	ClusterName string `json:"clusterName,omitempty"`
	Holder      string `json:"holder,omitempty"`
	Protected   bool   `json:"protected,omitempty"`
}

func describeGroup(group string, strays []provider.Tagged, mark provider.Mark) string {
	count := console.Count(len(slices.DeleteFunc(slices.Clone(strays), func(r provider.Tagged) bool { return sweep.GroupOf(r) != group })), "resource")
	if mark.Holder.Plane == "" {
		return fmt.Sprintf("%s: %s, with no mark of a holder.", group, count)
	}
	protected := ""
	if mark.Protected {
		protected = ", and has protected"
	}
	return fmt.Sprintf("%s: %s of cluster %s, which plane %s holds%s.", group, count, mark.Cluster, mark.Holder.Plane, protected)
}

func (a *app) printStrays(strays []provider.Tagged, marks map[string]provider.Mark, output, place string) error {
	var groups []string
	items, rows := []stray{}, [][]string{{"CLUSTER ID", "TYPE", "NAME", "AGE", "ID"}}
	for _, r := range strays {
		mark := marks[sweep.GroupOf(r)]
		items = append(items, stray{sweep.GroupOf(r), r.Type, r.Name, r.ID, r.Created, strings.Trim(mark.Cluster.String(), "/"), mark.Holder.Plane, mark.Protected})
		groups = append(groups, sweep.GroupOf(r))
		age := "unknown"
		if !r.Created.IsZero() {
			age = view.Elapsed(time.Now(), r.Created)
		}
		rows = append(rows, []string{sweep.GroupOf(r), r.Type, r.Name, age, r.ID})
	}
	if output != "" {
		return a.PrintData(output, items)
	}
	if len(items) == 0 {
		a.Sayf("This plane knows the owner of all that Slipway has made on %s.", place)
		return nil
	}
	err := a.Print(console.Table(rows))
	for _, group := range slices.Compact(groups) {
		a.Sayf("%s", describeGroup(group, strays, marks[group]))
	}
	a.Sayf("These may be alive in another plane. To delete a cluster's: run this again with --delete CLUSTER-ID")
	return err
}
