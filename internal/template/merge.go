package template

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// sides are the values that one field has, as JSON. Each is nil where the field is missing.
type sides struct {
	// own is the cluster's, was that of the template as the cluster last got it, and now the template's.
	own, was, now any
	// written is what kubectl's last apply had, and preset the schema's default.
	written, preset any
}

// each returns the sides of a part of the field.
func (s sides) each(part func(any) any) sides {
	return sides{part(s.own), part(s.was), part(s.now), part(s.written), part(s.preset)}
}

// merger does a three-way merge, by the schema's own rules for maps and lists.
type merger struct {
	// pinned has the fields that someone has stated, whatever their values.
	pinned *fieldpath.Set
	// inherited collects those that end up with the template's value.
	inherited *fieldpath.Set
}

// merge returns a field's value, and whether the cluster states any of it.
func (m merger) merge(path fieldpath.Path, of *schema, s sides) (merged any, stated bool) {
	if of.Default != nil {
		_ = json.Unmarshal(of.Default.Raw, &s.preset) // The API server has checked it.
	}
	switch {
	case s.own == nil && s.now == nil:
		return s.preset, false
	case isKeyedList(of):
		merged, stated = m.mergeList(path, of, s)
	case isObject(of):
		merged, stated = m.mergeObject(path, of, s)
	default:
		merged, stated = m.mergeValue(path, of, s)
		if !reflect.DeepEqual(merged, s.now) {
			return merged, stated
		}
	}
	if s.now != nil {
		m.inherited.Insert(path)
	}
	return merged, stated
}

// zeros are what a typed client leaves out of a field that is stated.
var zeros = map[string]any{"boolean": false, "integer": int64(0), "string": "", "array": []any{}}

func (m merger) mergeValue(path fieldpath.Path, of *schema, s sides) (_ any, stated bool) {
	own := s.own
	if own == nil {
		own = zeros[of.Type]
	}
	differs := s.own != nil && !reflect.DeepEqual(own, s.was) && !reflect.DeepEqual(own, s.preset)
	switch {
	case own != nil && (differs || m.pinned.Has(path) || reflect.DeepEqual(own, s.written)):
		return own, true
	case s.now != nil:
		return s.now, false
	}
	return s.preset, false
}

// rivals has the fields that exclude each other. The one that a cluster states pushes the template's out.
var rivals = map[string]string{"replicas": "autoscaling", "autoscaling": "replicas"}

func (m merger) mergeObject(path fieldpath.Path, of *schema, s sides) (_ any, stated bool) {
	own, now := objectOf(s.own), objectOf(s.now)
	merged, statedNames := map[string]any{}, map[string]bool{}
	names := slices.Concat(slices.Collect(maps.Keys(own)), slices.Collect(maps.Keys(now)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		element := fieldpath.PathElement{FieldName: &name}
		part, partStated := m.merge(append(path.Copy(), element), propertyOf(of, name), s.each(func(side any) any { return objectOf(side)[name] }))
		if part == nil && slices.Contains(of.Required, name) {
			part = own[name]
		}
		if part != nil {
			merged[name], statedNames[name], stated = part, partStated, stated || partStated
		}
	}
	for name, rival := range rivals {
		if statedNames[name] && !statedNames[rival] && of.Properties[rival].Type != "" {
			delete(merged, rival)
		}
	}
	if stated = stated || s.own != nil && s.was == nil; !stated && s.now == nil {
		return s.preset, false
	}
	return merged, stated
}

// mergeList has the template's items first, and then the cluster's own.
func (m merger) mergeList(path fieldpath.Path, of *schema, s sides) (_ any, stated bool) {
	var merged []any
	own := slices.DeleteFunc(slices.Clone(itemsOf(s.own)), func(item any) bool { return itemLike(of, s.now, item) != nil })
	for _, item := range slices.Concat(itemsOf(s.now), own) {
		element := fieldpath.PathElement{Key: &value.FieldList{{Name: of.XListMapKeys[0], Value: value.NewValueInterface(keyOf(of, item))}}}
		part, partStated := m.merge(append(path.Copy(), element), of.Items.Schema, s.each(func(side any) any { return itemLike(of, side, item) }))
		if part != nil {
			merged, stated = append(merged, part), stated || partStated
		}
	}
	if merged == nil {
		return nil, false
	}
	return merged, stated
}
