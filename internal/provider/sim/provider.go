package sim

import (
	"context"
	"fmt"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

// Provider builds clusters in a simulated cloud.
type Provider struct {
	cloud   *Cloud
	drivers map[string]engine.Driver
	// A provider with no credentials has no account, and does not sign in.
	account string
	signIn  func(context.Context) (string, error)
}

// NewProvider returns the provider of a cloud.
func NewProvider(cloud *Cloud) *Provider { return newProvider(cloud, "") }

func newProvider(cloud *Cloud, account string) *Provider {
	drivers := map[string]engine.Driver{Target: targetDriver{cloud, account}}
	for _, resourceType := range Types {
		drivers[resourceType] = driver{cloud, resourceType, account}
	}
	for _, resourceType := range []string{LoadBalancer, Volume} {
		drivers[resourceType] = insideDriver{drivers[resourceType]}
	}
	return &Provider{cloud: cloud, drivers: drivers, account: account}
}

// Cloud implements provider.Provider.
func (p *Provider) Cloud() engine.Cloud {
	return engine.Cloud{
		Drivers: p.drivers, Account: p.signIn, Search: p.search, CallTimeout: CallTimeout, Settle: Settle,
		Linger: 10 * time.Second, Poll: 200 * time.Millisecond, Recheck: 5 * time.Second,
	}
}

// Prepare implements provider.Provider.
func (*Provider) Prepare(v1alpha1.Version) *v1alpha1.Wait { return nil }

// declare returns a resource that is made like template, and uses its dependencies too.
func (p *Provider) declare(key, resourceType, name string, template Resource, dependsOn ...string) engine.Resource {
	return engine.Resource{
		Key: key, Type: resourceType, Name: name, DependsOn: dependsOn,
		Create: func(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) (engine.Found, error) {
			resource := template
			for _, dependency := range dependsOn {
				resource.Uses = append(resource.Uses, ledger.ID(dependency))
			}
			return driver{p.cloud, resourceType, p.account}.create(ctx, ref, resource)
		},
	}
}

// ClusterResources implements provider.Provider. Each has its type as its key.
func (p *Provider) ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource {
	network := p.declare(Network, Network, cluster.Name, Resource{})
	network.Borrow = cluster.Spec.Provider.Sim.Network
	// The balancer has a public address, so the gateway cannot go before it.
	balancer := p.declare(LoadBalancer, LoadBalancer, cluster.Name+"-api", Resource{}, Subnet, Gateway, SecurityGroup)
	balancer.Irreplaceable = true // Its address is in every certificate.
	resources := []engine.Resource{
		network,
		p.declare(Subnet, Subnet, cluster.Name+"-nodes", Resource{}, Network),
		p.declare(Gateway, Gateway, cluster.Name, Resource{}, Network),
		p.declare(SecurityGroup, SecurityGroup, cluster.Name+"-nodes", Resource{}, Network),
		balancer,
	}
	if hasDrivers(cluster) {
		resources = append(resources, provider.Search(Subnet, Gateway))
	}
	return resources
}

// ClusterInfo implements provider.Provider.
func (*Provider) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	return provider.ClusterInfo{
		Endpoint:       v1alpha1.APIEndpoint{Host: cluster.Status.Ledger.Output(LoadBalancer, provider.AddressOutput), Port: provider.APIPort},
		FailureDomains: []string{"sim-a", "sim-b", "sim-c"},
	}
}

// Workload implements provider.Provider.
func (p *Provider) Workload(cluster *v1alpha1.Cluster, _ bootstrap.PKI) (workload.Cluster, error) {
	return &kubernetes{cloud: p.cloud, cluster: cluster.Status.Ledger.Owner}, nil
}

// MachineResources implements provider.Provider.
func (p *Provider) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource {
	instance := Resource{Guest: newGuest(data, machine.Spec.Version, p.ProviderID(machine))}
	if machine.Status.Ledger.ID(provider.HostKey) == "" { // A host is made once, and its resources are declared at every reconcile.
		instance.Tags = map[string]string{PlacementTag: provider.PlacementOf(machine).String()}
	}
	if cluster != nil {
		instance.Uses = []string{cluster.Status.Ledger.ID(Subnet), cluster.Status.Ledger.ID(SecurityGroup)}
	}
	resources := []engine.Resource{
		p.declare(Volume, Volume, machine.Name+"-root", Resource{}),
		p.declare(provider.HostKey, Instance, machine.Name, instance, Volume),
	}
	for i := range resources {
		if resources[i].Irreplaceable = true; machine.Status.Ledger.Adoption != nil {
			resources[i].Create = nil
		}
	}
	if cluster == nil || !machine.IsControlPlane() {
		return resources
	}
	return append(resources, engine.Resource{
		Key: provider.BalancerMemberKey, Type: Target, Name: machine.Name, DependsOn: []string{provider.HostKey},
		Create: func(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) (engine.Found, error) {
			call := Call{Operation: Create, Type: Target, Ref: ref, ID: ledger.ID(provider.HostKey)}
			return engine.Found{ID: call.ID}, targetDriver{p.cloud, p.account}.set(ctx, call, cluster.Status.Ledger.ID(LoadBalancer))
		},
	})
}

// ProviderID implements provider.Provider.
func (*Provider) ProviderID(machine *v1alpha1.Machine) string {
	return "sim://" + machine.Status.Ledger.Owner
}

// Log implements provider.Provider.
func (p *Provider) Log(ctx context.Context, machine *v1alpha1.Machine) (log string, err error) {
	if err := p.verify(ctx, &machine.Status.Ledger); err != nil {
		return "", err
	}
	err = p.cloud.transact(func(s *state, _ time.Time) error {
		instances := s.lookUp(taggedWith(machine.Status.Ledger.Owner, provider.HostKey))
		if len(instances) == 0 {
			return fmt.Errorf("the simulated cloud has no instance of machine %s", machine.Name)
		}
		log = instances[0].console()
		return nil
	})
	return log, err
}
