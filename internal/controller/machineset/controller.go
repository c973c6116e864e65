// Package machineset keeps a number of like Machines running, and replaces the unhealthy.
package machineset

import (
	"cmp"
	"context"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/protection"
)

type scope = lifecycle.Scope[*v1alpha1.MachineSet]

// New returns the MachineSet controller.
func New(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.MachineSet] {
	return &lifecycle.Reconciler[*v1alpha1.MachineSet]{
		Env: env, Build: build,
		Role: lifecycle.MemberRole[*v1alpha1.MachineSet]{},
		Status: lifecycle.StatusWriter[*v1alpha1.MachineSet]{
			ClearCounts: func(set *v1alpha1.MachineSet) { set.Status.ReadyReplicas = 0 },
			// A rollout goes by a set's counts. It is safe only with too few ready machines, never with too many.
			Urgent: func(stored, current *v1alpha1.MachineSet) bool {
				return current.Status.ReadyReplicas < stored.Status.ReadyReplicas
			},
		},
		Teardown: func(ctx context.Context, s *scope) error {
			return family.DeleteChildren[*v1alpha1.Machine](ctx, env, s.Object)
		},
	}
}

// A reconcile makes leastGrowth machines, or doubles the set. Each reads all of them from the API server first, so a large set takes few reconciles.
const leastGrowth = 250

func build(ctx context.Context, s *scope) error {
	set := s.Object
	cluster, err := family.Resolve(ctx, s.Env, set)
	if err != nil {
		return err
	}
	selector, err := family.Selector(set, &set.Spec)
	if err != nil {
		return err
	}
	machines, err := family.Claim[*v1alpha1.Machine](ctx, s.Env, family.Cached, set, selector)
	if err != nil {
		return err
	}
	// A stale cache may call for a change, but never decides one.
	if !decideNow(s, machines).empty() {
		if machines, err = family.Claim[*v1alpha1.Machine](ctx, s.Env, family.Live, set, selector); err != nil {
			return err
		}
		if machines, err = carryOut(ctx, s, cluster, machines); err != nil {
			return err
		}
	}
	for _, machine := range machines {
		lifecycle.ShowOutage(machine, cluster)
	}
	set.Status.ReplicaCounts = family.Count(machines, func(*v1alpha1.Machine) bool { return true })
	set.Status.Selector = selector.String()
	if err := family.SyncInPlace(ctx, s.Env, machines, &set.Spec.Template); err != nil {
		return err
	}
	if err := family.AwaitMachines(machines, int(ptr.Deref(set.Spec.Replicas, 1))); err != nil {
		return cmp.Or(keepsFailing(set, machines), err)
	}
	if set.Status.Healing != nil {
		set.Status.Healing.FailedStarts = 0
	}
	return nil
}

func decideNow(s *scope, machines []*v1alpha1.Machine) plan {
	return decide(&s.Object.Spec, machines, func(machine *v1alpha1.Machine) bool { return heldBack(machine, s.Object.Status.Healing, s.Clock.Now()) })
}

// carryOut makes and deletes machines, and returns them as they then are.
func carryOut(ctx context.Context, s *scope, cluster *v1alpha1.Cluster, machines []*v1alpha1.Machine) ([]*v1alpha1.Machine, error) {
	set := s.Object
	next := decideNow(s, machines)
	if next.empty() {
		return machines, nil
	}
	if err := family.Admit(ctx, s, cluster); err != nil {
		return nil, err
	}
	if cluster != nil && cluster.Status.ControlPlaneEndpoint.Host == "" {
		return nil, lifecycle.Waitf(v1alpha1.ClusterNotReadyReason, "the cluster's own resources come first")
	}
	if ptr.Deref(set.Spec.Replicas, 1) == 0 && !protection.Retired(set) {
		if err := family.GuardPool(ctx, s.Env, set); err != nil {
			return nil, err
		}
	}
	if len(next.unhealthy) > 0 && !reachable(ctx, s, cluster) {
		next.unhealthy = nil
	}
	if err := family.RecordHealing(ctx, s, &set.Status.Healing, next.unhealthy...); err != nil {
		return nil, err
	}
	for _, machine := range next.unhealthy {
		family.NoteFailedDomain(s.Env, set, machine)
		s.Warn(set, "Healing", "Replacing machine %s: %s", machine.Name, family.Illness(machine))
	}
	err := lifecycle.Each(s.Env, append(next.surplus, next.unhealthy...), func(machine *v1alpha1.Machine) error {
		defer func() { machine.DeletionTimestamp = new(s.Now()) }()
		return s.Delete(ctx, machine)
	})
	if err != nil {
		return nil, err
	}
	active, _ := family.Split(machines)
	made, err := grow(ctx, s, cluster, active, min(next.missing+len(next.unhealthy), max(leastGrowth, len(active))))
	if err != nil {
		return nil, err
	}
	if next.missing+len(next.surplus) > 0 {
		s.Note(set, "Scaled", "Its number of machines is now %d.", len(active)+len(made))
	}
	return append(machines, made...), nil
}

// grow makes some machines, but stops if a scale-down or a delete comes meanwhile.
func grow(ctx context.Context, s *scope, cluster *v1alpha1.Cluster, active []*v1alpha1.Machine, count int) (made []*v1alpha1.Machine, _ error) {
	set, crowding := s.Object, family.Crowding(active)
	for len(made) < count && (len(made) == 0 || unchanged(ctx, s)) {
		burst := make([]*v1alpha1.Machine, min(count-len(made), lifecycle.Burst))
		for i := range burst {
			burst[i] = family.NewMachine(s.Env, set, set.Name, &set.Spec.Template, cluster, crowding)
		}
		if err := lifecycle.Each(s.Env, burst, func(machine *v1alpha1.Machine) error { return s.Client.Create(ctx, machine) }); err != nil {
			return nil, err
		}
		made = append(made, burst...)
	}
	return made, nil
}

// unchanged reports whether the cache still has the set as the reconcile found it, in a cluster that may be acted on.
func unchanged(ctx context.Context, s *scope) bool {
	var set v1alpha1.MachineSet
	if s.Client.Get(ctx, client.ObjectKeyFromObject(s.Object), &set) != nil || set.Generation != s.Object.Generation {
		return false
	}
	cluster, err := family.FindCluster(ctx, s.Env, family.Cached, &set)
	return err == nil && (cluster == nil || cluster.DeletionTimestamp == nil && !cluster.Spec.Paused && cluster.HeldBy(s.Plane))
}

// reachable is asked just before healing: a verdict from before the API went down is not acted on.
func reachable(ctx context.Context, s *scope, cluster *v1alpha1.Cluster) bool {
	if cluster == nil {
		return true
	}
	api, err := s.Workload(ctx, cluster)
	return err == nil && api.Ping(ctx) == nil
}
