// Package workload does what Slipway does inside a cluster that it manages.
package workload

import (
	"context"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"slipway.dev/slipway/api/v1alpha1"
)

// Cluster is a managed cluster, seen through its API. Every method can be
// repeated, and none waits for the cluster to act.
type Cluster interface {
	// Ping fails unless the API can read from etcd.
	Ping(ctx context.Context) error

	// Node returns nil if there is no Node of that name.
	Node(ctx context.Context, name string) (*corev1.Node, error)
	// WatchNodes calls changed with the name of each Node that comes, changes or goes, until ctx ends. It returns at once.
	WatchNodes(ctx context.Context, changed func(name string)) NodeCache
	UpdateNode(ctx context.Context, node *corev1.Node) error
	DeleteNode(ctx context.Context, name string) error
	Nodes(ctx context.Context) ([]corev1.Node, error)
	// CreateNode leaves a Node of the same name as it is.
	CreateNode(ctx context.Context, node *corev1.Node) error
	// Evict asks the pods of a cordoned node to leave, and returns those still there.
	Evict(ctx context.Context, node *corev1.Node) ([]StayingPod, error)
	// AttachedVolumes names the volumes that are attached to a node, save those of pods that a drain leaves.
	AttachedVolumes(ctx context.Context, node *corev1.Node) ([]string, error)

	// KeepToken makes a join token valid for at least half of a lifetime from now.
	KeepToken(ctx context.Context, token string, lifetime time.Duration) error
	RevokeToken(ctx context.Context, id string) error

	// Members returns the etcd members and their health. It fails unless etcd has its quorum.
	Members(ctx context.Context) (Members, error)
	// RemoveMember removes an etcd member, and first moves the leadership off it.
	RemoveMember(ctx context.Context, members Members, id uint64) error
	// Snapshot writes an etcd snapshot.
	Snapshot(ctx context.Context, to io.Writer) error
	// SendSnapshot gives a host that restores etcd what it still lacks of a gzipped snapshot. It
	// opens that only once the host answers. Until then it returns an ErrNotReceiving.
	SendSnapshot(ctx context.Context, to Receiver, open func() (io.ReadCloser, error)) error

	// PublishAuthority sets the CAs that a joining machine will trust.
	PublishAuthority(ctx context.Context, bundle []byte) error
	// ForgetAuthorities has the API servers tell extension servers anew which CAs to trust. They never take one back by themselves.
	ForgetAuthorities(ctx context.Context) error
	// RewriteSecrets stores each Secret again, and so with the present encryption key.
	RewriteSecrets(ctx context.Context) error

	// PrepareJoin stores the ClusterConfiguration that a joining control-plane machine reads, and grants what it needs.
	PrepareJoin(ctx context.Context, configuration []byte) error
	// UpgradeAddons moves kube-proxy and CoreDNS to the release that the named control-plane node runs.
	UpgradeAddons(ctx context.Context, version v1alpha1.Version, nodeName string) error

	// Install applies manifests on the server, as a field manager. It waits a moment
	// for the kinds that they define, and its error is a *ManifestError as a rule.
	Install(ctx context.Context, manager string, manifests []Manifest) error
}

// OnCloud is a Cluster that has a cloud's drivers in it, and so makes resources for itself.
type OnCloud interface {
	Cluster
	// Inventory returns what the cluster has asked its cloud for.
	Inventory(ctx context.Context, drivers Drivers) (*v1alpha1.Inventory, error)
}

// Real is a Cluster that runs pods.
type Real interface {
	Cluster
	Client() kubernetes.Interface
}

// StayingPod is a pod that a drain still waits for.
type StayingPod struct {
	// Name is NAMESPACE/NAME.
	Name string
	// Refusal is why the pod may not be evicted. It is empty for one that is leaving.
	Refusal string
}

// ReadyCondition returns the node's Ready condition, which is unknown if it has none.
func ReadyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Message: "the kubelet has not reported"}
}
