package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/rollout"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/template"
)

// outcome is what an apply comes to, once the controllers have filled in its clusters and rolled out its templates.
type outcome struct {
	// changed has the objects that would be different.
	changed []v1alpha1.Object
	// clusters has those of the files, and those that a changed template reaches.
	clusters []*v1alpha1.Cluster
	// waves has the turns of each template that has changed.
	waves map[view.Key][]v1alpha1.Turn
}

func (a *app) storing(ctx context.Context, documents []*manifest.Document, changes []view.Change) (o outcome, _ error) {
	o.waves = map[view.Key][]v1alpha1.Turn{}
	templates, clusters := map[client.ObjectKey]*v1alpha1.ClusterTemplate{}, map[client.ObjectKey]*v1alpha1.Cluster{}
	written, differs := map[client.ObjectKey]*manifest.Document{}, map[client.ObjectKey]bool{}
	var rolling []*v1alpha1.ClusterTemplate
	for i, change := range changes {
		key := client.ObjectKeyFromObject(change.After)
		switch obj := typed(change.After).(type) {
		case nil:
		case *v1alpha1.Cluster:
			clusters[key], written[key], differs[key] = obj, documents[i], change.Action() != view.Unchanged
		case *v1alpha1.ClusterTemplate:
			templates[key] = obj
			if before, ok := typed(change.Before).(*v1alpha1.ClusterTemplate); ok && template.Of(before).Revision != template.Of(obj).Revision {
				rolling = append(rolling, obj)
			}
		default:
			if change.Action() != view.Unchanged {
				o.changed = append(o.changed, obj)
			}
		}
	}
	for _, changed := range rolling {
		present, err := kinds.List[*v1alpha1.Cluster](ctx, a.api, kinds.Cluster, client.InNamespace(changed.Namespace))
		if err != nil {
			return o, err
		}
		var reached []*v1alpha1.Cluster
		for _, cluster := range present {
			key := client.ObjectKeyFromObject(cluster)
			if cluster = cmp.Or(clusters[key], cluster); cluster.Spec.Template == changed.Name && cluster.DeletionTimestamp == nil && !slices.Contains(changed.Spec.Waves.Skip, cluster.Name) {
				clusters[key], differs[key], reached = cluster, true, append(reached, cluster)
			}
		}
		a.warnOfOrder(&changed.Spec.Waves, reached)
		if skipped := changed.Spec.Waves.Skip; len(skipped) > 0 {
			a.Sayf("Note: template %s leaves out %s, until you take that out of spec.waves.skip.", changed.Name, lifecycle.Listing(skipped))
		}
		o.waves[view.KeyOf(changed)] = rollout.Order(&changed.Spec.Waves, reached)
	}
	var refusals []error
	for _, cluster := range slices.SortedFunc(maps.Values(clusters), kinds.ByName) {
		key := client.ObjectKeyFromObject(cluster)
		if cluster.Spec.Template != "" && differs[key] {
			filled, err := a.fillIn(ctx, cluster, written[key], templates)
			if apierrors.IsInvalid(err) {
				refusals = append(refusals, fmt.Errorf("cluster %s cannot take what template %s gives: %s", cluster.Name, cluster.Spec.Template, lifecycle.Refusal(err)))
			} else if err != nil {
				return o, err
			}
			cluster = filled
		}
		if o.clusters = append(o.clusters, cluster); differs[key] {
			o.changed = append(o.changed, cluster)
		}
	}
	if len(refusals) > 3 {
		refusals = append(refusals[:3], fmt.Errorf("and so on for %d more", len(refusals)-3))
	}
	return o, console.BadInput(errors.Join(refusals...))
}

// fillIn returns a cluster with its template's settings, and tries that out if the cluster exists. Its document may be nil.
func (a *app) fillIn(ctx context.Context, cluster *v1alpha1.Cluster, d *manifest.Document, applied map[client.ObjectKey]*v1alpha1.ClusterTemplate) (*v1alpha1.Cluster, error) {
	key := client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Spec.Template}
	if applied[key] == nil {
		applied[key] = &v1alpha1.ClusterTemplate{}
		if err := a.api.Get(ctx, key, applied[key]); err != nil {
			return nil, err
		}
	}
	rendered, err := template.Render(cluster, template.Of(applied[key]))
	if d != nil {
		rendered, err = template.RenderWritten(cluster, d.Object["spec"], template.Of(applied[key]))
	}
	if err != nil {
		return nil, err
	}
	stored := &v1alpha1.Cluster{}
	if err := a.api.Get(ctx, client.ObjectKeyFromObject(cluster), stored); err != nil {
		return withDefaults(rendered.Cluster), client.IgnoreNotFound(err)
	}
	tried := stored.DeepCopy()
	tried.Spec = rendered.Spec
	return tried, a.api.Patch(ctx, tried, client.MergeFrom(stored), client.DryRunAll)
}

// reachOf names the clusters that an add-on would be applied to. It reports false for any other object.
func (a *app) reachOf(ctx context.Context, change view.Change, o outcome) (names []string, isAddon bool, _ error) {
	addon := change.After
	if _, marked := addon.GetLabels()[v1alpha1.AddonLabel]; !marked || addon.GetKind() != "ConfigMap" && addon.GetKind() != "Secret" {
		return nil, false, nil
	}
	selector, err := labels.Parse(addon.GetAnnotations()[v1alpha1.ClusterSelectorAnnotation])
	if err != nil {
		return nil, true, err
	}
	present, err := kinds.List[*v1alpha1.Cluster](ctx, a.api, kinds.Cluster, client.InNamespace(addon.GetNamespace()))
	matches := map[string]bool{}
	for _, cluster := range slices.Concat(present, o.clusters) { // The files have the last word.
		if cluster.Namespace == addon.GetNamespace() {
			matches[cluster.Name] = selector.Matches(labels.Set(cluster.Labels)) && cluster.DeletionTimestamp == nil
		}
	}
	maps.DeleteFunc(matches, func(_ string, match bool) bool { return !match })
	return slices.Sorted(maps.Keys(matches)), true, err
}
