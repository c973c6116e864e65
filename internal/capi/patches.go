package capi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	jsonpatch "github.com/evanphx/json-patch/v5"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// holder is the part of a cluster that a template is used for.
type holder struct {
	// resources is its key in a selector's matchResources, and class a pool's class.
	resources, class string
	values           values
}

// cannotRun stops the import, unless a cluster without its patches is much the same.
func (from *class) cannotRun(f *field, why string) {
	if from.worksUnpatched {
		f.lose(why)
	} else {
		f.failf("%s", why)
	}
}

// readPatches keeps those that are written out in the class.
func (from *class) readPatches() {
	for _, patch := range from.spec.at("patches").list() {
		if patch.at("external").present() {
			from.cannotRun(patch, fmt.Sprintf("only a runtime extension can run this patch (%s): %s", patch.at("name").peek(), importMadeObjects))
		} else {
			patch.settle(carried, "")
			from.patches = append(from.patches, patch)
		}
	}
}

// patched returns a reference that leads to a copy of its template, with the patches for one holder.
// Each holder gets a copy of its own, since the variables differ.
func (c *conversion) patched(from *class, ref *field, use holder) *field {
	original := c.follow(ref, ref.at("kind").peek())
	if original == nil {
		return ref
	}
	before, _ := json.Marshal(original.value) // It was read from YAML.
	text := before
	for _, patch := range from.patches {
		changed, err := applyPatch(patch, original, text, use)
		if err != nil {
			from.cannotRun(patch, fmt.Sprintf("patch %s cannot be run on %s: %v", patch.at("name").peek(), original, err))
			continue
		}
		text = changed
	}
	var value any
	if bytes.Equal(text, before) || utiljson.Unmarshal(text, &value) != nil {
		return ref
	}
	copied := &object{document: original.document, kind: original.kind, name: original.name, original: original}
	copied.field = newField(copied, "", value)
	c.copies = append(c.copies, copied)
	c.notef("The patches of %s have been run. A field that one of them has set is listed at its template's line.", from.spec.object)
	own := overlay(ref)
	own.target = copied
	return own
}

func applyPatch(patch *field, to *object, text []byte, use holder) ([]byte, error) {
	definitions := slices.DeleteFunc(patch.at("definitions").list(), func(definition *field) bool { return !selects(definition.at("selector"), to, use) })
	if condition := patch.at("enabledIf").peek(); len(definitions) > 0 && condition != "" {
		if enabled, err := evaluate(condition, use.values); err != nil || string(enabled) != "true" {
			return text, err
		}
	}
	type operation struct {
		Op    string          `json:"op"`
		Path  string          `json:"path"`
		Value json.RawMessage `json:"value,omitempty"`
	}
	var operations []operation
	for _, definition := range definitions {
		for _, item := range definition.at("jsonPatches").list() {
			each := operation{Op: item.at("op").peek(), Path: item.at("path").peek()}
			if !strings.HasPrefix(each.Path, "/spec/") {
				return nil, fmt.Errorf("the path %q does not start with /spec/", each.Path)
			}
			var err error
			if each.Value, err = valueOf(item, use.values); err != nil {
				return nil, err
			}
			operations = append(operations, each)
		}
	}
	if operations == nil {
		return text, nil
	}
	written, _ := json.Marshal(operations) // Their values are JSON already.
	decoded, err := jsonpatch.DecodePatch(written)
	if err != nil {
		return nil, err
	}
	return decoded.Apply(text)
}

func selects(selector *field, template *object, use holder) bool {
	if selector.at("kind").peek() != template.kind || selector.at("apiVersion").peek() != template.document.GetAPIVersion() {
		return false
	}
	resources := selector.at("matchResources").key(use.resources)
	if use.class == "" {
		return resources.peek() == "true"
	}
	return slices.ContainsFunc(resources.at("names").list(), func(pattern *field) bool {
		matches, _ := path.Match(pattern.peek(), use.class) // A name has a * at one end, or none.
		return matches
	})
}

func valueOf(operation *field, all values) (json.RawMessage, error) {
	if source := operation.at("valueFrom.template").peek(); source != "" {
		return evaluate(source, all)
	}
	variable := operation.at("valueFrom.variable").peek()
	if variable == "" {
		return json.Marshal(operation.at("value").value)
	}
	value := lookUp(all, variable)
	if value == nil {
		return nil, fmt.Errorf("the variable %s has no value", variable)
	}
	return json.Marshal(value)
}

// evaluate fills in a Go template, with the functions that Cluster API offers, and reads the result as YAML.
func evaluate(source string, all values) (json.RawMessage, error) {
	parsed, err := template.New("patch").Funcs(sprig.HermeticTxtFuncMap()).Parse(source)
	if err != nil {
		return nil, err
	}
	// As there, every number is a float, which matters to a comparison. The copy also keeps a template's set to itself.
	var data values
	text, _ := json.Marshal(all) // They were read from YAML.
	var filled bytes.Buffer
	if err := json.Unmarshal(text, &data); err != nil {
		return nil, err
	}
	if err := parsed.Execute(&filled, data); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(filled.Bytes())
}
