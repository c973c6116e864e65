package apiserver

import (
	"reflect"
	"strings"

	generated "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// openAPIDefinitions adds the core kinds to the OpenAPI definitions, which kubectl
// and server-side apply need. The generated ones are in k8s.io/kubernetes, so
// these are read off the Go types and their Swagger docs.
func openAPIDefinitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	d := describer{ref: ref, known: generated.GetOpenAPIDefinitions(ref)}
	for _, kind := range coreKinds {
		d.define(reflect.TypeOf(kind.list).Elem())
	}
	return d.known
}

type describer struct {
	ref   common.ReferenceCallback
	known map[string]common.OpenAPIDefinition
}

// define adds a struct's definition if it is missing, and returns its name.
func (d describer) define(t reflect.Type) string {
	name := util.GetCanonicalTypeName(reflect.New(t).Interface())
	if _, done := d.known[name]; !done {
		definition := common.OpenAPIDefinition{Schema: spec.Schema{SchemaProps: spec.SchemaProps{
			Type: []string{"object"}, Description: docsOf(t)[""], Properties: map[string]spec.Schema{},
		}}}
		d.addFields(&definition, t)
		d.known[name] = definition
	}
	return name
}

func (d describer) addFields(definition *common.OpenAPIDefinition, t reflect.Type) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			d.addFields(definition, field.Type)
			continue
		}
		schema := d.schemaOf(definition, field.Type)
		schema.Description = docsOf(t)[name]
		definition.Schema.Properties[name] = *schema
	}
}

func (d describer) schemaOf(user *common.OpenAPIDefinition, t reflect.Type) *spec.Schema {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return d.schemaOf(user, t.Elem())
	case kind == reflect.Struct:
		name := d.define(t)
		user.Dependencies = append(user.Dependencies, name)
		return &spec.Schema{SchemaProps: spec.SchemaProps{Ref: d.ref(name)}}
	case t == reflect.TypeFor[[]byte]():
		return spec.StrFmtProperty("byte")
	case kind == reflect.Slice:
		return spec.ArrayProperty(d.schemaOf(user, t.Elem()))
	case kind == reflect.Map:
		return spec.MapProperty(d.schemaOf(user, t.Elem()))
	case kind == reflect.Bool:
		return spec.BooleanProperty()
	case kind == reflect.String:
		return spec.StringProperty()
	}
	return spec.Int64Property()
}

func docsOf(t reflect.Type) map[string]string {
	if documented, ok := reflect.Zero(t).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
		return documented.SwaggerDoc()
	}
	return nil
}
