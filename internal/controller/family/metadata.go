package family

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// A machine lists the keys that it has from its template, so that it loses those that the template drops, and no others.
const (
	templateLabels      = "slipway.dev/template-labels"
	templateAnnotations = "slipway.dev/template-annotations"
)

// OwnLabel reports whether a label is one of those that tie an object to its cluster and its pool, which are never taken off.
func OwnLabel(key string) bool { return strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") }

// metadataFrom returns the labels and annotations of a machine that follows a template.
func metadataFrom(template v1alpha1.TemplateMetadata, machine *metav1.ObjectMeta) (labels, annotations map[string]string) {
	labels, annotations = map[string]string{}, map[string]string{}
	maps.Copy(labels, machine.Labels)
	maps.Copy(annotations, machine.Annotations)

	for key := range strings.SplitSeq(machine.Annotations[templateLabels], ",") {
		delete(labels, key)
	}
	maps.Copy(labels, template.Labels)

	given := strings.Split(machine.Annotations[templateAnnotations], ",")
	for _, key := range given {
		delete(annotations, key)
	}
	for key, value := range template.Annotations {
		// An annotation is given once, and never to a machine that is leaving: a hook that its owner has removed must not come back.
		if _, has := machine.Annotations[key]; has || !slices.Contains(given, key) && machine.DeletionTimestamp == nil {
			annotations[key] = value
		}
	}

	for record, keys := range map[string][]string{
		templateLabels:      slices.DeleteFunc(slices.Sorted(maps.Keys(template.Labels)), OwnLabel),
		templateAnnotations: slices.Sorted(maps.Keys(template.Annotations)),
	} {
		delete(annotations, record)
		if len(keys) > 0 {
			annotations[record] = strings.Join(keys, ",")
		}
	}
	return labels, annotations
}
