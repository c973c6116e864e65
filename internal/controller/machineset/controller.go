// Package machineset keeps a number of like Machines running, and replaces the unhealthy.
package machineset

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/protection"
)

type pass = lifecycle.Pass[*v1alpha1.MachineSet]

// New returns the MachineSet controller.
func New(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.MachineSet] {
	return &lifecycle.Reconciler[*v1alpha1.MachineSet]{
		Env: env, New: func() *v1alpha1.MachineSet { return &v1alpha1.MachineSet{} }, Build: build,
		Teardown: func(ctx context.Context, p *pass) error {
			return family.DeleteChildren[*v1alpha1.Machine](ctx, env, p.Object)
		},
	}
}

// A pass makes leastGrowth machines, or doubles the set. Each reads all of them from the API server first, so a large set takes few passes.
const leastGrowth = 250

func build(ctx context.Context, p *pass) error {
	set := p.Object
	cluster, err := family.Resolve(ctx, p.Env, set)
	if err != nil {
		return err
	}
	selector, err := family.Selector(set, &set.Spec)
	if err != nil {
		return err
	}
	machines, err := family.Claim[*v1alpha1.Machine](ctx, p.Env, family.Cached, set, selector)
	if err != nil {
		return err
	}
	// A stale cache may call for a change, but never decides one.
	if !decide(&set.Spec, machines).empty() {
		if machines, err = family.Claim[*v1alpha1.Machine](ctx, p.Env, family.Live, set, selector); err != nil {
			return err
		}
		if machines, err = carryOut(ctx, p, cluster, machines); err != nil {
			return err
		}
	}
	set.Status.ReplicaCounts = family.Count(machines, func(*v1alpha1.Machine) bool { return true })
	set.Status.Selector = selector.String()
	if err := family.SyncInPlace(ctx, p.Env, machines, &set.Spec.Template); err != nil {
		return err
	}
	return family.AwaitMachines(machines, int(ptr.Deref(set.Spec.Replicas, 1)))
}

// carryOut makes and deletes machines, and returns them as they then are.
func carryOut(ctx context.Context, p *pass, cluster *v1alpha1.Cluster, machines []*v1alpha1.Machine) ([]*v1alpha1.Machine, error) {
	set := p.Object
	next := decide(&set.Spec, machines)
	if next.empty() {
		return machines, nil
	}
	if err := family.Admit(ctx, p, cluster); err != nil {
		return nil, err
	}
	if cluster != nil && cluster.Status.ControlPlaneEndpoint.Host == "" {
		return nil, lifecycle.Waitf("ClusterNotReady", "the cluster's own resources come first")
	}
	if ptr.Deref(set.Spec.Replicas, 1) == 0 && !protection.Retired(set) {
		if err := family.GuardPool(ctx, p.Env, set); err != nil {
			return nil, err
		}
	}
	if len(next.unhealthy) > 0 && !reachable(ctx, p, cluster) {
		next.unhealthy = nil
	}
	for _, machine := range next.unhealthy {
		why := meta.FindStatusCondition(machine.Status.Conditions, v1alpha1.HealthyCondition).Message
		p.Warn(set, "Healing", "Replacing machine %s: %s", machine.Name, why)
	}
	err := lifecycle.Each(p.Env, append(next.surplus, next.unhealthy...), func(machine *v1alpha1.Machine) error {
		defer func() { machine.DeletionTimestamp = new(p.Now()) }()
		return p.Delete(ctx, machine)
	})
	if err != nil {
		return nil, err
	}
	active, _ := family.Split(machines)
	made, err := grow(ctx, p, cluster, active, min(next.missing+len(next.unhealthy), max(leastGrowth, len(active))))
	if err != nil {
		return nil, err
	}
	if next.missing+len(next.surplus) > 0 {
		p.Note(set, "Scaled", "Its number of machines is now %d.", len(active)+len(made))
	}
	return append(machines, made...), nil
}

// grow makes some machines, but stops if a scale-down or a delete comes meanwhile.
func grow(ctx context.Context, p *pass, cluster *v1alpha1.Cluster, active []*v1alpha1.Machine, count int) (made []*v1alpha1.Machine, _ error) {
	set, crowding := p.Object, family.Crowding(active)
	for len(made) < count && (len(made) == 0 || unchanged(ctx, p)) {
		burst := make([]*v1alpha1.Machine, min(count-len(made), lifecycle.Burst))
		for i := range burst {
			burst[i] = family.NewMachine(p.Env, set, set.Name, &set.Spec.Template, cluster, crowding)
		}
		if err := lifecycle.Each(p.Env, burst, func(machine *v1alpha1.Machine) error { return p.Client.Create(ctx, machine) }); err != nil {
			return nil, err
		}
		made = append(made, burst...)
	}
	return made, nil
}

// unchanged reports whether the cache still has the set as the pass found it, in a cluster that may be acted on.
func unchanged(ctx context.Context, p *pass) bool {
	var set v1alpha1.MachineSet
	if p.Client.Get(ctx, client.ObjectKeyFromObject(p.Object), &set) != nil || set.Generation != p.Object.Generation {
		return false
	}
	cluster, err := family.FindCluster(ctx, p.Env, family.Cached, &set)
	return err == nil && (cluster == nil || cluster.DeletionTimestamp == nil && !cluster.Spec.Paused && cluster.HeldBy(p.Plane))
}

// reachable is asked just before healing: a verdict from before the API went down is not acted on.
func reachable(ctx context.Context, p *pass, cluster *v1alpha1.Cluster) bool {
	if cluster == nil {
		return true
	}
	api, err := p.Workload(ctx, cluster)
	return err == nil && api.Ping(ctx) == nil
}
