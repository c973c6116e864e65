package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/forecast"
)

// reviewFlags say how much of a forecast's losses a command may go on with.
type reviewFlags struct {
	yes bool
	// maxDeletes is nil for no limit.
	maxDeletes *int
}

func (f *reviewFlags) addReviewFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before a pool is removed or emptied, the control plane shrinks or protection is lifted")
	f.addMaxDeletes(flags)
}

func (f *reviewFlags) addMaxDeletes(flags *pflag.FlagSet) {
	flags.Func("max-deletes", "change nothing if more than `N` machines would be removed; a warning with no machines counts as one", func(text string) error {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 0 {
			return errors.New("give a whole number from 0")
		}
		f.maxDeletes = &limit
		return nil
	})
}

func (f *reviewFlags) checkLimit(expected forecast.Forecast) error {
	if f.maxDeletes != nil && expected.Deletes > *f.maxDeletes {
		return fmt.Errorf("this comes to %s, and --max-deletes allows %d: nothing was changed", console.Count(expected.Deletes, "delete"), *f.maxDeletes)
	}
	return nil
}

// review shows what is seldom meant in a change. It asks on a terminal, and elsewhere goes on within --max-deletes.
func (a *app) review(ctx context.Context, f reviewFlags, look func() (forecast.Forecast, error)) error {
	expected, err := look()
	if err != nil {
		return err
	}
	refusal := f.checkLimit(expected)
	asks := len(expected.Warnings) > 0 && !f.yes && hasTerminal(a.Stdin)
	if (asks || refusal != nil) && len(expected.Machines) > 0 {
		fmt.Fprintln(a.Stderr, view.Effects(expected.Machines))
	}
	fmt.Fprint(a.Stderr, view.Warnings(expected.Warnings))
	if refusal != nil || !asks {
		return refusal
	}
	if err := a.ask(ctx, "Go on?"); err != nil {
		return err
	}

	// The answer may have taken long, and holds only for what was shown.
	now, err := look()
	if err != nil {
		return err
	}
	unseen := func(warning forecast.Warning) bool { return !slices.Contains(expected.Warnings, warning) }
	if now.Deletes > expected.Deletes || slices.ContainsFunc(now.Warnings, unseen) {
		return errors.New("someone else has made a change meanwhile, so nothing was changed: run the command again")
	}
	return nil
}

// forecastOf reads the namespaces that a change touches, and returns what it would do there.
func (a *app) forecastOf(ctx context.Context, change forecast.Change) (forecast.Forecast, error) {
	namespaces := sets.New(change.DeleteNamespaces...)
	for _, obj := range slices.Concat(change.Store, change.Delete) {
		namespaces.Insert(obj.GetNamespace())
	}
	forest, err := a.forest(ctx, sets.List(namespaces)...)
	return forecast.Of(objectsOf(rootsOf(forest)), change), err
}

// rootsOf returns the objects that belong to no other, by namespace, kind and name.
func rootsOf(forest view.Forest) []*view.Node {
	roots := slices.DeleteFunc(slices.Collect(maps.Values(forest)), func(node *view.Node) bool { return node.Parent != nil })
	slices.SortFunc(roots, func(x, y *view.Node) int {
		return cmp.Or(cmp.Compare(x.GetNamespace(), y.GetNamespace()), cmp.Compare(x.Key().String(), y.Key().String()))
	})
	return roots
}

// objectsOf returns all that is in some trees, parents first.
func objectsOf(roots []*view.Node) (objects []v1alpha1.Object) {
	for _, root := range roots {
		for node := range root.All() {
			objects = append(objects, node.Object)
		}
	}
	return objects
}
