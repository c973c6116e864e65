package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/template"
)

// inherit fills in a new cluster from its template, and puts back what an apply has taken out. A later change of the template is for its rollout to bring.
// It comes before all else, so no step takes a pool that a file does not repeat for one that is removed.
func inherit(ctx context.Context, s *scope) error {
	cluster := s.Object
	if cluster.Spec.Template == "" {
		if cluster.Annotations[v1alpha1.InheritedAnnotation] == "" {
			return nil
		}
		return s.Edit(ctx, func() { delete(cluster.Annotations, v1alpha1.InheritedAnnotation) })
	}
	from, err := source(ctx, s)
	if err != nil {
		return err
	}
	if rendered, err := template.Render(cluster, from); err != nil || filledIn(cluster, rendered) {
		return err
	}
	// Who has stated what is in the managed fields, which the cache drops.
	live := &v1alpha1.Cluster{}
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(cluster), live); err != nil {
		return err
	}
	live.ResourceVersion = cluster.ResourceVersion // If it is a later one, the patch conflicts.
	rendered, err := template.Render(live, from)
	if err != nil || filledIn(cluster, rendered) {
		return err
	}
	if err = s.Client.Patch(ctx, rendered.Cluster, rendered.Patch()); apierrors.IsInvalid(err) {
		return lifecycle.Waitf(v1alpha1.TemplateRefusedReason, "with what template %s gives, %s", from.Template, lifecycle.Refusal(err)).
			WithFix("state that field in the cluster, or correct the template.")
	} else if err != nil {
		return err
	}
	s.Replace(rendered.Cluster)
	return nil
}

func filledIn(cluster *v1alpha1.Cluster, rendered template.Rendering) bool {
	const key = v1alpha1.InheritedAnnotation
	return lifecycle.Same(cluster.Spec, rendered.Spec) && cluster.Annotations[key] == rendered.Annotations[key]
}

func source(ctx context.Context, s *scope) (template.Snapshot, error) {
	cluster := s.Object
	if last := template.Inherited(cluster); last.Template == cluster.Spec.Template {
		return last, nil
	}
	var named v1alpha1.ClusterTemplate
	err := s.Live.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Spec.Template}, &named)
	switch {
	case apierrors.IsNotFound(err):
		err = lifecycle.Waitf(v1alpha1.TemplateNotFoundReason, "there is no ClusterTemplate %s in its namespace", cluster.Spec.Template).
			WithFix("apply that template, or correct spec.template.").Poll(2 * lifecycle.PollInterval)
	case err == nil && named.Spec.Provider.Name() == "" && cluster.Spec.Provider.Name() == "":
		err = lifecycle.Waitf(v1alpha1.TemplateRefusedReason, "neither it nor template %s names a provider", named.Name).WithFix("add spec.provider to one of them.")
	}
	return template.Of(&named), err
}
