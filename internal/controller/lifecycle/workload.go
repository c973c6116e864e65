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
}

// Workload returns a cluster's API. It makes no call to it.
func (e *Env) Workload(ctx context.Context, cluster *v1alpha1.Cluster) (workload.Cluster, error) {
	id := cluster.Status.Ledger.Owner
	if id == "" || cluster.Status.ControlPlaneEndpoint.Host == "" {
		return nil, errors.New("its address is not known yet") // As after a restore.
	}
	cached, _ := e.connections.Load(id)
	if open, ok := cached.(connection); ok && e.Clock.Since(open.opened) < connectionLifetime {
		return open.Cluster, nil
	}
	chosen, err := e.Providers.Get(cluster.Spec.Provider.Name())
	if err != nil {
		return nil, err
	}
	pki, err := secrets.LoadPKI(ctx, e.Live, cluster)
	if err != nil {
		return nil, err
	}
	api, err := chosen.Workload(cluster, pki)
	if err != nil {
		return nil, err
	}
	e.connections.Store(id, connection{api, e.Clock.Now()})
	return api, nil
}

// Disconnect forgets the connection to a cluster.
func (e *Env) Disconnect(cluster *v1alpha1.Cluster) {
	e.connections.Delete(cluster.Status.Ledger.Owner)
}

// BootstrapCluster returns what the machines of a cluster agree on, at a release.
func (e *Env) BootstrapCluster(cluster *v1alpha1.Cluster, version v1alpha1.Version, configuration v1alpha1.ClusterConfiguration) (bootstrap.Cluster, error) {
	chosen, err := e.Providers.Get(cluster.Spec.Provider.Name())
	if err != nil {
		return bootstrap.Cluster{}, err
	}
	return bootstrap.Cluster{
		Name: cluster.Name, Version: version, Endpoint: cluster.Status.ControlPlaneEndpoint,
		Network: cluster.Spec.ClusterNetwork, Configuration: configuration, Platform: chosen.Site(cluster).Platform,
	}, nil
}
