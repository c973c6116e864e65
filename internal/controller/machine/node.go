package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/workload"
)

// nodeOf returns the machine's Node, or nil. One of its name that another host registered is not it.
func nodeOf(ctx context.Context, api workload.Cluster, machine *v1alpha1.Machine) (*corev1.Node, error) {
	node, err := api.Node(ctx, machine.NodeName())
	if !isNodeOf(node, machine) {
		return nil, err
	}
	return node, nil
}

func isNodeOf(node *corev1.Node, machine *v1alpha1.Machine) bool {
	unknown := machine.Status.Ledger.Adoption != nil && machine.Spec.ProviderID == "" // It was put back from its tags.
	return node != nil && (unknown || node.Spec.ProviderID == "" || node.Spec.ProviderID == machine.Spec.ProviderID)
}

// nodeAtRest reports whether a machine's Node needs no call: the watch shows it as it should be, or the Cluster reports an
// outage for all its ready workers. A watch may lag, so any trouble is confirmed by the API.
func (l *life) nodeAtRest() bool {
	machine := l.machine
	if lifecycle.APIDown(l.cluster) {
		return v1alpha1.IsReady(machine) && !machine.IsControlPlane()
	}
	if !bootstrapped(machine) || !meta.IsStatusConditionTrue(machine.Status.Conditions, v1alpha1.NodeReadyCondition) || machine.Status.ObservedGeneration != machine.Generation {
		return false
	}
	node := l.WatchedNode(l.cluster, machine)
	return isNodeOf(node, machine) && l.nodeWait(node) == nil && awaitCloudController(node) == nil && lifecycle.Same(l.withSettings(node), node)
}

// followNode waits for the Node to join and be ready, and keeps its labels and taints.
func (l *life) followNode(ctx context.Context) error {
	machine := l.machine
	api, err := l.Workload(ctx, l.cluster)
	var node *corev1.Node
	if err == nil {
		node, err = nodeOf(ctx, api, machine)
	}
	if err != nil {
		wait := lifecycle.Unreachable(err)
		if machine.Status.NodeRef == nil && !roleOf(machine).Joins() {
			wait = l.joinWait("kubeadm is starting the control plane")
		}
		l.SetCondition(machine, v1alpha1.NodeReadyCondition, metav1.ConditionUnknown, v1alpha1.APIUnreachableReason, "the cluster's API does not answer")
		return cmp.Or(l.checkBootstrap(ctx), error(wait))
	}

	// kubeadm init registers the Node well before others can join, so it counts only once the script is through.
	if node != nil && machine.Status.NodeRef == nil && !roleOf(machine).Joins() && l.scriptUnfinished(ctx, node) {
		node = nil
	}
	wait := l.nodeWait(node)
	l.Report(machine, v1alpha1.NodeReadyCondition, wait)
	if node == nil && machine.Status.NodeRef == nil {
		return cmp.Or(l.checkBootstrap(ctx), l.extendToken(ctx), error(wait))
	}
	if node != nil {
		if err := l.register(ctx, api, node); err != nil {
			return err
		}
	}
	if wait != nil {
		return cmp.Or(l.checkBootstrap(ctx), error(wait))
	}
	return cmp.Or(l.awaitBootstrap(ctx, api), awaitCloudController(node))
}

// awaitCloudController is no reason to replace the machine: another would fare no better.
func awaitCloudController(node *corev1.Node) error {
	const uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"
	if !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == uninitialized }) {
		return nil
	}
	return lifecycle.Waitf(v1alpha1.NodeUninitializedReason, "its node takes no pods until the cloud controller has found its host. "+
		"If this lasts, see: kubectl -n kube-system logs daemonset/cloud-controller-manager")
}

