package manifest

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/template"
)

// fillIn gives the document's cluster what its template will, and returns what the API would then refuse.
func (d *Document) fillIn(ctx context.Context, after overlay, cluster *v1alpha1.Cluster) (problem, _ error) {
	var named v1alpha1.ClusterTemplate
	if err := after.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Spec.Template}, &named); apierrors.IsNotFound(err) {
		return d.Problemf("spec.template", "namespace %s has no ClusterTemplate %s: correct the name, or apply the template too", cluster.Namespace, cluster.Spec.Template), nil
	} else if err != nil {
		return nil, err
	}
	rendered, err := template.RenderWritten(cluster, d.Object["spec"], template.Of(&named))
	if err != nil {
		return nil, err
	}
	if *cluster = *rendered.Cluster; cluster.Spec.Provider.Name() == "" {
		return d.Problemf("spec.provider", "it is missing, and template %s has none: add it to one of them", named.Name), nil
	}
	rules, err := rulesOf(kinds.Cluster)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(cluster)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	var problems []Problem
	for _, found := range rules.check(fields, 0) {
		refusal := d.fromServer(found.Field, found.ErrorBody())
		refusal.Message += " (with what template " + named.Name + " gives)"
		problems = append(problems, refusal)
	}
	if problems != nil {
		return join(problems), nil
	}
	return nil, runtime.DefaultUnstructuredConverter.FromUnstructured(rules.withDefaults(fields), cluster)
}
