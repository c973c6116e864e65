package capi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/yamljson"
)

// render returns the outputs as YAML, once apply's checks have passed that very text.
func (c *conversion) render() (string, error) {
	var manifests []string
	var problems []error
	for _, out := range c.outputs {
		text, err := marshal(out)
		if err != nil {
			return "", fmt.Errorf("%s: %s: %w", out.source.place(), out.source, err)
		}
		documents, err := manifest.Parse("the result", []byte(text))
		if err != nil {
			return "", err
		}
		manifests, problems = append(manifests, text), append(problems, c.trace(documents[0].Check(c.Providers), newObject(documents[0]), out.source))
	}
	return strings.Join(manifests, "---\n"), errors.Join(problems...)
}

// marshal keeps the fields in the order of their types, where a pool starts with its name.
func marshal(out output) (string, error) {
	text, err := json.Marshal(out.Object)
	if err != nil {
		return "", err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(yamljson.Escape(text), &document); err != nil {
		return "", err
	}
	top := document.Content[0]
	top.Content = slices.Concat(top.Content[2:4], top.Content[:2], top.Content[4:]) // apiVersion before kind.
	var written strings.Builder
	encoder := yaml.NewEncoder(&written)
	encoder.SetIndent(2)
	err = errors.Join(restyle(top), encoder.Encode(top), encoder.Close())
	return written.String(), err
}

// restyle takes off JSON's brackets, and the quotes that YAML does not need.
func restyle(node *yaml.Node) (err error) {
	if node.Tag == "!!str" {
		return node.Encode(node.Value)
	}
	node.Style = 0
	for _, inner := range node.Content {
		err = errors.Join(err, restyle(inner))
	}
	return err
}

// trace moves the problems of a result to where the input has their values, or else to its source.
func (c *conversion) trace(err error, result, source *object) error {
	if joined, several := err.(interface{ Unwrap() []error }); several {
		var traced []error
		for _, each := range joined.Unwrap() {
			traced = append(traced, c.trace(each, result, source))
		}
		return errors.Join(traced...)
	}
	problem, ok := errors.AsType[manifest.Problem](err)
	if !ok {
		return err
	}
	origin := source.field
	for _, refused := range result.search(func(f *field) bool { return f.path == problem.Field && f.peek() != "" }) {
		var alike []*field
		for _, o := range c.objects {
			alike = append(alike, o.search(func(f *field) bool { return f.fate == carried && f.peek() == refused.peek() })...)
		}
		name := refused.path[strings.LastIndex(refused.path, "."):]
		if i := slices.IndexFunc(alike, func(f *field) bool { return strings.HasSuffix(f.path, name) }); i >= 0 {
			origin = alike[i]
		} else if len(alike) == 1 {
			origin = alike[0]
		}
	}
	return origin.object.document.Problemf(origin.path, "Slipway refuses this as %s of %s: %s", problem.Field, result, problem.Message)
}

func (f *field) search(wanted func(*field) bool) (found []*field) {
	if wanted(f) {
		found = append(found, f)
	}
	for _, inner := range f.children() {
		found = append(found, inner.search(wanted)...)
	}
	return found
}
