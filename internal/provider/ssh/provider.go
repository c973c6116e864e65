// Package ssh runs clusters on Linux hosts that exist already. A machine claims
// a host by making a folder on it, which holds its tags and a journal of each
// change. Its delete undoes the journal, and removes that folder last.
package ssh

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/addons"
	"slipway.dev/slipway/internal/workload"
)

// Provider is the ssh provider.
type Provider struct {
	*shared
	session *session
}

// shared is what all keys have in common.
type shared struct {
	images     image.Cache
	sessions   provider.Sessions[*session]
	logs       provider.Consoles
	promises   promises
	deliveries deliveries
}

// New returns the provider, with no key. It sends hosts what they lack from a cache.
func New(images image.Cache) *Provider {
	return &Provider{shared: &shared{
		images: images, promises: promises{byAddress: map[string]promise{}}, deliveries: deliveries{byOwner: map[string]*delivery{}},
	}}
}

// Connect implements provider.Connector.
func (p *Provider) Connect(credentials provider.Credentials) provider.Provider {
	return &Provider{p.shared, p.sessions.Get(credentials, func() *session { return newSession(credentials) })}
}

// Cloud implements provider.Provider.
func (p *Provider) Cloud() engine.Cloud {
	drivers := map[string]engine.Driver{}
	for _, k := range kinds {
		drivers[k.name] = driver{p, k}
	}
	return engine.Cloud{Drivers: drivers, CallTimeout: 30 * time.Second, Settle: 5 * time.Second, Poll: time.Second, Recheck: time.Minute}
}

// Prepare implements provider.Provider. What a host needs is known only once it is claimed.
func (*Provider) Prepare(v1alpha1.Version) *v1alpha1.Wait { return nil }

// ClusterResources implements provider.Provider. All is on the hosts, the virtual IP too.
func (*Provider) ClusterResources(*v1alpha1.Cluster) []engine.Resource { return nil }

// ClusterInfo implements provider.Provider.
func (*Provider) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	spec := cluster.Spec.Provider.SSH
	site := provider.ClusterInfo{
		Endpoint: v1alpha1.APIEndpoint{Host: cmp.Or(spec.Endpoint.VirtualIP, string(spec.Endpoint.Host)), Port: cmp.Or(spec.Endpoint.Port, provider.APIPort)},
		Platform: bootstrap.Platform{
			NamedAddress: true, Reachable: true, SuppliedRuntime: true, ImageArchives: "/var/lib/slipway-claim/images",
			SharedKernel: spec.SharedKernel, OwnPodRanges: routedPods(cluster).IsValid(),
		},
		Addons: addons.NetworkPolicy(cluster),
	}
	for _, host := range spec.Hosts {
		site.Platform.NoProxy = append(site.Platform.NoProxy, string(host.Address))
	}
	return site
}

// Workload implements provider.Provider.
func (p *Provider) Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error) {
	var dial workload.Dial
	if p.session.access.JumpHost.Address != "" {
		// The API proves itself by its certificate, whatever carries the connection.
		dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, _, err := p.session.dial(ctx, network, address, "")
			return conn, err
		}
	}
	return workload.ConnectThrough(dial, cluster.Status.ControlPlaneEndpoint, pki, time.Now())
}

// ProviderID implements provider.Provider.
func (*Provider) ProviderID(machine *v1alpha1.Machine) string {
	return "ssh://" + machine.Status.Ledger.Owner
}

// Log implements provider.Provider.
func (p *Provider) Log(ctx context.Context, machine *v1alpha1.Machine) (string, error) {
	host, err := hostOf(machine)
	if err != nil {
		return "", err
	}
	owner := machine.Status.Ledger.Owner
	return p.logs.Read(owner, func() (string, error) {
		ctx, cancel := context.WithTimeout(ctx, 2*loginTimeout)
		defer cancel()
		log, _, err := p.session.run(ctx, host, callOf("print_log", owner))
		return log, err
	})
}

// RunOnHost implements provider.Shell.
func (p *Provider) RunOnHost(ctx context.Context, machine *v1alpha1.Machine, script string) (string, error) {
	host, err := hostOf(machine)
	if err != nil {
		return "", err
	}
	output, _, err := p.session.run(ctx, host, callOf("run_script", machine.Status.Ledger.Owner, script))
	return output, err
}

func hostOf(machine *v1alpha1.Machine) (server, error) {
	claim := machine.Status.Ledger.Entry(claimKind.key)
	if claim == nil || !claim.State.MayExist() {
		return server{}, fmt.Errorf("machine %s has no host", machine.Name)
	}
	return serverAt(claim.Location)
}
