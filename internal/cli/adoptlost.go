package cli

import (
	"context"
	"fmt"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider/all"
)

// recoverLost is adopt --id.
func (a *app) recoverLost(ctx context.Context, adoption external.Adoption, f adoptFlags) (err error) {
	lost := external.Lost{Adoption: adoption, ID: f.id, Image: f.image}
	if lost.Admin, _, err = (&management{kubeconfig: f.admin}).loadKubeconfig(); err != nil {
		return err
	}
	if lost.Manifest, err = a.readCluster(f.file, adoption.Cluster.Name); err != nil {
		return console.BadInput(err)
	}
	cluster, err := adoption.Plane.Cluster(ctx, adoption.Cluster)
	if err != nil {
		return err
	}
	if !adoption.Plane.Holds(cluster) || v1alpha1.ClaimedID(cluster) != f.id {
		if cluster, err = a.storeLost(ctx, lost, f); cluster == nil {
			return err
		}
	} else if f.dryRun {
		a.Sayf("This plane has cluster %s already.", cluster.Name)
		return nil
	}
	if lifecycle.RestoredCopy(cluster) {
		if _, err := edit(ctx, a.api, cluster, func(cluster *v1alpha1.Cluster) { cluster.Spec.Paused = false }, pauseOwner); err != nil {
			return external.Unfinished{Err: err}
		}
	}
	if err := a.Print(view.KeyOf(cluster).String() + " adopted\n"); err != nil {
		return err
	}
	if cluster, err = adoption.Plane.Cluster(ctx, adoption.Cluster); cluster == nil {
		return err
	}
	return a.awaitTakenUp(ctx, adoption, f, cluster)
}

// storeLost returns nil after a dry run.
func (a *app) storeLost(ctx context.Context, lost external.Lost, f adoptFlags) (*v1alpha1.Cluster, error) {
	found, err := lost.Find(ctx)
	if err != nil {
		return nil, err
	}
	if f.dryRun {
		rows := [][]string{{"TYPE", "NAME", "ID"}}
		for _, resource := range found.Resources {
			rows = append(rows, []string{resource.Type, resource.Name, resource.ID})
		}
		return nil, a.Print(console.Table(rows))
	}
	if found.Holder != "" {
		a.Sayf("Plane %s was the last to hold cluster %s. If it still runs, it stands down.", found.Holder, lost.Cluster.Name)
	}
	if err := a.confirm(ctx, f.yes, fmt.Sprintf("Take over its %s?", console.Count(len(found.Resources), "resource"))); err != nil {
		return nil, err
	}
	if err := a.lendEnvironment(ctx, found.Bundle.Cluster); err != nil {
		return nil, err
	}
	if err := lost.Recover(ctx, found, pauseOwner); err != nil {
		return nil, err
	}
	return lost.Plane.Cluster(ctx, lost.Cluster)
}

// readCluster returns the Cluster of a name in a file, or with no file nil.
func (a *app) readCluster(file, name string) (*v1alpha1.Cluster, error) {
	if file == "" {
		return nil, nil
	}
	documents, err := manifest.Read([]string{file}, a.Stdin, all.Providers)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		obj, err := document.WithDefaults()
		if cluster, ok := obj.(*v1alpha1.Cluster); err != nil || ok && cluster.Name == name {
			return cluster, err
		}
	}
	return nil, fmt.Errorf("%s has no Cluster %s", file, name)
}
