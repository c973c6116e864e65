package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/controller/rollout"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/versions"
)

func (a *app) upgradeCommand() *cobra.Command {
	var version string
	var f waveFlags
	command := a.selectingCommand("upgrade cluster (NAME | -l SELECTOR | --all) --version V", "Upgrade the control plane, kube-proxy and CoreDNS, then the pools; several clusters in waves",
		[]kinds.Kind{kinds.Cluster},
		func(ctx context.Context, node *view.Node) error {
			return a.upgrade(ctx, node, parseVersion(version), f)
		},
		func(ctx context.Context, s selection, nodes []*view.Node) error {
			return a.upgradeAll(ctx, s, nodes, parseVersion(version), f)
		})
	command.Example = `  slipway upgrade cluster demo --version v1.35.0
  slipway upgrade clusters -l team=shop --version v1.35.0 --wave-by env=dev,staging,prod --max-at-once 3 --soak 30m`
	command.PreRunE = func(*cobra.Command, []string) error {
		if version == "" {
			return fmt.Errorf("say which release to go to, such as --version %s", versions.Default())
		}
		return checkValues(version, 1, 0)
	}
	command.Flags().StringVar(&version, "version", "", "Kubernetes release: a later patch, or of the next minor version")
	f.addWaveFlags(command.Flags())
	return command
}

// tryUpgrade returns a cluster as an upgrade would leave it, or why it cannot be upgraded.
func (a *app) tryUpgrade(ctx context.Context, node *view.Node, version v1alpha1.Version) (upgraded *v1alpha1.Cluster, all edits, err error) {
	cluster := view.Below[*v1alpha1.Cluster](node)[0]
	for _, pool := range cluster.Spec.Workers {
		if pool.Version != "" && version.Minor()-pool.Version.Minor() > v1alpha1.MaxKubeletSkew {
			return nil, nil, fmt.Errorf("pool %s is held at %s, which is too old for %s: raise or remove its version in spec.workers first", pool.Name, pool.Version, version)
		}
	}
	setVersion := func(c *v1alpha1.Cluster) { c.Spec.Version = version }
	if upgraded, err = edit(ctx, a.api, cluster, setVersion, client.DryRunAll); err != nil {
		return nil, nil, fmt.Errorf("%w (it runs %s)", err, cluster.Status.Version)
	}
	if obstacle := rollout.UpgradeObstacle(view.Below[v1alpha1.Object](node), version); obstacle != "" {
		return nil, nil, errors.New(obstacle)
	}
	addEdit(&all, cluster, setVersion)
	return upgraded, all, nil
}

func (a *app) upgradeAll(ctx context.Context, s selection, nodes []*view.Node, version v1alpha1.Version, f waveFlags) error {
	wanted, err := a.newRollout("upgrade", s, f, v1alpha1.ClusterRolloutSpec{Version: version})
	if err != nil {
		return err
	}
	readied, noted := map[string]bool{}, map[string]bool{}
	return a.rollOut(ctx, wanted, nodes, f, func(node *view.Node) (edits, error) {
		cluster := view.Below[*v1alpha1.Cluster](node)[0]
		if !rollout.NeedsUpgrade(cluster, version) {
			return nil, nil
		}
		upgraded, all, err := a.tryUpgrade(ctx, node, version)
		if on := cluster.Spec.Provider.Name(); err == nil && !readied[on] && !f.dryRun {
			a.warnOfVersion(upgraded)
			readied[on], err = true, a.fetchImage(ctx, upgraded, f.waitFlags)
		}
		if name := cluster.Spec.Template; err == nil && !noted[name] {
			a.noteOwnVersion(name)
			noted[name] = true
		}
		return all, err
	})
}

func (a *app) noteOwnVersion(template string) {
	if template != "" {
		a.Sayf("A cluster that is upgraded so states its version, and no longer follows template %s in that. To follow it again, apply the cluster with none.", template)
	}
}

func (a *app) upgrade(ctx context.Context, node *view.Node, version v1alpha1.Version, f waveFlags) error {
	if err := cmp.Or(f.checkSingle(), checkAlive(node)); err != nil {
		return err
	}
	cluster := view.Below[*v1alpha1.Cluster](node)[0]
	upgraded, all, err := a.tryUpgrade(ctx, node, version)
	if err != nil {
		return err
	}
	if a.warnOfVersion(upgraded); f.dryRun {
		return a.previewEdits(ctx, f.reviewFlags, all)
	}
	a.warnOfRoom(cluster, max(1, len(cluster.Spec.Workers))) // Each pool has a machine more while it rolls.
	if err := a.reviewEdits(ctx, f.reviewFlags, all); err != nil {
		return err
	}
	if err := a.fetchImage(ctx, upgraded, f.waitFlags); err != nil {
		return err
	}
	stored, err := a.store(ctx, all)
	if err != nil {
		return err
	}
	a.noteOwnVersion(cluster.Spec.Template)
	for _, deployment := range view.Below[*v1alpha1.MachineDeployment](node) {
		held := deployment.Spec.Template.Spec.Version
		if pool := poolOf(cluster, deployment); pool != nil && metav1.IsControlledBy(deployment, cluster) {
			held = pool.Version
		}
		if held != "" && held != version {
			a.Sayf("%s stays at %s, which its own spec asks for.", view.KeyOf(deployment), held)
		}
	}
	return a.finish(ctx, f.waitFlags, node, "set to "+string(version), stored...)
}
