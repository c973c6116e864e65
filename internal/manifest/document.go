package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Document is one object as its file has it. It is not typed, since an apply must send only the fields that were written.
type Document struct {
	*unstructured.Unstructured
	File string
	// lines is keyed by a field's path, such as spec.workers[0].name.
	lines map[string]int
	// oddSpaces has advice for some lines of the file.
	oddSpaces map[int]string
	// notes are warnings about the reading as a whole, which its first document carries.
	notes []string
}

// Problem is a mistake in a document.
type Problem struct {
	File           string
	Line           int
	Field, Message string
}

func (p Problem) Error() string {
	if p.Field == "" {
		return visible(fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message))
	}
	return visible(fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Field, p.Message))
}

// Problemf returns a problem at a field's line, or if it is missing at that of the nearest field around it.
func (d *Document) Problemf(field, format string, args ...any) Problem {
	around := field
	for d.lines[around] == 0 && around != "" {
		around = around[:max(0, strings.LastIndexAny(around, ".["))]
	}
	problem := Problem{File: d.File, Line: d.lines[around], Field: field, Message: fmt.Sprintf(format, args...)}
	// An odd space spoils its own line's field, or leaves the one above without its content.
	if advice := cmp.Or(d.oddSpaces[problem.Line], d.oddSpaces[problem.Line+1]); advice != "" {
		problem.Message += " (" + advice + ")"
	}
	return problem
}

// IsClusterAPI reports whether the document is of Cluster API, or of one of its providers.
func (d *Document) IsClusterAPI() bool {
	return strings.HasSuffix("."+d.GroupVersionKind().Group, ".cluster.x-k8s.io")
}

// aliasAllowance is how many bytes aliases may add to a file.
const aliasAllowance = 1 << 20

// source is a file that is being read.
type source struct {
	file      string
	filter    Filter
	oddSpaces map[int]string
	// budget is how much more it may expand to.
	budget int
}

func (s *source) documentsIn(node *yaml.Node) (documents []*Document, _ error) {
	items := node.Content
	if node.Kind == yaml.MappingNode {
		items = nil
		if kind := valueOf(node, "kind"); kind == nil || !strings.HasSuffix(kind.Value, "List") {
			s.filter.Object(s.file, node)
			c := converter{Document: &Document{File: s.file, lines: map[string]int{"": node.Line}, oddSpaces: s.oddSpaces}, budget: &s.budget}
			object, err := c.mapping(node, "")
			c.Unstructured = &unstructured.Unstructured{Object: object}
			if len(object) == 0 {
				return nil, err
			}
			return []*Document{c.Document}, err
		} else if listed := valueOf(node, "items"); listed != nil {
			items = listed.Content
		}
	} else if node.Kind != yaml.SequenceNode && node.Tag != "!!null" {
		return nil, Problem{File: s.file, Line: node.Line, Message: "this is not an object: " + cmp.Or(s.oddSpaces[node.Line], "start it with apiVersion and kind")}
	}
	for _, item := range items {
		found, err := s.documentsIn(item)
		if documents = append(documents, found...); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// converter turns YAML into JSON's values, and notes the line of each.
type converter struct {
	*Document
	// budget is how much more the file may expand to.
	budget *int
}

const maxPath = 2000

func (c converter) value(node *yaml.Node, path string) (any, error) {
	cost := len(node.Value) + 1
	if node.Kind == yaml.AliasNode {
		cost += 16
	}
	if *c.budget -= cost; *c.budget < 0 || len(path) > maxPath {
		return nil, Problem{File: c.File, Line: node.Line, Message: "its aliases or its nesting expand too far: write the values out"}
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias, path)
	case yaml.MappingNode:
		return c.mapping(node, path)
	case yaml.SequenceNode:
		return c.sequence(node, path)
	default:
		return c.scalar(node, path)
	}
}

func (c converter) sequence(node *yaml.Node, path string) ([]any, error) {
	list := make([]any, len(node.Content))
	for i, item := range node.Content {
		at := fmt.Sprintf("%s[%d]", path, i)
		c.lines[at], *c.budget = item.Line, *c.budget-1
		var err error
		if list[i], err = c.value(item, at); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (c converter) mapping(node *yaml.Node, path string) (map[string]any, error) {
	object, merged, written := map[string]any{}, map[string]any{}, map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if key.Tag == "!!merge" {
			if err := c.merge(merged, pair[1], path); err != nil {
				return nil, err
			}
			continue
		}
		at := child(path, key.Value)
		if c.lines[at], *c.budget = key.Line, *c.budget-len(key.Value); written[key.Value] != 0 {
			return nil, c.Problemf(at, "it is already set on line %d: remove one, or put --- between two objects", written[key.Value])
		}
		value, err := c.value(pair[1], at)
		if written[key.Value] = key.Line; err != nil {
			return nil, err
		}
		if value != nil { // As in Kubernetes, null is as good as left out.
			object[key.Value] = value
		}
	}
	maps.Copy(merged, object)
	return merged, nil
}

func (c converter) merge(into map[string]any, node *yaml.Node, path string) error {
	sources := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		sources = node.Content
	}
	for _, source := range slices.Backward(sources) {
		value, err := c.value(source, child(path, "<<"))
		fields, isObject := value.(map[string]any)
		if err == nil && !isObject {
			err = c.Problemf(path, "<< needs an object to merge")
		}
		if maps.Copy(into, fields); err != nil {
			return err
		}
	}
	return nil
}

func (c converter) scalar(node *yaml.Node, path string) (value any, err error) {
	switch node.Tag {
	case "!!null":
	case "!!bool":
		value, err = decode[bool](node)
	case "!!int":
		value, err = decode[int64](node)
	case "!!float":
		value, err = decode[float64](node)
	default:
		value = node.Value
	}
	if err != nil {
		return nil, c.Problemf(path, "this value cannot be read: if it is text, put it in quotes")
	}
	return value, nil
}

func decode[T any](node *yaml.Node) (value T, _ error) {
	err := node.Decode(&value)
	return value, err
}

func child(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

// shown is how many of a document's problems are told.
const shown = 20

// join returns the first problems in the order of their lines.
func join(problems []Problem) error {
	slices.SortStableFunc(problems, func(a, b Problem) int { return a.Line - b.Line })
	var errs []error
	for _, problem := range slices.Compact(problems[:min(len(problems), shown)]) {
		errs = append(errs, problem)
	}
	return errors.Join(errs...)
}
