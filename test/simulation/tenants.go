package simulation

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/internal/workload"
)

// Tenants is what a drain finds on a node.
type Tenants struct {
	Pods    []workload.StayingPod
	Volumes []string
}

// withTenants gives the simulated clusters the pods and volumes that they lack.
type withTenants struct {
	*sim.Provider
	world *World
}

func (p withTenants) Connect(credentials provider.Credentials) provider.Provider {
	p.Provider, _ = p.Provider.Connect(credentials).(*sim.Provider) // It is of the same type.
	return p
}

func (p withTenants) Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error) {
	api, err := p.Provider.Workload(cluster, pki)
	return tenantedCluster{api, p.world}, err
}

type tenantedCluster struct {
	workload.Cluster
	world *World
}

func (c tenantedCluster) Evict(ctx context.Context, node *corev1.Node) ([]workload.StayingPod, error) {
	if _, err := c.Cluster.Evict(ctx, node); err != nil {
		return nil, err
	}
	return c.world.Tenants[node.Name].Pods, nil
}

func (c tenantedCluster) AttachedVolumes(ctx context.Context, node *corev1.Node) ([]string, error) {
	if _, err := c.Cluster.AttachedVolumes(ctx, node); err != nil {
		return nil, err
	}
	return c.world.Tenants[node.Name].Volumes, nil
}
