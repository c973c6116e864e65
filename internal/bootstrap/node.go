package bootstrap

import (
	"io/fs"

	"slipway.dev/slipway/api/v1alpha1"
)

// Role is what a machine does at its first boot.
type Role string

// The roles of a machine.
const (
	// Init starts a new cluster.
	Init Role = "init"
	// Restore starts a cluster from an etcd snapshot.
	Restore Role = "restore"
	// JoinControlPlane adds an API server and an etcd member.
	JoinControlPlane Role = "join-control-plane"
	// JoinWorker adds a worker.
	JoinWorker Role = "join-worker"
)

// Joins reports whether the role needs a running cluster, and a token for it.
func (r Role) Joins() bool { return r == JoinControlPlane || r == JoinWorker }

// Platform is what a provider has to say about the hosts that it makes.
type Platform struct {
	// ProviderID is given to the kubelet.
	ProviderID string
	// ExternalCloud leaves a Node's addresses and zone to a cloud controller. The
	// host then names itself: the script finds its provider ID in $provider_id.
	ExternalCloud bool
	// NamedAddress is for a host that may have several: the script finds the right one in $node_address, and $provider_id too.
	NamedAddress bool
	// SuppliedRuntime is true for a host that is given its container runtime, and installs no package.
	SuppliedRuntime bool
	// CredentialProvider, if set, lets the kubelet pull from the cloud's own registry.
	CredentialProvider *CredentialProvider
	// Reachable is true if the controllers reach a host at its own address, and the endpoint leads only to one whose API is ready.
	Reachable bool
	// ImageArchives is a folder of the host in which it has been sent container images.
	ImageArchives string
	// SharedKernel is true for a host that is not a machine of its own, and
	// must leave the kernel's global settings and the disk's free space alone.
	SharedKernel bool
	// OwnPodRanges is true if the provider's pod network gives each node its range.
	OwnPodRanges bool
	// ImageMirror is the URL of a registry to try first for Kubernetes' own images.
	ImageMirror string
	// NoProxy lists the ranges that are reached without a proxy.
	NoProxy []string
}

// Cluster is what all machines of a cluster agree on.
type Cluster struct {
	Name          string
	Version       v1alpha1.Version
	Endpoint      v1alpha1.APIEndpoint
	Network       v1alpha1.ClusterNetwork
	Configuration v1alpha1.ClusterConfiguration
	Access        v1alpha1.APIAccess
	Keyring       Keyring
	Platform      Platform
}

// Node is all that a machine's script is made from.
type Node struct {
	Cluster
	NodeName string
	Role     Role
	Token    string
	CACert   []byte
	Settings v1alpha1.MachineSettings
}

// Data is what a provider delivers to a new host.
type Data struct {
	// Script is run once, as root. It may travel as user data, which pods can
	// read, so its only secret is a short-lived token.
	Script []byte
	// Private files are put in place before the script runs, by a channel that pods cannot read.
	Private []File
	// Role and Token repeat what the script does, for a provider that only simulates it.
	Role  Role
	Token string
}

// File is a file to write on a host.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}
