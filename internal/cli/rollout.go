package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/kinds"
)

func (a *app) rolloutCommand() *cobra.Command {
	return console.Group("rollout", "Replace machines, go back to the pools' previous settings, or steer a rollout in waves",
		a.restartCommand(), a.undoCommand(), a.resumeRolloutCommand(), a.cancelRolloutCommand())
}

func (a *app) restartCommand() *cobra.Command {
	var f waveFlags
	one := func(ctx context.Context, node *view.Node) error {
		if err := cmp.Or(f.checkSingle(), checkAlive(node), checkHasMachines(node)); err != nil {
			return err
		}
		all, err := restart(node)
		if err != nil {
			return err
		} else if f.dryRun {
			return a.previewEdits(ctx, f.reviewFlags, all)
		}
		return a.carryOut(ctx, f.changeFlags, node, "restarted", all)
	}
	several := func(ctx context.Context, s selection, nodes []*view.Node) error {
		if nodes[0].Key().Kind != kinds.Cluster.Name {
			return console.BadInputf("-l and --all are for clusters, which restart in waves")
		}
		// The API keeps whole seconds, and an earlier restart may be of this one.
		wanted, err := a.newRollout("restart", s, f, v1alpha1.ClusterRolloutSpec{RestartedAt: &metav1.Time{Time: time.Now().Add(time.Second)}})
		if err != nil {
			return err
		}
		return a.rollOut(ctx, wanted, nodes, f, func(node *view.Node) (edits, error) {
			if err := checkHasMachines(node); err != nil {
				return nil, err
			}
			return restart(node)
		})
	}
	command := a.selectingCommand("restart cluster|controlplane|machinedeployment (NAME | -l SELECTOR | --all)", "Replace every machine, as a rollout would; several clusters in waves",
		[]kinds.Kind{kinds.Cluster, kinds.ControlPlane, kinds.MachineDeployment}, one, several)
	f.addWaveFlags(command.Flags())
	return command
}

func (a *app) undoCommand() *cobra.Command {
	var f changeFlags
	command := a.objectCommand("undo cluster|machinedeployment NAME", "Take a pool, or each of a cluster's, back to its previous machines' settings",
		[]kinds.Kind{kinds.Cluster, kinds.MachineDeployment}, func(ctx context.Context, node *view.Node) error {
			if err := cmp.Or(checkAlive(node), checkHasMachines(node)); err != nil {
				return err
			}
			all, err := a.undo(node)
			if err != nil {
				return err
			}
			return a.carryOut(ctx, f, node, "rolled back", all)
		})
	f.addChangeFlags(command.Flags())
	return command
}

func restart(node *view.Node) (all edits, _ error) {
	now := new(metav1.NowMicro())
	for _, controlPlane := range view.Below[*v1alpha1.ControlPlane](node) {
		addEdit(&all, controlPlane, func(c *v1alpha1.ControlPlane) { c.Spec.RestartedAt = now })
	}
	for _, deployment := range view.Below[*v1alpha1.MachineDeployment](node) {
		addEdit(&all, deployment, func(d *v1alpha1.MachineDeployment) { d.Spec.RestartedAt = now })
	}
	if all == nil {
		return nil, fmt.Errorf("%s has no machines to restart yet", node.Key())
	}
	if cluster, whole := node.Object.(*v1alpha1.Cluster); whole {
		addEdit(&all, cluster, func(*v1alpha1.Cluster) {}) // It is waited for too.
	}
	return all, nil
}

// undo leaves the control plane alone: Kubernetes cannot be downgraded.
func (a *app) undo(node *view.Node) (all edits, _ error) {
	for child := range node.All() {
		deployment, isDeployment := child.Object.(*v1alpha1.MachineDeployment)
		if !isDeployment {
			continue
		}
		if previous := previousSet(deployment, view.Below[*v1alpha1.MachineSet](child)); previous != nil {
			a.revert(&all, child, deployment, &previous.Spec.Template.Spec)
			a.Sayf("%s goes back to revision %d.", child.Key(), previous.Revision())
		}
	}
	if all == nil {
		return nil, fmt.Errorf("%s has no earlier settings of a pool to go back to", node.Key())
	}
	return all, nil
}

// previousSet returns the latest set whose machines differ from those that the deployment asks for, or nil.
func previousSet(deployment *v1alpha1.MachineDeployment, sets []*v1alpha1.MachineSet) (previous *v1alpha1.MachineSet) {
	current := family.BlueprintOf(&deployment.Spec.Template.Spec).Hash()
	for _, set := range sets {
		if family.BlueprintOf(&set.Spec.Template.Spec).Hash() != current && (previous == nil || set.Revision() > previous.Revision()) {
			previous = set
		}
	}
	return previous
}

// revert edits the Cluster if that is where the deployment's template comes from.
func (a *app) revert(all *edits, node *view.Node, deployment *v1alpha1.MachineDeployment, to *v1alpha1.MachineSpec) {
	restore := func(settings *v1alpha1.MachineSettings) {
		settings.Provider, settings.FailureDomain, settings.Bootstrap = to.Provider, to.FailureDomain, to.Bootstrap
	}
	cluster, inCluster := node.Root().Object.(*v1alpha1.Cluster)
	if !inCluster || !metav1.IsControlledBy(deployment, cluster) {
		addEdit(all, deployment, func(d *v1alpha1.MachineDeployment) {
			d.Spec.Template.Spec.Version = to.Version
			restore(&d.Spec.Template.Spec.MachineSettings)
		})
		return
	}
	if to.Version != cluster.Spec.Version {
		a.Sayf("%s is now held at %s. For it to follow upgrades again, remove its version from the Cluster's spec.workers.", node.Key(), to.Version)
	}
	addEdit(all, cluster, func(c *v1alpha1.Cluster) {
		if pool := poolOf(c, deployment); pool != nil {
			if pool.Version = to.Version; to.Version == c.Spec.Version {
				pool.Version = ""
			}
			restore(&pool.MachineSettings)
		}
	})
}
