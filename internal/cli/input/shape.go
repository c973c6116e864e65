package input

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

// checkShape finds the fields that a Go type lacks, and the values of the wrong
// type. It never repeats a value, which could be a secret.
func (d *Document) checkShape(value any, t reflect.Type, path string) (problems []Problem) {
	expect := func(ok bool, wanted string) []Problem {
		if ok {
			return problems
		}
		return []Problem{d.Problemf(path, "it must be %s", wanted)}
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if own, ok := reflect.New(t).Interface().(json.Unmarshaler); ok {
		text, err := json.Marshal(value)
		return expect(err == nil && own.UnmarshalJSON(text) == nil, describeOwn(t))
	}
	text, isText := value.(string)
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
			problems = append(problems, d.checkShape(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i))...)
		}
		return expect(ok, "a list: start each item with a dash")
	case kind == reflect.Map || kind == reflect.Struct:
		object, ok := value.(map[string]any)
		problems = d.checkFields(object, t, path)
		return expect(ok, "an object, with fields of the form name: value")
	}
	number, ok := value.(int64)
	return expect(ok && !t.OverflowInt(number), "a whole number of a sensible size, with no quotes")
}

func describeOwn(t reflect.Type) string {
	if strings.HasSuffix(t.Name(), "Time") {
		return "a time, such as 2030-01-31T12:00:00.000000Z"
	}
	return "a whole number or text"
}

func (d *Document) checkFields(object map[string]any, t reflect.Type, path string) (problems []Problem) {
	known := fieldsOf(t)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		switch at := child(path, name); {
		case t.Kind() == reflect.Map:
			problems = append(problems, d.checkShape(object[name], t.Elem(), at)...)
		case name == "clusterName" && known[name] == nil:
			problems = append(problems, d.Problemf(at, "there is no such field: name the cluster with the label %s", v1alpha1.ClusterNameLabel))
		case known[name] == nil:
			problems = append(problems, d.Problemf(at, "there is no such field: %s", Suggest(name, slices.Sorted(maps.Keys(known)))))
		default:
			problems = append(problems, d.checkShape(object[name], known[name], at)...)
		}
	}
	return problems
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t.Kind() != reflect.Struct {
		return fields
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" {
			maps.Copy(fields, fieldsOf(field.Type))
		} else {
			fields[name] = field.Type
		}
	}
	return fields
}

// Suggest names the choice that a word is a slip for, or else all of them.
func Suggest(word string, choices []string) string {
	if len(choices) == 0 {
		return "this object has none, so write {}"
	}
	word = strings.ToLower(word[:min(len(word), 100)])
	away := func(choice string) int { return distance(word, strings.ToLower(choice)) }
	if nearest := slices.MinFunc(choices, func(a, b string) int { return away(a) - away(b) }); away(nearest) <= min(2, len(word)/2) {
		return fmt.Sprintf("did you mean %s?", nearest)
	}
	return "choose from " + strings.Join(choices, ", ")
}

// distance counts the letters to add, drop or change to turn one word into another.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
