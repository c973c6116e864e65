package validate

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

// Shape finds the fields of a manifest that its Go type lacks, and the values of
// the wrong type. It never repeats a value, which could be a secret.
func Shape(manifest map[string]any, t reflect.Type) []Finding {
	return shape{unknown: func(path, name string, known []string) Finding {
		if name == "clusterName" {
			return Mistakef(path, "there is no such field: name the cluster with the label %s", v1alpha1.ClusterNameLabel)
		}
		return Mistakef(path, "there is no such field: %s", Suggest(name, known))
	}}.check(manifest, t, "")
}

// shape compares JSON's values with a Go type.
type shape struct {
	// unknown judges a field that is not among the known ones.
	unknown func(path, name string, known []string) Finding
}

func (s shape) check(value any, t reflect.Type, path string) (findings []Finding) {
	expect := func(ok bool, wanted string) []Finding {
		if ok {
			return findings
		}
		return []Finding{Mistakef(path, "it must be %s", wanted)}
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	empty := reflect.New(t)
	if own, ok := empty.Interface().(json.Unmarshaler); ok {
		text, err := json.Marshal(value)
		return expect(err == nil && own.UnmarshalJSON(text) == nil, describeOwn(t))
	}
	text, isText := value.(string)
	whole, isWhole := value.(int64)
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[[]byte]():
		_, err := base64.StdEncoding.DecodeString(text)
		return expect(isText && err == nil, "base64; plain text goes in stringData")
	case kind == reflect.String:
		return expect(isText, "text: put it in quotes")
	case kind == reflect.Bool:
		_, ok := value.(bool)
		return expect(ok, "true or false, with no quotes")
	case kind == reflect.Slice:
		items, ok := value.([]any)
		for i, item := range items {
			findings = append(findings, s.check(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i))...)
		}
		return expect(ok, "a list: start each item with a dash")
	case kind == reflect.Map || kind == reflect.Struct:
		object, ok := value.(map[string]any)
		findings = s.checkFields(object, t, path)
		return expect(ok, "an object, with fields of the form name: value")
	case empty.Elem().CanFloat():
		_, ok := value.(float64)
		return expect(ok || isWhole, "a number, with no quotes")
	case empty.Elem().CanUint():
		return expect(isWhole && whole >= 0 && !t.OverflowUint(uint64(whole)), "a whole number from 0, with no quotes")
	}
	return expect(isWhole && !t.OverflowInt(whole), "a whole number of a sensible size, with no quotes")
}

// describeOwn says what a type that reads itself expects.
func describeOwn(t reflect.Type) string {
	switch name := t.Name(); {
	case strings.HasSuffix(name, "Time"):
		return "a time, such as 2030-01-31T12:00:00.000000Z"
	case strings.HasSuffix(name, "Duration"):
		return "a length of time, such as 30s or 2m"
	case strings.HasPrefix(name, "Quantity"):
		return "a quantity, such as 500Mi"
	}
	return "a whole number or text"
}

func (s shape) checkFields(object map[string]any, t reflect.Type, path string) (findings []Finding) {
	known := fieldsOf(t)
	names := slices.Sorted(maps.Keys(known))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		switch at := strings.TrimPrefix(path+"."+name, "."); {
		case object[name] == nil: // As in Kubernetes, null is as good as left out.
		case t.Kind() == reflect.Map:
			findings = append(findings, s.check(object[name], t.Elem(), at)...)
		case known[name] == nil:
			findings = append(findings, s.unknown(at, name, names))
		default:
			findings = append(findings, s.check(object[name], known[name], at)...)
		}
	}
	return findings
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t.Kind() != reflect.Struct {
		return fields
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}
