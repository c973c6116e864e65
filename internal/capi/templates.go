package capi

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/template"
)

// classUse is the clusters of one namespace that are made from one class.
type classUse struct {
	class    *object
	clusters []*v1alpha1.Cluster
}

func (c *conversion) noteClass(of *object, cluster *v1alpha1.Cluster) {
	i := slices.IndexFunc(c.classes, func(use classUse) bool { return use.class == of && use.clusters[0].Namespace == cluster.Namespace })
	if i < 0 {
		i, c.classes = len(c.classes), append(c.classes, classUse{class: of})
	}
	c.classes[i].clusters = append(c.classes[i].clusters, cluster)
}

// extractTemplates makes a template of what each class's clusters have in common, once its patches have run.
func (c *conversion) extractTemplates() {
	for _, use := range c.classes {
		name := use.class.name
		if !c.Templates {
			c.notes = append(c.notes, fmt.Sprintf("Each cluster of ClusterClass %s has all of its settings. To get a ClusterTemplate for what they share, add --templates.", name))
		} else if err := c.extractTemplate(use); err != nil {
			c.notes = append(c.notes, fmt.Sprintf("ClusterClass %s gives no ClusterTemplate, since its clusters' settings cannot be split so. Each has all of its own.", name))
		}
	}
}

func (c *conversion) extractTemplate(use classUse) error {
	var specs []v1alpha1.ClusterSpec
	for _, cluster := range use.clusters {
		specs = append(specs, cluster.Spec)
	}
	shared, rests, err := template.Extract(use.class.name, specs)
	if err != nil {
		return err
	}
	made := output{&v1alpha1.ClusterTemplate{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "ClusterTemplate"},
		ObjectMeta: metav1.ObjectMeta{Namespace: use.clusters[0].Namespace, Name: use.class.name}, Spec: v1alpha1.ClusterTemplateSpec{SharedSettings: shared},
	}, use.class}
	tried := []output{made}
	for i, cluster := range use.clusters {
		slim := cluster.DeepCopy()
		slim.Spec = rests[i]
		tried = append(tried, output{slim, use.class})
	}
	for _, each := range tried {
		if err := c.check(each); err != nil {
			return err
		}
	}
	for i, cluster := range use.clusters {
		cluster.Spec = rests[i]
	}
	c.outputs = slices.Insert(c.outputs, 0, made)
	return nil
}

func (c *conversion) check(out output) error {
	text, err := marshal(out)
	if err != nil {
		return err
	}
	documents, err := manifest.Parse("the result", []byte(text))
	if err != nil {
		return err
	}
	return documents[0].Check(c.Providers)
}
