// Package provider is the contract between the controllers and a cloud. A
// provider has no create routine and no delete routine: it declares resources,
// and the engine walks them.
package provider

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/workload"
)

// Keys that the controllers know in a ledger.
const (
	// HostKey is the resource that runs the bootstrap script. It is irreplaceable, and has an AddressOutput.
	HostKey = "host"
	// BalancerMemberKey puts a control-plane machine behind the API's load balancer.
	BalancerMemberKey = "balancer-member"
	// ControlPlaneKey is, in a cluster's ledger, a control plane that the cloud runs.
	ControlPlaneKey = "control-plane"
	// AddressOutput is a resource's IP address or DNS name.
	AddressOutput = "address"
	// PublicAddressOutput is where people reach a resource, such as a bastion.
	PublicAddressOutput = "publicAddress"
	// UnservedOutput is set on a balancer's member that gets no traffic, however well it is.
	UnservedOutput = "unserved"
)

// APIPort is where a cluster's API servers and their load balancer listen.
const APIPort = 6443

// Provider is a place where clusters run. Only its resources, its drivers,
// Log, Inventory and its Marker call the cloud.
type Provider interface {
	Marker

	// Descriptor returns what is known of it with no cluster.
	Descriptor() Descriptor
	// Cloud returns the drivers. With a ledger, they are all that a delete needs.
	Cloud() engine.Cloud
	// Prepare says what has to happen before machines of a release can be made, or nil. It never blocks.
	Prepare(version v1alpha1.Version) *v1alpha1.Wait

	// ClusterResources declares what a cluster's machines share.
	ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource
	// ClusterInfo describes a cluster whose resources are ready, or a managed one as far as it has come.
	ClusterInfo(cluster *v1alpha1.Cluster) ClusterInfo
	// Workload returns the cluster's API. A managed cluster has no PKI.
	Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error)

	// MachineResources declares a machine's resources. The cluster is nil for a
	// machine that has none. Data is empty once the host has been made.
	MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource
	// ProviderID returns the name that the machine's Node knows its host by,
	// or "" if that is not known before the host is made.
	ProviderID(machine *v1alpha1.Machine) string
	// Log returns what the machine's host has printed.
	Log(ctx context.Context, machine *v1alpha1.Machine) (string, error)

	// Inventory lists every resource that has an owner tag, whoever its owner is.
	// With an error, it returns those that it could list.
	Inventory(ctx context.Context) ([]Tagged, error)
}

// Connector is a Provider that takes credentials. The one in a Registry has
// none, and is good only for Connect unless a cluster's Access is empty.
type Connector interface {
	Provider
	// Connect returns the provider as it is with some credentials. It makes no
	// call and cannot fail, since a cluster with nothing made needs none to be deleted.
	Connect(Credentials) Provider
}

// Shell is a Provider that can run a command on a machine's host, whether or not its cluster works.
type Shell interface {
	Provider
	// RunOnHost returns what a bash script prints, as root.
	RunOnHost(ctx context.Context, machine *v1alpha1.Machine, script string) (string, error)
}

// Pool is a Provider whose hosts exist already, and are listed in each cluster's spec.
type Pool interface {
	Scoped
	// Place returns the host that a machine has claimed or could claim, or else why there is none. It changes no host.
	// MachineResources finds the answer in the machine's HostAnnotation.
	Place(ctx context.Context, cluster *v1alpha1.Cluster, machine *v1alpha1.Machine) (string, *v1alpha1.Wait)
}

// Scoped is a Provider whose listing depends on the cluster: on the hosts that it names, its account, or the types of resource that it can have.
type Scoped interface {
	Provider
	// InventoryOf is Inventory, for the places where a cluster could have a resource. For one that has an ID,
	// it may leave out what is not that cluster's.
	InventoryOf(ctx context.Context, cluster *v1alpha1.Cluster) ([]Tagged, error)
}

