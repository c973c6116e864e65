package memapi

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

// defaulter gives a value the defaults of its schema.
type defaulter func(reflect.Value)

// defaulters are compiled from the CRDs that Slipway installs.
var defaulters = sync.OnceValue(func() map[string]defaulter {
	byKind := map[string]defaulter{}
	for _, kind := range kinds.All {
		crd, err := definitions.CRD(kind)
		utilruntime.Must(err)
		byKind[kind.Name] = compile(reflect.TypeOf(kind.New()), crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
	return byKind
})

func setDefaults(obj client.Object) {
	if apply := defaulters()[KindOf(obj)]; apply != nil {
		apply(reflect.ValueOf(obj))
	}
}

// compile returns nil for a schema with no defaults in it.
func compile(goType reflect.Type, schema *apiextensionsv1.JSONSchemaProps) defaulter {
	switch kind := goType.Kind(); {
	case kind == reflect.Struct:
		return compileStruct(goType, schema)
	case kind == reflect.Pointer:
		if apply := compile(goType.Elem(), schema); apply != nil {
			return func(pointer reflect.Value) {
				if !pointer.IsNil() {
					apply(pointer.Elem())
				}
			}
		}
	case kind == reflect.Slice && schema.Items != nil:
		if apply := compile(goType.Elem(), schema.Items.Schema); apply != nil {
			return func(slice reflect.Value) {
				for i := range slice.Len() {
					apply(slice.Index(i))
				}
			}
		}
	}
	return nil
}

func compileStruct(goType reflect.Type, schema *apiextensionsv1.JSONSchemaProps) defaulter {
	fields := map[int]defaulter{}
	for i := range goType.NumField() {
		var apply defaulter
		name, options, _ := strings.Cut(goType.Field(i).Tag.Get("json"), ",")
		if property, known := schema.Properties[name]; known {
			apply = compileField(goType.Field(i).Type, &property, strings.Contains(options, "omit"))
		} else if options == "inline" {
			apply = compile(goType.Field(i).Type, schema)
		}
		if apply != nil {
			fields[i] = apply
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return func(value reflect.Value) {
		for i, apply := range fields {
			apply(value.Field(i))
		}
	}
}

// compileField gives a field its default if a client would have left it out of the JSON.
func compileField(goType reflect.Type, schema *apiextensionsv1.JSONSchemaProps, omittable bool) defaulter {
	within := compile(goType, schema)
	if !omittable || within == nil && schema.Default == nil {
		return within
	}
	preset := reflect.New(goType).Elem()
	if schema.Default != nil {
		utilruntime.Must(json.Unmarshal(schema.Default.Raw, preset.Addr().Interface()))
		if within != nil {
			within(preset)
		}
	}
	return func(value reflect.Value) {
		if value.IsZero() {
			value.Set(preset)
		} else if within != nil {
			within(value)
		}
	}
}
