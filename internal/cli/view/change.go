package view

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
)

// Change is what an apply does to one object. Before is nil for a new one.
type Change struct{ Before, After *unstructured.Unstructured }

// Name returns kind/name.
func (c Change) Name() string { return Key{Kind: c.After.GetKind(), Name: c.After.GetName()}.String() }

// What an apply does to an object.
const (
	Created    = "created"
	Configured = "configured"
	Unchanged  = "unchanged"
)

// Action returns Created, Configured or Unchanged.
func (c Change) Action() string {
	switch {
	case c.Before == nil:
		return Created
	case c.Fields() == nil:
		return Unchanged
	}
	return Configured
}

// Field is one that differs.
type Field struct {
	// Change is added, removed or changed.
	Change string `json:"change"`
	Path   string `json:"path"`
	// Summary shows the values to a person. A Secret's are hidden.
	Summary string `json:"summary,omitempty"`
}

// What an apply does to a field.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// String returns a line that starts with +, - or ~.
func (f Field) String() string {
	line := map[string]string{Added: "+ ", Removed: "- ", Changed: "~ "}[f.Change] + f.Path
	if f.Summary != "" {
		line += ": " + f.Summary
	}
	return console.OneLine(line)
}

// Fields returns those that differ, and none for a new object.
func (c Change) Fields() []Field {
	if c.Before == nil {
		return nil
	}
	d := differ{hidden: c.After.GetKind() == "Secret"}
	d.compare("", usersPart(c.Before), usersPart(c.After))
	return d.fields
}

// usersPart leaves out what the server and the controllers may have written meanwhile.
func usersPart(obj *unstructured.Unstructured) map[string]any {
	part := maps.Clone(obj.Object)
	delete(part, "status")
	labels, _, _ := unstructured.NestedMap(part, "metadata", "labels") // The server has checked both.
	annotations, _, _ := unstructured.NestedMap(part, "metadata", "annotations")
	for _, key := range []string{
		v1alpha1.IDAnnotation, v1alpha1.SealAnnotation, v1alpha1.HolderAnnotation, v1alpha1.HostAnnotation, v1alpha1.InitializedAnnotation, v1alpha1.SelfHostedAnnotation,
	} {
		delete(annotations, key)
	}
	part["metadata"] = map[string]any{"labels": labels, "annotations": annotations}
	return part
}

type differ struct {
	// hidden covers the annotations too, where kubectl keeps a copy of the values.
	hidden bool
	fields []Field
}

func (d *differ) compare(path string, before, after any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	old, oldHasParts := partsOf(before)
	now, nowHasParts := partsOf(after)
	both := map[string]any{}
	maps.Copy(both, old)
	maps.Copy(both, now)
	wholeItem := strings.HasSuffix(path, "]") && (before == nil || after == nil)
	if oldHasParts && nowHasParts && !wholeItem && (len(both) > 0 || strings.HasPrefix(path, ".metadata")) {
		count := len(d.fields)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			d.compare(path+key, old[key], now[key])
		}
		if _, isList := after.([]any); isList && len(d.fields) == count {
			d.add(Changed, path, "its order")
		}
		return
	}
	switch {
	case wholeItem && before == nil:
		d.add(Added, path, "")
	case wholeItem:
		d.add(Removed, path, "")
	case before == nil:
		d.add(Added, path, brief(after))
	case after == nil:
		d.add(Removed, path, brief(before))
	default:
		d.add(Changed, path, difference(before, after))
	}
}

// difference shows a changed value, or of a text with several lines the first that differs.
func difference(before, after any) string {
	oldText, _ := before.(string)
	newText, _ := after.(string)
	old, now := strings.Split(oldText, "\n"), strings.Split(newText, "\n")
	if len(old) == 1 || len(now) == 1 {
		return brief(before) + " -> " + brief(after)
	}
	i := 0
	for i < min(len(old), len(now))-1 && old[i] == now[i] {
		i++
	}
	return fmt.Sprintf("first at line %d: %s -> %s", i+1, brief(old[i]), brief(now[i]))
}

func (d *differ) add(change, path, summary string) {
	if d.hidden {
		summary = "(hidden)"
	}
	d.fields = append(d.fields, Field{Change: change, Path: strings.TrimPrefix(path, "."), Summary: summary})
}

// partsOf opens a map, or a list whose items have names of their own, by the next step of their paths.
func partsOf(value any) (parts map[string]any, ok bool) {
	parts = map[string]any{}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, part := range value {
			parts["."+key] = part
		}
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			name, named := fields["name"].(string)
			if _, taken := parts["["+name+"]"]; !named || taken || fields["value"] != nil {
				return nil, false
			}
			parts["["+name+"]"] = item
		}
	default:
		return nil, false
	}
	return parts, true
}

// brief gives the size of a long value, whose start seldom shows what changed.
func brief(value any) string {
	const longest = 100
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	if encoded.Len() <= longest {
		return strings.TrimSpace(encoded.String())
	}
	if list, isList := value.([]any); isList {
		return "(" + console.Count(len(list), "item") + ")"
	}
	return "(" + console.Count(len(fmt.Sprint(value)), "byte") + ")"
}
