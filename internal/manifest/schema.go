package manifest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

// rules are a kind's schema, ready to check with.
type rules struct {
	structural *structuralschema.Structural
	schema     *spec.Schema
	cel        *cel.Validator
}

// compiled holds the rules by kind, since compiling them takes a while.
var compiled = map[string]*rules{}

func rulesOf(kind kinds.Kind) (*rules, error) {
	if known := compiled[kind.Name]; known != nil {
		return known, nil
	}
	crd, err := definitions.CRD(kind)
	if err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	structural, structuralErr := structuralschema.NewStructural(&props)
	_, schema, err := validation.NewSchemaValidator(&props)
	if err = cmp.Or(structuralErr, err); err != nil {
		return nil, err
	}
	compiled[kind.Name] = &rules{structural, schema, cel.NewValidator(structural, true, celconfig.PerCallLimit)}
	return compiled[kind.Name], nil
}

// withDefaults returns a copy of an object, as the API would fill it in.
func (r *rules) withDefaults(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	defaulting.Default(object, r.structural)
	return object
}

// check returns the first few errors of an object that has some number of values.
func (r *rules) check(object map[string]any, values int) field.ErrorList {
	const few = 500
	if object = r.withDefaults(object); values > few {
		new(thinner).thin(object, r.schema)
	}
	errs := append(validation.ValidateCustomResource(nil, object, validation.NewSchemaValidatorFromOpenAPI(r.schema)), listtype.ValidateListSetsAndMaps(nil, r.structural, object)...)
	// The rules count on required fields being there, and on lists being short.
	if slices.ContainsFunc(errs, func(e *field.Error) bool {
		return e.Type == field.ErrorTypeRequired || e.Type == field.ErrorTypeTooMany
	}) {
		return errs
	}
	broken, _ := r.cel.Validate(context.Background(), nil, r.structural, object, nil, celconfig.RuntimeCELCostBudget)
	return append(broken, errs...)
}

// thinner cuts lists and maps short once it has seen more bad items than are shown.
// Kubernetes' validator compares each error with all those before it, so it must not find many.
type thinner struct{ bad int }

// thin leaves a sound value as it is, and an unsound one unsound.
func (t *thinner) thin(value any, schema *spec.Schema) any {
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && schema.Items != nil; i++ {
			if value[i] = t.thin(value[i], schema.Items.Schema); t.enough(value[i], schema.Items.Schema) {
				return value[:i+1]
			}
		}
	case map[string]any:
		cut := false
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if property, named := schema.Properties[key]; named {
				value[key] = t.thin(value[key], &property)
			} else if cut {
				delete(value, key)
			} else if each := schema.AdditionalProperties; each != nil && each.Schema != nil {
				value[key] = t.thin(value[key], each.Schema)
				cut = t.enough(value[key], each.Schema)
			}
		}
	}
	return value
}

// enough counts an item if it is bad, and reports whether it is one too many.
func (t *thinner) enough(item any, schema *spec.Schema) bool {
	if validation.NewSchemaValidatorFromOpenAPI(schema).Validate(item).IsValid() {
		return false
	}
	t.bad++
	return t.bad > shown
}