func (l *life) nodeWait(node *corev1.Node) *lifecycle.Wait {
	if node == nil && l.machine.Status.NodeRef == nil {
		return l.joinWait("its node has not joined yet")
	}
	if node == nil {
		if because := l.machine.Annotations[v1alpha1.NodeLostAnnotation]; because != "" {
			return lifecycle.Waitf(v1alpha1.NodeDeletedReason, "the restored etcd snapshot is older than its Node, and %s", because).
				WithFix("unless its pool heals it, replace it: slipway delete machine %s%s", l.machine.Name, lifecycle.NamespaceFlag(l.machine))
		}
		return lifecycle.Waitf(v1alpha1.NodeDeletedReason, "its Node was deleted").WithFix("restart its kubelet, or delete the machine.")
	}
	if node.Annotations[v1alpha1.HostEndingAnnotation] != "" {
		return lifecycle.Waitf(v1alpha1.HostEndingReason, "the cloud is about to take its host back")
	}
	ready := workload.ReadyCondition(node)
	// Without a pod network, this is as ready as a node gets before the user installs one.
	lacksOnlyNetwork := strings.HasPrefix(ready.Message, "container runtime network not ready")
	if ready.Status == corev1.ConditionTrue || lacksOnlyNetwork && l.cluster.Spec.ClusterNetwork.CNI == v1alpha1.NoCNI {
		return nil
	}
	return lifecycle.Waitf(v1alpha1.NodeNotReadyReason, "its node is not ready: %s", ready.Message)
}

// joinWait looks often at first, and less often at a host that is slow.
func (l *life) joinWait(message string) *lifecycle.Wait {
	var waited time.Duration
	if last := l.machine.Status.Waiting; last != nil {
		waited = l.Clock.Since(last.Since.Time)
	}
	return lifecycle.Waitf(v1alpha1.NodeJoiningReason, "%s", message).Poll(min(max(waited/20, lifecycle.PollInterval/4), lifecycle.Resync))
}

// register keeps the Node's labels and taints, and records that it has joined.
func (l *life) register(ctx context.Context, api workload.Cluster, node *corev1.Node) error {
	if synced := l.withSettings(node); !lifecycle.Same(synced, node) {
		if err := api.UpdateNode(ctx, synced); err != nil {
			return err
		}
	}
	l.machine.Status.NodeRef = &v1alpha1.NodeReference{Name: node.Name}
	return nil
}

// checkBootstrap returns a wait with the end of the host's log, if its script has failed.
func (l *life) checkBootstrap(ctx context.Context) error {
	if bootstrapped(l.machine) || l.machine.Status.Ledger.Adoption != nil {
		return nil
	}
	log, _ := l.provider.Log(ctx, l.machine) // With no log, the wait that is already known stands.
	return l.failureIn(log)
}

// scriptUnfinished goes first by the mark that the script gives its Node after kubeadm: a cloud's console may lag by minutes.
func (l *life) scriptUnfinished(ctx context.Context, node *corev1.Node) bool {
	if node.Annotations[bootstrap.CoreDNSImageAnnotation] == "" {
		return true
	}
	log, _ := l.provider.Log(ctx, l.machine) // With no log, the Node is all there is to go by.
	_, failed := bootstrap.Failure(log)
	return failed || bootstrap.Running(log)
}

func (l *life) failureIn(log string) error {
	tail, failed := bootstrap.Failure(log)
	if !failed {
		return nil
	}
	name := l.machine.Name + lifecycle.NamespaceFlag(l.machine)
	wait := lifecycle.Waitf(v1alpha1.BootstrapFailedReason, "its bootstrap script failed").
		WithFix("read `slipway logs machine %s`. Then correct the spec, or try again with `slipway delete machine %s`.", name, name)
	wait.Log = tail
	l.Report(l.machine, v1alpha1.BootstrappedCondition, wait)
	return wait
}

func bootstrapped(machine *v1alpha1.Machine) bool {
	return meta.IsStatusConditionTrue(machine.Status.Conditions, v1alpha1.BootstrappedCondition)
}

// awaitBootstrap waits for the script to end, which is some time after its Node
// is ready, and then revokes the token.
func (l *life) awaitBootstrap(ctx context.Context, api workload.Cluster) error {
	if bootstrapped(l.machine) {
		return nil
	}
	if l.machine.Spec.Bootstrap.DataSecretName == "" && l.machine.Status.Ledger.Adoption == nil {
		log, err := l.provider.Log(ctx, l.machine)
		if err := l.failureIn(log); err != nil {
			return err
		}
		if err == nil && bootstrap.Running(log) {
			return l.joinWait("its bootstrap script is still running")
		}
		if err := api.RevokeToken(ctx, bootstrap.TokenID(l.machine.Status.Ledger.Owner)); err != nil {
			return fmt.Errorf("revoking the join token: %w", err)
		}
	}
	l.Report(l.machine, v1alpha1.BootstrappedCondition, nil)
	return nil
}
