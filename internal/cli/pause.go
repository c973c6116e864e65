package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/move"
)

// pauseOwner keeps a pause apart from what apply takes over, so that applying a file does not end it.
const pauseOwner = client.FieldOwner("slipway-pause")

// pauseCommand returns pause, or resume.
func (a *app) pauseCommand(paused bool) *cobra.Command {
	verb, short := "pause", "Stop all work on a cluster, or hold a pool's rollout"
	if !paused {
		verb, short = "resume", "End a pause"
	}
	var f waitFlags
	var takeOver, yes bool
	command := a.eachCommand(verb+" cluster|machinedeployment (NAME | -l SELECTOR | --all)", short, []kinds.Kind{kinds.Cluster, kinds.MachineDeployment}, func(ctx context.Context, node *view.Node) error {
		if !paused {
			if err := a.prepareResume(ctx, node, takeOver, yes); err != nil {
				return err
			}
		}
		edited, err := edit(ctx, a.api, node.Object, func(obj v1alpha1.Object) {
			switch obj := obj.(type) {
			case *v1alpha1.Cluster:
				obj.Spec.Paused = paused
			case *v1alpha1.MachineDeployment:
				obj.Spec.Paused = paused
			}
		}, pauseOwner)
		if err != nil {
			return err
		}
		if err := a.Print(fmt.Sprintf("%s %sd\n", node.Key(), verb)); err != nil || edited.GetDeletionTimestamp() != nil {
			return err
		}
		if paused {
			return a.await(ctx, f, goal{of: edited, reached: func(*view.Node) string { return "is now paused" }})
		}
		return a.await(ctx, f, ready(edited))
	})
	f.addWaitFlags(command.Flags())
	if !paused {
		command.Flags().BoolVar(&takeOver, "take-over", false, "take the cluster from a plane that is gone for good, or call off its move")
		command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask on a terminal before a restored copy takes its cluster over")
	}
	return command
}

// prepareResume asks before a restored copy is resumed. It refuses a cluster that this plane would not act on, unless it takes it over.
func (a *app) prepareResume(ctx context.Context, node *view.Node, takeOver, yes bool) error {
	cluster, isCluster := node.Object.(*v1alpha1.Cluster)
	if !isCluster && takeOver {
		return console.BadInputf("--take-over is for a cluster")
	} else if !isCluster {
		return nil
	}
	if lifecycle.RestoredCopy(cluster) {
		a.Sayf("Cluster %s is a restored copy. This plane takes the running cluster over, and any other plane that manages it stands down.", cluster.Name)
		if cluster.DeletionTimestamp != nil {
			a.Sayf("Its delete has been asked for, so the running cluster is then destroyed.")
		}
		if err := a.confirm(ctx, yes || takeOver || !hasTerminal(a.Stdin), "Take it over?"); err != nil {
			return err
		}
	}
	here, err := a.open(ctx)
	switch {
	case err != nil || cluster.HeldBy(here.ID):
		return err
	case takeOver:
		if err := move.TakeOver(ctx, here, client.ObjectKeyFromObject(cluster)); err != nil {
			return err
		}
		return move.Move{To: here, Cluster: client.ObjectKeyFromObject(cluster)}.AwaitTakenUp(ctx)
	}
	return cmp.Or(move.MidMove(cluster), fmt.Errorf("plane %s holds cluster %s. If that plane is gone for good, add --take-over", cluster.Holder().Plane, cluster.Name))
}
