// Package rollout takes a change to clusters in waves: that of a ClusterTemplate, or of a ClusterRollout.
package rollout

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/protection"
)

// NewForTemplates returns the ClusterTemplate controller.
func NewForTemplates(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.ClusterTemplate] {
	reconciler := newReconciler(env, templateChange)
	reconciler.Teardown = awaitUnused
	return reconciler
}

// New returns the ClusterRollout controller.
func New(env *lifecycle.Env) *lifecycle.Reconciler[*v1alpha1.ClusterRollout] {
	return newReconciler(env, rolloutChange)
}

func newReconciler[T v1alpha1.Rollout](env *lifecycle.Env, changeOf func(*lifecycle.Env, T) change) *lifecycle.Reconciler[T] {
	return &lifecycle.Reconciler[T]{
		Env: env, Role: lifecycle.MemberRole[T]{},
		Build: func(ctx context.Context, s *lifecycle.Scope[T]) error {
			waves, status := s.Object.GetWaves()
			r := run{Env: env, of: s.Object, change: changeOf(env, s.Object), waves: waves, status: status, save: s.Save}
			return r.step(ctx)
		},
		Teardown: func(context.Context, *lifecycle.Scope[T]) error { return nil },
		Status:   lifecycle.StatusWriter[T]{Summarize: func(obj T) { summarize(obj) }},
	}
}

// awaitUnused holds a template whose delete should have been refused.
func awaitUnused(ctx context.Context, s *lifecycle.Scope[*v1alpha1.ClusterTemplate]) error {
	clusters, err := kinds.List[*v1alpha1.Cluster](ctx, s.Live, kinds.Cluster, client.InNamespace(s.Object.Namespace))
	if users := protection.UsersOf(s.Object.Name, clusters); users != nil {
		return lifecycle.Waitf(v1alpha1.TemplateInUseReason, "it is the template of %s", lifecycle.Listing(users)).
			WithFix("delete those clusters, or take them off it: save each with get -o yaml, remove spec.template, and apply.")
	}
	return err
}

func summarize(obj v1alpha1.Rollout) {
	_, status := obj.GetWaves()
	status.Total, status.Updated = 0, 0
	for _, turn := range status.Clusters {
		if status.Total++; turn.State == v1alpha1.TurnUpdated {
			status.Updated++
		}
	}
	switch wait := status.Waiting; {
	case wait == nil:
		status.Phase = "Complete"
	case slices.Contains([]string{v1alpha1.HaltedReason, v1alpha1.CalledOffReason}, wait.Reason):
		status.Phase = wait.Reason
	default:
		status.Phase = "Progressing"
	}
}
