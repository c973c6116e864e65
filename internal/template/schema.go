package template

import (
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

// A spec is merged as JSON, by its schema, so that a new field needs no code here.
type schema = apiextensionsv1.JSONSchemaProps

var specSchema = sync.OnceValue(func() *schema {
	crd, err := definitions.CRD(kinds.Cluster)
	utilruntime.Must(err)
	return new(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
})

func fieldsOf[T any](spec *T) map[string]any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(spec) // A spec has only plain values.
	return fields
}

func isKeyedList(of *schema) bool { return len(of.XListMapKeys) == 1 }

func isObject(of *schema) bool { return of.Type == "object" && ptr.Deref(of.XMapType, "") != "atomic" }

func propertyOf(of *schema, name string) *schema {
	if of.AdditionalProperties != nil {
		return of.AdditionalProperties.Schema
	}
	return new(of.Properties[name])
}

func objectOf(value any) map[string]any {
	fields, _ := value.(map[string]any) // What is missing has no fields.
	return fields
}

func itemsOf(value any) []any {
	items, _ := value.([]any) // What is missing has no items.
	return items
}

func keyOf(list *schema, item any) any { return objectOf(item)[list.XListMapKeys[0]] }

// itemLike returns the item of a list that has another's key, or nil.
func itemLike(of *schema, list, other any) any {
	for _, item := range itemsOf(list) {
		if keyOf(of, item) == keyOf(of, other) {
			return item
		}
	}
	return nil
}
