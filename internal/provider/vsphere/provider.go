// Package vsphere runs clusters on virtual machines that a vCenter clones from a template. A machine has one
// resource, which carries its owner's mark from the clone's own spec. The cluster has none but what it makes itself.
package vsphere

import (
	"cmp"
	"context"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
	"slipway.dev/slipway/internal/workload"
)

// vCenter is the provider.
type vCenter struct {
	*session
	sessions *provider.Sessions[*session]
}

// Connect implements provider.Connector.
func (p vCenter) Connect(credentials provider.Credentials) provider.Provider {
	p.session = p.sessions.Get(credentials, func() *session { return newSession(credentials) })
	return p
}

const (
	datacenterType = "datacenter"
	vmType         = "virtual-machine"
	volumeType     = "volume"
	ruleType       = "anti-affinity-rule"
)

type (
	kind  = resource.Kind[*session, struct{}]
	item  = resource.Item
	query = resource.Query
)

func kinds() []kind {
	return []kind{
		{Name: datacenterType, Untagged: true, List: (*session).datacenters},
		{Name: vmType, UniqueIDs: true, ByID: true, PerMachine: true, List: (*session).vmItems, Remove: (*session).destroy},
		{Name: volumeType, UniqueIDs: true, ByID: true, List: (*session).volumeItems, Remove: (*session).deleteVolume},
		{Name: ruleType, UniqueIDs: true, ByID: true, List: (*session).ruleItems, Remove: (*session).deleteRule},
	}
}

type driver struct {
	resource.Driver[*session, struct{}]
}

func (d driver) Observe(ctx context.Context, ref engine.Ref) ([]engine.Found, error) {
	if d.Untagged { // A path is no ID, and is what was asked for.
		return d.Find(ctx, query{Ref: ref})
	}
	return d.Driver.Observe(ctx, ref)
}

func (d driver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	return d.Session.explain("delete the "+d.Name, d.Remove(d.Session, ctx, ref, id))
}

// Cloud implements provider.Provider.
func (p vCenter) Cloud() engine.Cloud {
	drivers := map[string]engine.Driver{}
	for _, k := range kinds() {
		explain := func(err error) error { return p.explain("look for the "+k.Name, err) }
		driven := resource.Driver[*session, struct{}]{Kind: k, Session: p.session, Explain: explain}
		if p.session != nil {
			driven.Listings = &p.listings
		}
		drivers[k.Name] = driver{driven}
	}
	// A task is listed as soon as its call has landed, so the settle time need not cover a clone.
	return engine.Cloud{
		Drivers: drivers, Account: p.identify, Search: p.search,
		CallTimeout: callTimeout, Settle: 20 * time.Second, Poll: 2 * time.Second, Recheck: time.Minute,
	}
}

// Prepare implements provider.Provider. Hosts download their own release.
func (vCenter) Prepare(v1alpha1.Version) *v1alpha1.Wait { return nil }

// ClusterResources implements provider.Provider. The look at the datacenter ties the cluster to its vCenter.
func (vCenter) ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource {
	path := cmp.Or(string(cluster.Spec.Provider.VSphere.Datacenter), "*")
	return []engine.Resource{{Key: datacenterType, Type: datacenterType, Name: path, Borrow: path}, provider.Search()}
}

// ClusterInfo implements provider.Provider.
func (p vCenter) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	spec := cluster.Spec.Provider.VSphere
	info := provider.ClusterInfo{
		Endpoint:       v1alpha1.APIEndpoint{Host: cmp.Or(spec.Endpoint.VirtualIP, string(spec.Endpoint.Host)), Port: cmp.Or(spec.Endpoint.Port, provider.APIPort)},
		FailureDomains: resource.Map(spec.FailureDomains, func(domain v1alpha1.VSphereFailureDomain) string { return domain.Name }),
		Platform:       bootstrap.Platform{ExternalCloud: true, Reachable: true},
	}
	// Credentials that have not signed in may be wrong, and the cluster's own controllers are better off with the last.
	if p.session != nil && p.signedInTo(cluster.Status.Ledger.Account) {
		info.Addons = p.addons(cluster)
	}
	return info
}

// Workload implements provider.Provider.
func (vCenter) Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error) {
	return workload.Connect(cluster.Status.ControlPlaneEndpoint, pki, time.Now())
}

// Inventory implements provider.Provider.
func (p vCenter) Inventory(ctx context.Context) ([]provider.Tagged, error) {
	return p.InventoryOf(ctx, &v1alpha1.Cluster{})
}

// InventoryOf implements provider.Scoped. A cluster that has machines has its rule in no ledger: its search finds that.
func (p vCenter) InventoryOf(ctx context.Context, cluster *v1alpha1.Cluster) (all []provider.Tagged, _ error) {
	owner := cluster.Status.Ledger.Owner
	machines, err := p.vmItems(ctx, query{Cluster: owner})
	if all = resource.Map(machines, func(it item) provider.Tagged { return it.Tagged(vmType) }); err != nil || owner != "" && all != nil {
		return all, p.explain("list virtual machines", err)
	}
	rules, err := p.ruleItems(ctx, query{Cluster: owner})
	return append(all, resource.Map(rules, func(it item) provider.Tagged { return it.Tagged(ruleType) })...), p.explain("list anti-affinity rules", err)
}
