package main

import (
	"encoding/json"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
)

// mergeSchema is the part of OpenAPI 2 that tells Kustomize how to merge a list.
type mergeSchema struct {
	Type          string                  `json:"type"`
	Properties    map[string]*mergeSchema `json:"properties,omitempty"`
	Items         *mergeSchema            `json:"items,omitempty"`
	MergeKey      string                  `json:"x-kubernetes-patch-merge-key,omitempty"`
	PatchStrategy string                  `json:"x-kubernetes-patch-strategy,omitempty"`
	Kinds         []map[string]string     `json:"x-kubernetes-group-version-kind,omitempty"`
}

// kustomizeSchema has only the lists that the API merges by a key, and the way to each.
func kustomizeSchema(api *model) (string, error) {
	definitions := map[string]*mergeSchema{}
	for _, kind := range kinds.All {
		o := api.objects[slices.IndexFunc(api.objects, func(o *object) bool { return o.name == kind.Name })]
		if schema := keyedLists(o); len(schema.Properties) > 0 {
			schema.Kinds = []map[string]string{{"group": v1alpha1.GroupVersion.Group, "version": v1alpha1.GroupVersion.Version, "kind": kind.Name}}
			definitions["dev.slipway."+v1alpha1.GroupVersion.Version+"."+kind.Name] = schema
		}
	}
	text, err := json.MarshalIndent(map[string]map[string]*mergeSchema{"definitions": definitions}, "", " ")
	return string(text) + "\n", err
}

func keyedLists(o *object) *mergeSchema {
	schema := &mergeSchema{Type: "object", Properties: map[string]*mergeSchema{}}
	for _, f := range o.allFields() {
		if f.object == nil || o.isKind && f.name == "status" {
			continue
		}
		switch within := keyedLists(f.object); {
		case len(f.schema.XListMapKeys) == 1:
			schema.Properties[f.name] = &mergeSchema{Type: "array", Items: within, MergeKey: f.schema.XListMapKeys[0], PatchStrategy: "merge"}
		case f.schema.Items == nil && len(within.Properties) > 0:
			schema.Properties[f.name] = within
		}
	}
	return schema
}