// InventoryAround lists the tagged resources in the places where a cluster could have one: all of its own, and with no ID all.
func InventoryAround(ctx context.Context, chosen Provider, cluster *v1alpha1.Cluster) ([]Tagged, error) {
	if scoped, ok := chosen.(Scoped); ok {
		return scoped.InventoryOf(ctx, cluster)
	}
	return chosen.Inventory(ctx)
}

// Credentials say where a provider acts, and as whom.
type Credentials struct {
	v1alpha1.Access
	// Secret is the one that Access names, or nil if it names none or that does not exist.
	Secret *corev1.Secret
	// Namespace is that of the object that they are for.
	Namespace string
	// NeedsSecret denies it the controllers' own identity.
	NeedsSecret bool
}

// CheckSecret fails if the credentials name a Secret that does not exist, or need one and name none.
func (c Credentials) CheckSecret(keys string) error {
	if c.SecretName == "" && c.NeedsSecret {
		return engine.Errorf(v1alpha1.CredentialsInvalid, "namespace %s may not use the controllers' own cloud identity", c.Namespace).
			WithFix("name a Secret with %s in credentials.secretName, or have the controllers run with --share-identity %s.", keys, c.Namespace)
	}
	if c.SecretName == "" || c.Secret != nil {
		return nil
	}
	return engine.Errorf(v1alpha1.CredentialsInvalid, "there is no Secret %s", c.SecretName).
		WithFix("create it in the same namespace, with %s.", keys)
}

// Tagged is a resource as its tags describe it: enough to delete it with no ledger.
type Tagged struct {
	engine.Ref
	Type string
	// DependsOn has the keys of the same owner's resources that must outlive it.
	DependsOn []string
	Created   time.Time
	// Placement is the text of a host's tag of that name.
	Placement string
	// AdoptedAs is the name that its owner came with, if another tool made the resource.
	AdoptedAs string
}

// ClusterInfo is what a cluster's resources offer its machines.
type ClusterInfo struct {
	Endpoint       v1alpha1.APIEndpoint
	FailureDomains []string
	Platform       bootstrap.Platform
	// Addons are manifests to install once the API is up. They may hold credentials.
	Addons []byte

	// The rest is for a managed cluster.
	Kubeconfig        []byte
	Version           v1alpha1.Version
	Nodes, ReadyNodes int32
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

// Confine keeps the controllers' own cloud identity from all namespaces but some.
func (r Registry) Confine(allowed []string) {
	for name, each := range r {
		if connector, ok := each.(Connector); ok {
			r[name] = confined{connector, allowed}
		}
	}
}

type confined struct {
	Connector
	allowed []string
}

func (c confined) Connect(credentials Credentials) Provider {
	credentials.NeedsSecret = !slices.Contains(c.allowed, credentials.Namespace)
	return c.Connector.Connect(credentials)
}

// Open returns the provider of a ledger with its credentials, and their Secret if there is one.
func (r Registry) Open(ctx context.Context, secrets client.Reader, namespace string, ledger *v1alpha1.Ledger) (Provider, *corev1.Secret, error) {
	chosen, err := r.Get(ledger.Provider)
	connector, needsCredentials := chosen.(Connector)
	if !needsCredentials {
		return chosen, nil, err
	}
	credentials := Credentials{Access: ledger.Access, Namespace: namespace}
	if name := credentials.SecretName; name != "" {
		var secret corev1.Secret
		if err := secrets.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret); err == nil {
			credentials.Secret = &secret
		} else if !apierrors.IsNotFound(err) {
			return nil, nil, err
		}
	}
	return connector.Connect(credentials), credentials.Secret, nil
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
func HostAttempted(ledger *v1alpha1.Ledger) bool { return Attempted(ledger, HostKey) }

// Attempted reports whether a resource may ever have existed.
func Attempted(ledger *v1alpha1.Ledger, key string) bool {
	entry := ledger.Entry(key)
	return entry != nil && entry.State != v1alpha1.Planned && entry.State != v1alpha1.Refused
}
