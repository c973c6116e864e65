package main

import (
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

// model is the CRDs' schemas, cut up by the Go types that they were made from, so that each is told once.
type model struct {
	objects []*object
	byType  map[reflect.Type]*object
}

type object struct {
	name        string
	description string
	isKind      bool
	fields      []field
	// inlined are the objects whose fields this one also has.
	inlined []*object
}

type field struct {
	name     string
	required bool
	schema   apiextensionsv1.JSONSchemaProps
	// object is what the field holds, or each of its items, if that has fields.
	object *object
}

func loadAPI() (*model, error) {
	m := &model{byType: map[reflect.Type]*object{}}
	for _, kind := range kinds.Served {
		crd, err := definitions.CRD(kind)
		if err != nil {
			return nil, err
		}
		schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		for _, common := range []string{"apiVersion", "kind", "metadata"} {
			delete(schema.Properties, common)
		}
		items, _ := reflect.TypeOf(kind.NewList()).Elem().FieldByName("Items")
		root := m.describe(items.Type.Elem(), schema)
		root.isKind, root.description = true, schema.Description
	}
	return m, nil
}

// describe returns nil for a value with no fields.
func (m *model) describe(goType reflect.Type, schema *apiextensionsv1.JSONSchemaProps) *object {
	switch {
	case goType.Kind() == reflect.Pointer:
		return m.describe(goType.Elem(), schema)
	case schema.Items != nil:
		return m.describe(goType.Elem(), schema.Items.Schema)
	case len(schema.Properties) == 0:
		return nil
	case m.byType[goType] != nil:
		return m.byType[goType]
	}
	described := &object{name: goType.Name()}
	m.objects, m.byType[goType] = append(m.objects, described), described
	for goField := range goType.Fields() {
		name, _, _ := strings.Cut(goField.Tag.Get("json"), ",")
		if property, known := schema.Properties[name]; known {
			described.fields = append(described.fields, field{name, slices.Contains(schema.Required, name), property, m.describe(goField.Type, &property)})
		} else if name == "" && goField.Name != "TypeMeta" {
			described.inlined = append(described.inlined, m.describe(goField.Type, schema))
		}
	}
	return described
}

func (o *object) allFields() []field {
	all := slices.Clone(o.fields)
	for _, inlined := range o.inlined {
		all = append(all, inlined.allFields()...)
	}
	return all
}

// text returns the field's description on one line.
func (f field) text() string { return strings.Join(strings.Fields(f.schema.Description), " ") }
