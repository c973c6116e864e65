// Package machine takes a Machine through its life: userdata.go, launch.go,
// node.go and health.go while it lives, then teardown.go, drain.go and etcd.go.
package machine

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
)

type pass = lifecycle.Pass[*v1alpha1.Machine]

// New returns the Machine controller.
func New(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.Machine] {
	return &lifecycle.Reconciler[*v1alpha1.Machine]{
		Env: env, New: func() *v1alpha1.Machine { return &v1alpha1.Machine{} },
		Build: build, Teardown: teardown, Summarize: summarize,
	}
}

// life is one pass over a machine that is not being deleted.
type life struct {
	*pass
	machine *v1alpha1.Machine
	// cluster is nil for a machine that belongs to none.
	cluster  *v1alpha1.Cluster
	provider provider.Provider
}

func build(ctx context.Context, p *pass) (err error) {
	l := &life{pass: p, machine: p.Object}
	if l.cluster, err = family.Resolve(ctx, p.Env, l.machine); err != nil {
		return err
	}
	if err := l.chooseProvider(); err != nil {
		return err
	}
	host := l.launch(ctx)
	if _, waiting := errors.AsType[*lifecycle.Wait](host); host != nil && !waiting {
		return host
	}
	var node error
	if l.cluster != nil && launched(l.machine) {
		node = l.followNode(ctx)
	}
	l.judgeHealth()
	return cmp.Or(host, node)
}

func (l *life) chooseProvider() (err error) {
	ledger, own := &l.machine.Status.Ledger, l.machine.Spec.Provider.Name()
	name := own
	if l.cluster != nil {
		name = l.cluster.Spec.Provider.Name()
		if !belongsTo(l.machine, l.cluster) {
			return lifecycle.Waitf("ClusterReplaced", "it was made for an earlier cluster of the name %s", l.cluster.Name).WithFix("delete this machine.")
		}
	} else if own == "" || l.machine.Spec.Bootstrap.DataSecretName == "" {
		return lifecycle.Waitf("NoCluster", "it belongs to no cluster, so it needs provider settings and user data of its own").
			WithFix("set spec.provider and spec.bootstrap.dataSecretName, or label it %s=CLUSTER.", v1alpha1.ClusterNameLabel)
	}
	if made := cmp.Or(ledger.Provider, name); made != name || own != "" && own != name {
		return lifecycle.Waitf("WrongProvider", "it has settings for %s, but runs on %s", own, made).WithFix("change spec.provider to %s.", made)
	}
	l.provider, err = l.Providers.Get(name)
	return err
}

// belongsTo tells a machine's own cluster from a later one of the same name.
func belongsTo(machine *v1alpha1.Machine, cluster *v1alpha1.Cluster) bool {
	pinned := machine.Status.Ledger.Cluster
	return pinned == "" || cluster.Status.Ledger.Owner == "" || pinned == cluster.Status.Ledger.Owner
}

func summarize(machine *v1alpha1.Machine) {
	switch status := &machine.Status; {
	case machine.DeletionTimestamp != nil:
		status.Phase = "Deleting"
	case family.Unhealthy(machine) || status.Waiting != nil && status.Waiting.Reason == bootstrapFailed:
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
