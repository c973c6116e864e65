package pond

import (
	"context"
	"errors"
	"maps"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
	"slipway.dev/slipway/internal/workload"
)

// Provider builds clusters in a Cloud.
type Provider struct {
	cloud    *Cloud
	listings resource.Listings
}

// Describe returns the descriptor of a provider for a cloud.
func Describe(cloud *Cloud) provider.Descriptor {
	return provider.Descriptor{
		Name:     "pond",
		New:      func(folders.Folders) provider.Provider { return &Provider{cloud: cloud} },
		NewFlags: func() provider.Flags { return provider.NoFlags{Chosen: Settings} },
	}
}

// Settings chooses the provider in a Cluster. A real one has a field of its own in the API, and this one borrows that of sim.
func Settings() v1alpha1.ClusterProvider {
	return v1alpha1.ClusterProvider{Sim: &v1alpha1.SimCluster{}}
}

// Descriptor implements provider.Provider.
func (p *Provider) Descriptor() provider.Descriptor { return Describe(p.cloud) }

// Cloud implements provider.Provider.
func (p *Provider) Cloud() engine.Cloud {
	drivers := map[string]engine.Driver{}
	for _, k := range kinds() {
		drivers[k.Name] = driver{resource.Driver[*Cloud, struct{}]{Kind: k, Session: p.cloud, Explain: explain, Listings: &p.listings}}
	}
	return engine.Cloud{Drivers: drivers, CallTimeout: 5 * time.Second, Settle: time.Second, Poll: time.Second, Recheck: time.Minute}
}

// declare returns a resource that one call makes, with its owner's tags from its first instant.
func (p *Provider) declare(key string, thing Thing) engine.Resource {
	return engine.Resource{
		Key: key, Type: thing.Type, Name: thing.Name, Irreplaceable: true,
		Create: func(_ context.Context, ref engine.Ref, _ *v1alpha1.Ledger) (engine.Found, error) {
			tagged := thing
			tagged.Tags = map[string]string{resource.OwnerTag: ref.Owner, resource.KeyTag: ref.Key, resource.ClusterTag: ref.Cluster}
			maps.Copy(tagged.Tags, thing.Tags)
			return engine.Found{ID: p.cloud.Create(tagged)}, nil
		},
	}
}

// ClusterResources implements provider.Provider.
func (p *Provider) ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource {
	return []engine.Resource{p.declare(networkType, Thing{Type: networkType, Name: cluster.Name})}
}

// MachineResources implements provider.Provider. A real server is given the script in the bootstrap data.
func (p *Provider) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, _ bootstrap.Data) []engine.Resource {
	server := Thing{Type: serverType, Name: machine.Name, Tags: map[string]string{resource.PlacementTag: provider.PlacementOf(machine).String()}}
	if cluster != nil {
		server.Network = cluster.Status.Ledger.ID(networkType)
	}
	return []engine.Resource{p.declare(provider.HostKey, server)}
}

// ClusterInfo implements provider.Provider.
func (*Provider) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	return provider.ClusterInfo{Endpoint: v1alpha1.APIEndpoint{Host: cluster.Status.Ledger.ID(networkType) + ".invalid", Port: provider.APIPort}}
}

// Prepare implements provider.Provider.
func (*Provider) Prepare(v1alpha1.Version) *v1alpha1.Wait { return nil }

// ProviderID implements provider.Provider.
func (*Provider) ProviderID(machine *v1alpha1.Machine) string {
	return "pond://" + machine.Status.Ledger.Owner
}

var errNothingBoots = errors.New("a pond's servers boot nothing")

// Workload implements provider.Provider. A real one calls workload.Connect.
func (*Provider) Workload(*v1alpha1.Cluster, bootstrap.PKI) (workload.Cluster, error) {
	return nil, errNothingBoots
}

// Log implements provider.Provider.
func (*Provider) Log(context.Context, *v1alpha1.Machine) (string, error) { return "", errNothingBoots }

// Inventory implements provider.Provider.
func (p *Provider) Inventory(ctx context.Context) (inventory []provider.Tagged, _ error) {
	for _, k := range kinds() {
		items, err := k.List(p.cloud, ctx, resource.Query{})
		if err != nil {
			return inventory, explain(err)
		}
		for _, it := range items {
			if it.Tags[resource.OwnerTag] != "" {
				inventory = append(inventory, it.Tagged(k.Name))
			}
		}
	}
	resource.Order(inventory, kinds())
	return inventory, nil
}
