package template

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
)

// Extract returns what some specs have in common, and of each what differs. The template's name is for those to name.
func Extract(name string, specs []v1alpha1.ClusterSpec) (shared v1alpha1.SharedSettings, rests []v1alpha1.ClusterSpec, _ error) {
	var all []any
	for _, spec := range specs {
		all = append(all, fieldsOf(&spec))
	}
	common, _ := commonTo(specSchema(), all, false).(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(common, &shared); err != nil {
		return shared, nil, err
	}
	shared.Version = specs[0].Version
	for _, fields := range all {
		rest := v1alpha1.ClusterSpec{}
		own, _ := without(specSchema(), fields, fieldsOf(&shared)).(map[string]any)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(own, &rest); err != nil {
			return shared, nil, err
		}
		rest.Template = name
		rests = append(rests, rest)
	}
	return shared, rests, nil
}

// commonTo returns nil if some values have nothing in common. A field that is required has the first's value.
func commonTo(of *schema, values []any, required bool) any {
	each := func(part func(any) any) (parts []any) {
		for _, value := range values {
			parts = append(parts, part(value))
		}
		return parts
	}
	switch {
	case slices.ContainsFunc(values, func(value any) bool { return value == nil }):
		return nil
	case isKeyedList(of):
		var common []any
		for _, item := range itemsOf(values[0]) {
			if part := commonTo(of.Items.Schema, each(func(list any) any { return itemLike(of, list, item) }), false); part != nil {
				common = append(common, part)
			}
		}
		return common
	case isObject(of):
		common := map[string]any{}
		for name := range objectOf(values[0]) {
			if part := commonTo(propertyOf(of, name), each(func(value any) any { return objectOf(value)[name] }), slices.Contains(of.Required, name)); part != nil {
				common[name] = part
			}
		}
		return common
	case required || !slices.ContainsFunc(values, func(value any) bool { return !reflect.DeepEqual(value, values[0]) }):
		return values[0]
	}
	return nil
}

// without returns the parts of a value that differ from the template's, and what the schema requires beside them.
func without(of *schema, value, inherited any) any {
	switch {
	case reflect.DeepEqual(value, inherited):
		return nil
	case inherited == nil:
	case isKeyedList(of):
		var rest []any
		for _, item := range itemsOf(value) {
			if part := without(of.Items.Schema, item, itemLike(of, inherited, item)); part != nil {
				rest = append(rest, part)
			}
		}
		return rest
	case isObject(of):
		rest := map[string]any{}
		for name, whole := range objectOf(value) {
			if part := without(propertyOf(of, name), whole, objectOf(inherited)[name]); part != nil {
				rest[name] = part
			} else if slices.Contains(of.Required, name) {
				rest[name] = whole
			}
		}
		return rest
	}
	return value
}
