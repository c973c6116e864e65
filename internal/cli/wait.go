package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

type waitFlags struct {
	wait    bool
	timeout time.Duration
}

func (f *waitFlags) addWaitFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&f.wait, "wait", true, "wait for the result")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Minute, "how long to wait, or 0 for no limit; the work goes on after that")
}

// goal is a state that a command waits for an object to reach.
type goal struct {
	// of is the object as the command left it.
	of v1alpha1.Object
	// reached returns what to say once the goal is reached, or else "". It is nil if the goal is that the object is gone.
	reached func(*view.Node) string
}

// heldByChoice has the waits of a rollout that may last for days, as the user has asked.
var heldByChoice = []string{v1alpha1.AwaitingWindowReason, v1alpha1.ClustersPausedReason, v1alpha1.CalledOffReason}

func ready(obj v1alpha1.Object) goal {
	return goal{of: obj, reached: func(node *view.Node) string {
		if paused := pausedOutcome(node); paused != "" {
			return paused
		}
		if wait := node.GetProgress().Waiting; wait != nil && slices.Contains(heldByChoice, wait.Reason) {
			return "waits: " + wait.Message
		}
		if v1alpha1.IsReady(node.Object) {
			return "is ready"
		}
		return ""
	}}
}

// pausedOutcome ends a wait for an object that is paused. It is empty for any other.
func pausedOutcome(node *view.Node) string {
	wait := node.GetProgress().Waiting
	if wait == nil || wait.Reason != v1alpha1.PausedReason && wait.Reason != v1alpha1.RolloutPausedReason {
		return ""
	}
	if cluster, ok := node.Root().Object.(*v1alpha1.Cluster); ok && lifecycle.RestoredCopy(cluster) {
		return "is a restored copy, so no change is made until it takes the cluster over: slipway resume cluster " + cluster.Name + lifecycle.NamespaceFlag(cluster)
	}
	return "is paused, so the change waits for: " + wait.Fix
}

// check returns what to say once the goal is reached, and fails if it never can be.
func (g goal) check(forest view.Forest) (string, error) {
	node := forest[view.KeyOf(g.of)]
	gone := node == nil || node.GetUID() != g.of.GetUID()
	switch {
	case g.reached == nil && gone:
		return "is gone", nil
	case !gone && node.Root().GetAnnotations()[v1alpha1.MovingToAnnotation] != "":
		return "", fmt.Errorf("%s is being moved to another plane, and the work goes on there once the move is through", node.Root().Key())
	case !gone && stoodDown(node):
		return "", elsewhere(node)
	case g.reached == nil:
	case gone || node.GetDeletionTimestamp() != nil:
		return "", fmt.Errorf("%s was deleted meanwhile", view.KeyOf(g.of))
	case elsewhere(node) != nil:
		return "", elsewhere(node)
	case node.GetProgress().ObservedGeneration < g.of.GetGeneration():
	case givenUp(node.Object):
		return "", fmt.Errorf("%s: %s\nFix: %s", node.Key(), console.OneLine(node.GetProgress().Waiting.Message), node.GetProgress().Waiting.Fix)
	default:
		return g.reached(node), nil
	}
	return "", nil
}

// givenUp is true of an object that will do nothing more by itself.
func givenUp(obj v1alpha1.Object) bool {
	restore, isRestore := obj.(*v1alpha1.EtcdRestore)
	wait := obj.GetProgress().Waiting
	return wait != nil && (wait.Reason == v1alpha1.HaltedReason || isRestore && restore.Status.Refusal != nil)
}

func stoodDown(node *view.Node) bool {
	cluster, isCluster := node.Root().Object.(*v1alpha1.Cluster)
	return isCluster && lifecycle.StoodDown(cluster)
}

// elsewhere returns an error for an object whose cluster another plane holds.
func elsewhere(node *view.Node) error {
	if wait := node.Root().GetProgress().Waiting; wait != nil && wait.Reason == v1alpha1.HeldElsewhereReason {
		return fmt.Errorf("%s: %s.\nFix: %s", node.Root().Key(), wait.Message, wait.Fix)
	}
	return nil
}

// await shows the progress towards some goals until all are reached.
func (a *app) await(ctx context.Context, f waitFlags, goals ...goal) error {
	if !f.wait || len(goals) == 0 {
		return nil
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	objects, err := a.watch(watching, goals)
	if err != nil {
		return err
	}
	return a.follow(ctx, f, objects, goals)
}

func (a *app) follow(ctx context.Context, f waitFlags, objects *mirror, goals []goal) error {
	defer a.sayTimeouts(objects, goals)
	started, display, seen, said := time.Now(), a.newDisplay(), blockers{}, notices{}
	for {
		began := time.Now()
		all, err := listAll(context.WithoutCancel(ctx), objects, "", objects.kinds)
		if err != nil {
			return err
		}
		forest := view.NewForest(all...)
		var roots, open []*view.Node
		var results []string
		for _, g := range goals {
			result, err := g.check(forest)
			if err != nil {
				return err
			}
			node := forest[view.KeyOf(g.of)]
			if result == "" {
				open = append(open, node)
			} else if g.reached != nil { // A delete prints its own result.
				results = append(results, fmt.Sprint(view.KeyOf(g.of), " ", result))
			}
			if node != nil && node.GetUID() == g.of.GetUID() {
				roots = append(roots, node)
			}
		}
		roots, elapsed := topmost(roots), time.Since(started)
		for _, warning := range said.fresh(roots) {
			if tree, isLive := display.(*liveTree); isLive {
				tree.draw("") // It is drawn again below the warning.
			}
			a.Sayf("%s", warning)
		}
		display.show(frame{forest: forest, roots: roots, elapsed: elapsed, blocked: seen.lasting(roots, elapsed)})
		switch {
		case open == nil:
			for _, result := range results {
				a.Sayf("%s (%.0fs)", result, time.Since(started).Seconds())
			}
			return nil
		case ctx.Err() != nil:
			return console.WithExit(fmt.Errorf("stopped waiting, but the work goes on. To see how far it is: slipway why %s%s", open[0].Key(), lifecycle.NamespaceFlag(open[0].Object)), console.ExitInProgress)
		case f.timeout > 0 && time.Since(started) >= f.timeout:
			for _, node := range topmost(open) {
				a.Sayf("\n%s", view.Why(node, time.Now()))
			}
			return console.WithExit(fmt.Errorf("still in progress after %s; the work goes on", f.timeout), console.ExitInProgress)
		}
		// A slow frame is followed by a longer pause, so that showing a large fleet takes little from the work.
		select {
		case <-ctx.Done():
		case <-time.After(min(max(50*time.Millisecond, 30*time.Since(began)), 2*time.Second)):
		}
		if err := a.checkPlaneLives(ctx); err != nil {
			return err
		}
	}
}

// checkPlaneLives ends a wait for an embedded plane that cannot go on. The mirror would only keep trying to reach it.
func (a *app) checkPlaneLives(ctx context.Context) error {
	if !a.embedded() {
		return nil
	}
	if err := a.plane().Revive(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe work is stopped until then, and the next command takes it up again", err)
	}
	return nil
}

// topmost drops the nodes that are in another's tree.
func topmost(nodes []*view.Node) []*view.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *view.Node) bool {
		for above := node.Parent; above != nil; above = above.Parent {
			if slices.Contains(nodes, above) {
				return true
			}
		}
		return false
	})
}
