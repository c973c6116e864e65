package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/forecast"
)

// patience outlasts a busy object's changes of status, each of which is a conflict.
var patience = wait.Backoff{Steps: 20, Duration: 10 * time.Millisecond, Factor: 1.2, Jitter: 1}

// edit stores a change to the latest version of an object, and returns the result.
func edit[T v1alpha1.Object](ctx context.Context, api client.Client, obj T, change func(T), options ...client.PatchOption) (edited T, _ error) {
	err := retry.RetryOnConflict(patience, func() error {
		edited = lifecycle.Empty(obj)
		if err := api.Get(ctx, client.ObjectKeyFromObject(obj), edited); err != nil {
			return err
		}
		before := lifecycle.Copy(edited)
		change(edited)
		return api.Patch(ctx, edited, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), options...)
	})
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) && refusal.ErrStatus.Details != nil {
		var reasons []string
		for _, cause := range refusal.ErrStatus.Details.Causes {
			reasons = append(reasons, cause.Message[strings.LastIndex(cause.Message, ": ")+1:])
		}
		return edited, fmt.Errorf("%s is unchanged:%s", view.KeyOf(obj), strings.Join(reasons, ";"))
	}
	return edited, err
}

// changeFlags are those of a command that edits objects, and waits.
type changeFlags struct {
	reviewFlags
	waitFlags
}

func (f *changeFlags) addChangeFlags(flags *pflag.FlagSet) {
	f.addReviewFlags(flags)
	f.addWaitFlags(flags)
}

// edits are all that one command changes, in order. They are tried out and reviewed together before the first is stored.
type edits []objectEdit

type objectEdit struct {
	of     v1alpha1.Object
	change func(v1alpha1.Object)
}

func addEdit[T v1alpha1.Object](all *edits, obj T, change func(T)) {
	i := slices.IndexFunc(*all, func(e objectEdit) bool { return e.of.GetUID() == obj.GetUID() })
	if i < 0 {
		i, *all = len(*all), append(*all, objectEdit{obj, func(v1alpha1.Object) {}})
	}
	earlier := (*all)[i].change
	(*all)[i].change = func(latest v1alpha1.Object) {
		earlier(latest)
		same, _ := latest.(T) // It is a later version of obj.
		change(same)
	}
}

// store returns the objects as they then are.
func (a *app) store(ctx context.Context, all edits, options ...client.PatchOption) (stored []v1alpha1.Object, _ error) {
	for _, e := range all {
		edited, err := edit(ctx, a.api, e.of, e.change, options...)
		if err != nil {
			return nil, err
		}
		stored = append(stored, edited)
	}
	return stored, nil
}

func (a *app) forecastEdits(ctx context.Context, all edits) (forecast.Forecast, error) {
	tried, err := a.store(ctx, all, client.DryRunAll)
	if err != nil {
		return forecast.Forecast{}, err
	}
	return a.forecastOf(ctx, forecast.Change{Store: tried})
}

func (a *app) reviewEdits(ctx context.Context, f reviewFlags, all edits) error {
	return a.review(ctx, f, func() (forecast.Forecast, error) { return a.forecastEdits(ctx, all) })
}

func (a *app) previewEdits(ctx context.Context, f reviewFlags, all edits) error {
	expected, err := a.forecastEdits(ctx, all)
	if err != nil {
		return err
	}
	defer a.Sayf("This was a dry run: nothing was changed.")
	return errors.Join(a.Print(strings.TrimPrefix(previewText(nil, expected, true), "\n")), f.checkLimit(expected))
}

// carryOut reviews and stores some edits, and waits for the result.
func (a *app) carryOut(ctx context.Context, f changeFlags, subject *view.Node, outcome string, all edits) error {
	if stoodDown(subject) { // The edit would lie in wait for a take-over.
		return elsewhere(subject)
	}
	if err := a.reviewEdits(ctx, f.reviewFlags, all); err != nil {
		return err
	}
	touched, err := a.store(ctx, all)
	if err != nil {
		return err
	}
	return a.finish(ctx, f.waitFlags, subject, outcome, touched...)
}

// checkAlive refuses to change what is being deleted.
func checkAlive(node *view.Node) error {
	for ; node != nil; node = node.Parent {
		if node.GetDeletionTimestamp() != nil {
			return fmt.Errorf("%s is being deleted", node.Key())
		}
	}
	return nil
}

// finish reports a change, and waits until the objects that it touched are ready.
func (a *app) finish(ctx context.Context, f waitFlags, subject *view.Node, outcome string, touched ...v1alpha1.Object) error {
	a.noteSimulated(subject.Root().Object)
	if err := a.Print(fmt.Sprintln(subject.Key(), outcome)); err != nil {
		return err
	}
	var goals []goal
	for _, obj := range touched {
		goals = append(goals, ready(obj))
	}
	return a.await(ctx, f, goals...)
}

// checkHasMachines refuses what needs the machines, or the etcd, of a cluster that its cloud runs.
func checkHasMachines(node *view.Node) error {
	if cluster, ok := node.Object.(*v1alpha1.Cluster); ok && cluster.Spec.Provider.Managed() {
		return fmt.Errorf("the control plane and nodes of cluster %s are run by %s, so this command is not for it", cluster.Name, cluster.Spec.Provider.Name())
	}
	return nil
}
