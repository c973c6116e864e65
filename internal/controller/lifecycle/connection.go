package lifecycle

import (
	"context"
	"errors"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/workload"
)

// connectionLifetime is well within the life of the certificates that a connection signs for itself.
const connectionLifetime = 24 * time.Hour

type connection struct {
	workload.Cluster
	opened time.Time
	// revision is that of the cloud's credentials.
	revision string
}

// Workload returns a cluster's API. It makes no call to it.
func (e *Env) Workload(ctx context.Context, cluster *v1alpha1.Cluster) (workload.Cluster, error) {
	id, revision := cluster.Status.Ledger.Owner, ""
	if id == "" || cluster.Status.ControlPlaneEndpoint.Host == "" {
		return nil, errors.New("its address is not known yet") // As after a restore.
	}
	managed := cluster.Spec.Provider.Managed()
	if managed {
		revision = cluster.Status.Ledger.Revision
	}
	if open, ok := e.connections.load(cluster.UID); ok && open.revision == revision && e.Clock.Since(open.opened) < connectionLifetime {
		return open.Cluster, nil
	}
	chosen, err := e.providerOf(ctx, cluster)
	var pki bootstrap.PKI
	if err == nil && !managed {
		pki, err = secrets.LoadPKI(ctx, e.Live, cluster)
	}
	if err != nil {
		return nil, err
	}
	api, err := chosen.Workload(cluster, pki)
	if err != nil {
		return nil, err
	}
	e.connections.store(cluster.UID, connection{api, e.Clock.Now(), revision})
	return api, nil
}

// InventoryDue reports whether a living cluster's inventory should be taken again, and counts it as taken.
func (e *Env) InventoryDue(cluster *v1alpha1.Cluster) bool {
	remembered := e.memoryOf(cluster)
	if e.Clock.Since(remembered.inventoryAt) < Resync/2 {
		return false
	}
	remembered.inventoryAt = e.Clock.Now()
	return true
}

// BootstrapCluster returns what the machines of a cluster agree on, at a release.
func (e *Env) BootstrapCluster(ctx context.Context, cluster *v1alpha1.Cluster, version v1alpha1.Version, configuration v1alpha1.ClusterConfiguration) (bootstrap.Cluster, error) {
	chosen, err := e.providerOf(ctx, cluster)
	if err != nil {
		return bootstrap.Cluster{}, err
	}
	return bootstrap.Cluster{
		Name: cluster.Name, Version: version, Endpoint: cluster.Status.ControlPlaneEndpoint,
		Network: cluster.Spec.ClusterNetwork, Configuration: configuration, Platform: chosen.ClusterInfo(cluster).Platform,
	}, nil
}
