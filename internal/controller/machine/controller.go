// Package machine takes a Machine through its life: userdata.go, launch.go,
// node.go and health.go while it lives, then teardown.go, drain.go and etcd.go.
package machine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
)

type scope = lifecycle.Scope[*v1alpha1.Machine]

// New returns the Machine controller.
func New(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.Machine] {
	return &lifecycle.Reconciler[*v1alpha1.Machine]{
		Env:   env,
		Build: build, Teardown: teardown, Prime: prime, Role: lifecycle.MachineRole{},
		Status: lifecycle.StatusWriter[*v1alpha1.Machine]{Summarize: summarize, ResyncPeriod: resyncPeriod, Numerous: true},
	}
}

// resyncPeriod gives a cluster's workers at most a hundred reconciles a second.
func resyncPeriod(machine *v1alpha1.Machine, cluster *v1alpha1.Cluster) time.Duration {
	if machine.IsControlPlane() || cluster == nil {
		return lifecycle.Resync
	}
	return max(lifecycle.Resync, time.Duration(cluster.Status.Machines)*time.Second/100)
}

// life is one reconcile of a machine that is not being deleted.
type life struct {
	*scope
	machine *v1alpha1.Machine
	// cluster is nil for a machine that belongs to none.
	cluster  *v1alpha1.Cluster
	provider provider.Provider
}

func build(ctx context.Context, s *scope) (err error) {
	l := &life{scope: s, machine: s.Object}
	if l.cluster, err = family.Resolve(ctx, s.Env, l.machine); err != nil {
		return err
	}
	if err := l.chooseProvider(ctx); err != nil {
		return err
	}
	host := l.launch(ctx)
	if _, waiting := errors.AsType[*lifecycle.Wait](host); host != nil && !waiting {
		return host
	}
	var node error
	wasBootstrapped := bootstrapped(l.machine)
	if l.cluster != nil && launched(l.machine) && !l.nodeAtRest() {
		unsent := l.sendSnapshot(ctx)
		node = l.followNode(ctx)
		if unsent != nil && l.machine.Status.NodeRef == nil {
			return unsent
		}
	}
	if host == nil && !wasBootstrapped && bootstrapped(l.machine) {
		host = l.dropDelivery(ctx)
	}
	l.judgeHealth()
	// A host whose script has failed never passes its balancer's checks, and that wait would hide the cause.
	if wait, waiting := errors.AsType[*lifecycle.Wait](node); waiting && wait.Reason == v1alpha1.BootstrapFailedReason && l.machine.Status.Ledger.Lost() == nil {
		return node
	}
	return cmp.Or(host, node)
}

func (l *life) chooseProvider(ctx context.Context) (err error) {
	ledger, own := &l.machine.Status.Ledger, l.machine.Spec.Provider.Name()
	name := own
	if l.cluster != nil {
		name = l.cluster.Spec.Provider.Name()
		if !family.BelongsTo(l.machine, l.cluster) {
			return lifecycle.Waitf(v1alpha1.ClusterReplacedReason, "it was made for an earlier cluster of the name %s", l.cluster.Name).WithFix("delete this machine.")
		}
		if l.cluster.Spec.Provider.Managed() {
			return lifecycle.Waitf(v1alpha1.ManagedClusterReason, "the nodes of cluster %s are run by %s, so it has no Machines", l.cluster.Name, name).
				WithFix("delete this machine, and add a pool to the Cluster's spec.workers.")
		}
	} else if own == "" || l.machine.Spec.Bootstrap.DataSecretName == "" {
		return lifecycle.Waitf(v1alpha1.NoClusterReason, "it belongs to no cluster, so it needs provider settings and user data of its own").
			WithFix("set spec.provider and spec.bootstrap.dataSecretName, or label it %s=CLUSTER.", v1alpha1.ClusterNameLabel)
	}
	if made := cmp.Or(ledger.Provider, name); made != name || own != "" && own != name {
		return lifecycle.Waitf(v1alpha1.WrongProviderReason, "it has settings for %s, but runs on %s", own, made).WithFix("change spec.provider to %s.", made)
	}
	if err := useCredentials(ctx, l.scope, l.cluster); err != nil {
		return err
	}
	l.provider, err = l.OpenProvider(ctx, name)
	return err
}

// useCredentials takes the cluster's, which the cluster holds, or else the machine's own.
func useCredentials(ctx context.Context, s *scope, cluster *v1alpha1.Cluster) error {
	switch ledger := &s.Object.Status.Ledger; {
	case cluster != nil:
		ledger.Access, ledger.Account = cluster.Spec.Provider.Access(), cmp.Or(ledger.Account, cluster.Status.Ledger.Account)
		if held := cluster.Status.Ledger.Access; cluster.DeletionTimestamp != nil && held.SecretName != "" {
			ledger.Access = held
		}
	case v1alpha1.ClusterOf(s.Object) == "":
		return s.UseCredentials(ctx, s.Object.Spec.Provider.Access())
	}
	return nil
}

func summarize(machine *v1alpha1.Machine) {
	switch status := &machine.Status; {
	case machine.DeletionTimestamp != nil:
		status.Phase = "Deleting"
	case family.Unhealthy(machine) || status.Waiting != nil && status.Waiting.Reason == v1alpha1.BootstrapFailedReason:
		status.Phase = "Failed"
	case status.NodeRef != nil || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ReadyCondition):
		status.Phase = "Running"
	case launched(machine):
		status.Phase = "Provisioned"
	case len(status.Ledger.Entries) > 0:
		status.Phase = "Provisioning"
	default:
		status.Phase = "Pending"
	}
}

// prime turns off the tracking of managed fields for a machine that a parent has just made. Nobody applies such a
// machine, and the API server would work out at each write who set which field.
func prime(machine *v1alpha1.Machine) {
	if metav1.GetControllerOfNoCopy(machine) != nil && machine.Spec.ProviderID == "" {
		machine.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	}
}
