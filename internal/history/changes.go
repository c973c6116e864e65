package history

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// shown has the paths of the fields whose values an event may repeat. Any other might be a secret.
var shown = regexp.MustCompile(`^(\.workers\[[^]]*\]|\.controlPlane|\.protection)?(\.autoscaling)?` +
	`\.(version|replicas|m..Replicas|template|ttl|paused|cluster|pools|extendedSeconds|slipway\.dev/(protect|abandon))$`)

// Differences names the fields in which two pieces of JSON differ. The items of a list go by their names.
func Differences(path string, before, after any) (fields []string) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	was, is := partsOf(before), partsOf(after)
	if was == nil && is == nil {
		if shown.MatchString(path) {
			path += strings.ReplaceAll(fmt.Sprintf(" %v → %v", before, after), "<nil>", "none")
		}
		return []string{strings.TrimPrefix(path, ".")}
	}
	names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch item := strings.TrimPrefix(path+name, "."); {
		case name[0] == '[' && is[name] == nil:
			fields = append(fields, item+" removed")
		case name[0] == '[' && was[name] == nil:
			fields = append(fields, item+" added")
		default:
			fields = append(fields, Differences(path+name, was[name], is[name])...)
		}
	}
	return fields
}

// partsOf returns the parts of an object, or of a list of named items, by what each adds to a path.
func partsOf(value any) (parts map[string]any) {
	parts = map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for name, part := range value {
			parts["."+name] = part
		}
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			name, named := fields["name"].(string)
			if !named {
				return nil
			}
			parts["["+name+"]"] = item
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return parts
}

// Shape says in a few words what a cluster's spec asks for.
func Shape(cluster *v1alpha1.Cluster) string {
	var words []string
	if cluster.Spec.Template != "" {
		words = append(words, "template "+cluster.Spec.Template)
	}
	if cluster.Spec.Version != "" {
		words = append(words, string(cluster.Spec.Version))
	}
	for _, pool := range cluster.Spec.Workers {
		if pool.Replicas != nil {
			words = append(words, fmt.Sprintf("%d in pool %s", *pool.Replicas, pool.Name))
		}
	}
	return strings.Join(words, ", ")
}

// LastWriter returns the program that has last written an object's spec, as its managed fields name it.
func LastWriter(obj metav1.Object) (program string) {
	var latest metav1.Time
	for _, entry := range obj.GetManagedFields() {
		ofSpec := entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:spec"`)
		if ofSpec && entry.Manager != "slipway-controller" && entry.Time != nil && !entry.Time.Before(&latest) {
			program, latest = entry.Manager, *entry.Time
		}
	}
	return program
}
