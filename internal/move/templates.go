package move

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/template"
)

// listTemplates finds none in a plane of a release that had none.
func listTemplates(ctx context.Context, api client.Reader, namespace string) ([]*v1alpha1.ClusterTemplate, error) {
	templates, err := kinds.List[*v1alpha1.ClusterTemplate](ctx, api, kinds.ClusterTemplate, client.InNamespace(namespace))
	return templates, client.IgnoreNotFound(err)
}

func (c contents) unusedTemplates() []*v1alpha1.ClusterTemplate {
	clusters := as[*v1alpha1.Cluster](c.objects)
	return slices.DeleteFunc(slices.Clone(c.templates), func(t *v1alpha1.ClusterTemplate) bool {
		return slices.ContainsFunc(clusters, func(cluster *v1alpha1.Cluster) bool { return cluster.Spec.Template == t.Name })
	})
}

// checkTemplates refuses a plane whose template of that name would change the cluster once it arrives.
func (p Plane) checkTemplates(ctx context.Context, b *Bundle) error {
	for _, original := range b.Templates {
		var present v1alpha1.ClusterTemplate
		if err := p.api.Get(ctx, client.ObjectKeyFromObject(original), &present); apierrors.IsNotFound(err) || b.Cluster == nil {
			continue
		} else if err != nil {
			return err
		}
		if template.Of(&present).Revision != template.Of(original).Revision {
			return fmt.Errorf("%s has a ClusterTemplate %s with other settings, which it would roll out to cluster %s: make the two alike, or remove the cluster's spec.template",
				p.Name, original.Name, b.Cluster.Name)
		}
	}
	return nil
}

// putTemplates copies those that are missing. A change that has yet to reach the cluster is called off, since what has held it back stays behind.
func (p Plane) putTemplates(ctx context.Context, b *Bundle) error {
	for _, original := range b.Templates {
		copied := &v1alpha1.ClusterTemplate{Spec: *original.Spec.DeepCopy()}
		copyMeta(copied, original)
		err := p.api.Get(ctx, client.ObjectKeyFromObject(original), copied)
		if apierrors.IsNotFound(err) {
			err = p.api.Create(ctx, copied)
		}
		if revision := template.Of(copied).Revision; err == nil && b.Cluster != nil && template.Inherited(b.Cluster).Revision != revision {
			err = change(ctx, p, copied, func(present *v1alpha1.ClusterTemplate) error {
				present.Spec.Waves.CalledOff = revision
				return nil
			})
		}
		if err != nil {
			return fmt.Errorf("copying ClusterTemplate %s to %s: %w", original.Name, p.Name, err)
		}
	}
	return nil
}
