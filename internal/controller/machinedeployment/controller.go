// Package machinedeployment rolls a pool of Machines from one template to the
// next, with one MachineSet for each template.
package machinedeployment

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/protection"
)

type scope = lifecycle.Scope[*v1alpha1.MachineDeployment]

// New returns the MachineDeployment controller.
func New(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.MachineDeployment] {
	return &lifecycle.Reconciler[*v1alpha1.MachineDeployment]{
		Env: env, Build: build,
		Role: lifecycle.MemberRole[*v1alpha1.MachineDeployment]{},
		Status: lifecycle.StatusWriter[*v1alpha1.MachineDeployment]{
			ClearCounts: func(deployment *v1alpha1.MachineDeployment) {
				deployment.Status.ReplicaCounts = v1alpha1.ReplicaCounts{}
			},
		},
		Teardown: func(ctx context.Context, s *scope) error {
			return family.DeleteChildren[*v1alpha1.MachineSet](ctx, env, s.Object)
		},
	}
}

func build(ctx context.Context, s *scope) error {
	deployment := s.Object
	cluster, err := family.Resolve(ctx, s.Env, deployment)
	if err != nil {
		return err
	}
	selector, err := family.Selector(deployment, &deployment.Spec.MachineSetSpec)
	if err != nil {
		return err
	}
	var sets []*v1alpha1.MachineSet
	var changes []change
	// A stale cache may call for a change, but never decides one.
	for _, from := range []family.Freshness{family.Cached, family.Live} {
		if sets, err = family.Claim[*v1alpha1.MachineSet](ctx, s.Env, from, deployment, selector); err != nil {
			return err
		}
		if changes, err = nextChanges(ctx, s, from, sets); err != nil {
			return err
		}
		if len(changes) == 0 {
			break
		}
	}
	count(deployment, sets, selector)
	if len(changes) == 0 {
		return await(deployment, sets)
	}
	if err := family.Admit(ctx, s, cluster); err != nil {
		return err
	}
	if poolSize(&deployment.Spec) == 0 && slices.ContainsFunc(sets, func(set *v1alpha1.MachineSet) bool { return replicas(set) > 0 }) {
		if err := family.GuardPool(ctx, s.Env, deployment); err != nil {
			return err
		}
	}
	for _, next := range changes {
		if err := carryOut(ctx, s, next); err != nil {
			return err
		}
	}
	return lifecycle.Waitf(v1alpha1.ScalingReason, "its machine sets are being scaled")
}

// nextChanges reads the rest of what decide needs.
func nextChanges(ctx context.Context, s *scope, from family.Freshness, sets []*v1alpha1.MachineSet) ([]change, error) {
	cluster, err := family.FindCluster(ctx, s.Env, from, s.Object)
	if err != nil {
		return nil, err
	}
	marked, err := countMarked(ctx, s.Env, from, s.Object, sets)
	if err != nil {
		return nil, err
	}
	return decide(s.Object, sets, marked, protection.PoolOf(cluster, s.Object) != ""), nil
}

func carryOut(ctx context.Context, s *scope, next change) error {
	switch {
	case next.from == nil:
		err := s.Client.Create(ctx, next.to)
		if apierrors.IsAlreadyExists(err) {
			return lifecycle.Waitf(v1alpha1.NameTakenReason, "MachineSet %s exists, and is not this pool's or is being deleted", next.to.Name).
				WithFix("delete that MachineSet.").Poll(lifecycle.PollInterval)
		}
		return err
	case next.to == nil:
		return s.Delete(ctx, next.from)
	}
	if !lifecycle.Same(next.from.Spec.Replicas, next.to.Spec.Replicas) {
		s.Note(s.Object, "Scaled", "MachineSet %s goes from %d to %d machines.", next.to.Name, replicas(next.from), replicas(next.to))
	}
	return s.Patch(ctx, next.from, func() { next.from.Annotations, next.from.Spec = next.to.Annotations, next.to.Spec })
}

func count(deployment *v1alpha1.MachineDeployment, sets []*v1alpha1.MachineSet, selector labels.Selector) {
	counts, hash := v1alpha1.ReplicaCounts{Selector: selector.String()}, TemplateHash(deployment)
	for _, set := range sets {
		counts.Replicas += set.Status.Replicas
		counts.ReadyReplicas += set.Status.ReadyReplicas
		counts.TerminatingReplicas += set.Status.TerminatingReplicas
		if set.Labels[v1alpha1.TemplateHashLabel] == hash {
			counts.UpToDateReplicas += set.Status.Replicas
		}
	}
	deployment.Status.ReplicaCounts = counts
}

func await(deployment *v1alpha1.MachineDeployment, sets []*v1alpha1.MachineSet) error {
	status, wanted := deployment.Status, poolSize(&deployment.Spec)
	switch {
	case status.UpToDateReplicas < status.Replicas && deployment.Spec.Paused:
		return lifecycle.Waitf(v1alpha1.RolloutPausedReason, "its rollout is paused with %d of %d machines up to date", status.UpToDateReplicas, wanted).
			WithFix("slipway resume machinedeployment %s%s", deployment.Name, lifecycle.NamespaceFlag(deployment))
	case status.UpToDateReplicas < status.Replicas:
		return lifecycle.Waitf(v1alpha1.RollingOutReason, "%d of %d machines are up to date", min(status.UpToDateReplicas, wanted), wanted)
	case status.ReadyReplicas < wanted:
		return lifecycle.Waitf(v1alpha1.MachinesNotReadyReason, "%d of %d machines are ready", status.ReadyReplicas, wanted)
	}
	for _, set := range sets {
		if !v1alpha1.IsReady(set) {
			return lifecycle.Waitf(v1alpha1.ScalingReason, "MachineSet %s has not settled", set.Name)
		}
	}
	return nil
}
