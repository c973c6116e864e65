// Package provider is the contract between the controllers and a cloud. A
// provider has no create routine and no delete routine: it declares resources,
// and the engine walks them.
package provider

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/workload"
)

// Keys that the controllers know in a machine's ledger.
const (
	// HostKey is the resource that runs the bootstrap script. It is irreplaceable, and has an AddressOutput.
	HostKey = "host"
	// BalancerMemberKey puts a control-plane machine behind the API's load balancer.
	BalancerMemberKey = "balancer-member"
	// AddressOutput is a resource's IP address or DNS name.
	AddressOutput = "address"
)

// APIPort is where a cluster's API servers and their load balancer listen.
const APIPort = 6443

// Provider is a place where clusters run. Only its resources, its drivers,
// Log and Inventory call the cloud.
type Provider interface {
	// Cloud returns the drivers. With a ledger, they are all that a delete needs.
	Cloud() engine.Cloud
	// Prepare says what has to happen before machines of a release can be made, or nil. It never blocks.
	Prepare(version v1alpha1.Version) *v1alpha1.Wait

	// ClusterResources declares what a cluster's machines share.
	ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource
	// Site describes a cluster whose resources are ready.
	Site(cluster *v1alpha1.Cluster) Site
	// Workload returns the cluster's API.
	Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error)

	// MachineResources declares a machine's resources. The cluster is nil for a
	// machine that has none. Data is empty once the host has been made.
	MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource
	// ProviderID returns the name that the machine's Node knows its host by.
	ProviderID(machine *v1alpha1.Machine) string
	// Log returns what the machine's host has printed.
	Log(ctx context.Context, machine *v1alpha1.Machine) (string, error)

	// Inventory lists every resource that has an owner tag, whoever its owner is.
	Inventory(ctx context.Context) ([]Tagged, error)
}

// Tagged is a resource as its tags describe it: enough to delete it with no ledger.
type Tagged struct {
	engine.Ref
	Type string
	// DependsOn has the keys of the same owner's resources that must outlive it.
	DependsOn []string
	Created   time.Time
}

// Site is what a cluster's resources offer its machines.
type Site struct {
	Endpoint       v1alpha1.APIEndpoint
	FailureDomains []string
	Platform       bootstrap.Platform
}

// Registry holds the providers by name.
type Registry map[string]Provider

// Get returns the provider of a name.
func (r Registry) Get(name string) (Provider, error) {
	if found, ok := r[name]; ok {
		return found, nil
	}
	return nil, fmt.Errorf("this Slipway has no provider %q", name)
}

// Addresses returns the addresses of the host in a machine's ledger.
func Addresses(ledger *v1alpha1.Ledger) []corev1.NodeAddress {
	if address := ledger.Output(HostKey, AddressOutput); address != "" {
		return []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}}
	}
	return nil
}

// HostMayRun reports whether a machine's host may exist, with no delete under way.
func HostMayRun(ledger *v1alpha1.Ledger) bool {
	host := ledger.Entry(HostKey)
	return host != nil && (host.State == v1alpha1.Intended || host.State == v1alpha1.Created)
}

// HostAttempted reports whether a machine's host may ever have run.
func HostAttempted(ledger *v1alpha1.Ledger) bool {
	host := ledger.Entry(HostKey)
	return host != nil && host.State != v1alpha1.Planned && host.State != v1alpha1.Refused
}
