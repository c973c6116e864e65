package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/versions"
)

func (a *app) upgradeCommand() *cobra.Command {
	var version string
	var f changeFlags
	command := a.clusterCommand("upgrade cluster NAME --version V", "Upgrade the control plane, kube-proxy and CoreDNS, then the pools",
		func(ctx context.Context, cluster *v1alpha1.Cluster, node *view.Node) error {
			return a.upgrade(ctx, cluster, node, parseVersion(version), f)
		})
	command.PreRunE = func(*cobra.Command, []string) error {
		if version == "" {
			return fmt.Errorf("say which release to go to, such as --version %s", versions.Default())
		}
		return checkValues(version, 1, 0)
	}
	command.Flags().StringVar(&version, "version", "", "Kubernetes release: a later patch, or of the next minor version")
	f.addChangeFlags(command.Flags())
	return command
}

func (a *app) upgrade(ctx context.Context, cluster *v1alpha1.Cluster, node *view.Node, version v1alpha1.Version, f changeFlags) error {
	if err := checkAlive(node); err != nil {
		return err
	}
	for _, pool := range cluster.Spec.Workers {
		if pool.Version != "" && version.Minor()-pool.Version.Minor() > v1alpha1.MaxKubeletSkew {
			return fmt.Errorf("pool %s is held at %s, which is too old for %s: raise or remove its version in spec.workers first", pool.Name, pool.Version, version)
		}
	}
	setVersion := func(c *v1alpha1.Cluster) { c.Spec.Version = version }
	upgraded, err := edit(ctx, a.api, cluster, setVersion, client.DryRunAll)
	if err != nil {
		return fmt.Errorf("%w (it runs %s)", err, cluster.Status.Version)
	}
	// The API's rules see only the Cluster, and not where an earlier upgrade has got to, or the machines outside its pools.
	for _, machine := range view.Below[*v1alpha1.Machine](node) {
		if machine.IsControlPlane() && machine.Status.NodeRef != nil && machine.Spec.Version.Compare(version) > 0 {
			return fmt.Errorf("machine %s already runs %s, and Kubernetes cannot be downgraded", machine.Name, machine.Spec.Version)
		}
		if machine.Spec.Version != "" && version.Minor()-machine.Spec.Version.Minor() > v1alpha1.MaxKubeletSkew {
			return fmt.Errorf("machine %s runs %s, which is too old for an API server of %s: upgrade its pool first", machine.Name, machine.Spec.Version, version)
		}
	}
	a.warnOfVersion(upgraded)
	a.warnOfRoom(cluster, max(1, len(cluster.Spec.Workers))) // Each pool has a machine more while it rolls.
	var all edits
	addEdit(&all, cluster, setVersion)
	if err := a.reviewEdits(ctx, f.reviewFlags, all); err != nil {
		return err
	}
	if err := a.fetchImage(ctx, upgraded, f.waitFlags); err != nil {
		return err
	}
	if upgraded, err = edit(ctx, a.api, cluster, setVersion); err != nil {
		return err
	}
	for _, deployment := range view.Below[*v1alpha1.MachineDeployment](node) {
		held := deployment.Spec.Template.Spec.Version
		if pool := poolOf(cluster, deployment); pool != nil && metav1.IsControlledBy(deployment, cluster) {
			held = pool.Version
		}
		if held != "" && held != version {
			a.Sayf("%s stays at %s, which its own spec asks for.", view.KeyOf(deployment), held)
		}
	}
	return a.finish(ctx, f.waitFlags, node, "set to "+string(version), upgraded)
}
