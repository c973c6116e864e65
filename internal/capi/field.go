package capi

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// fate is what became of a field. Where two pools share a template, the greater one holds.
type fate int

const (
	unread fate = iota
	// opened is an object or a list that was looked into. Each field in it has its own fate.
	opened
	needless
	carried
	lost
)

// field is a value in a document, or the lack of one. To read it is to carry it
// over, and whatever is never read is reported, so nothing is dropped in silence.
type field struct {
	object *object
	path   string
	// value is one of JSON's, or nil for a field that is absent.
	value  any
	fields map[string]*field
	items  []*field
	fate   fate
	why    string
	// missed has the names of the fields that were looked for in it, and are not there.
	missed []string
	// target is set on a reference that leads to a patched copy, and not to the object that it names.
	target *object
}

func newField(o *object, path string, value any) *field {
	f := &field{object: o, path: path, value: value}
	switch value := value.(type) {
	case map[string]any:
		f.fields = map[string]*field{}
		for key, inner := range value {
			f.fields[key] = newField(o, f.pathOf(key), inner)
		}
	case []any:
		for i, inner := range value {
			f.items = append(f.items, newField(o, fmt.Sprintf("%s[%d]", path, i), inner))
		}
	}
	return f
}

func (f *field) pathOf(key string) string { return strings.TrimPrefix(f.path+"."+key, ".") }

// present is false for empty text too, which is what an empty variable leaves.
func (f *field) present() bool { return f.value != nil && f.value != "" }

func (f *field) settle(to fate, why string) {
	if to > f.fate {
		f.fate, f.why = to, why
	}
}

// needless marks the field, and all in it, as something that Slipway sees to by itself.
func (f *field) needless(why string) { f.settle(needless, why) }

// lose marks the field, and all in it, as not carried over.
func (f *field) lose(why string) { f.settle(lost, why) }

// failf stops the import.
func (f *field) failf(format string, args ...any) {
	f.object.problems = append(f.object.problems, f.object.document.Problemf(f.path, format, args...))
}

func (f *field) open(isWanted bool, wanted string) {
	if f.settle(opened, ""); f.present() && !isWanted {
		f.failf("it must be %s", wanted)
	}
}

func (f *field) key(name string) *field {
	f.open(f.fields != nil, "an object")
	if inner := f.fields[name]; inner != nil {
		return inner
	}
	f.missed = merge(f.missed, []string{name})
	return newField(f.object, f.pathOf(name), nil)
}

// at returns the first of some dotted paths that is present. API versions differ in where they keep a field.
func (f *field) at(paths ...string) (found *field) {
	for _, path := range slices.Backward(paths) {
		inner := f
		for name := range strings.SplitSeq(path, ".") {
			inner = inner.key(name)
		}
		if found == nil || inner.present() || !found.present() {
			found = inner
		}
	}
	return found
}

func (f *field) list() []*field {
	_, isList := f.value.([]any)
	f.open(isList, "a list")
	return slices.DeleteFunc(slices.Clone(f.items), func(item *field) bool { return !item.present() })
}

func (f *field) entries() iter.Seq2[string, *field] {
	f.open(f.fields != nil, "an object")
	return func(yield func(string, *field) bool) {
		for _, key := range slices.Sorted(maps.Keys(f.fields)) {
			if !yield(key, f.fields[key]) {
				return
			}
		}
	}
}

// children returns what is in the field, without opening it.
func (f *field) children() []*field {
	children := slices.Clone(f.items)
	for _, key := range slices.Sorted(maps.Keys(f.fields)) {
		children = append(children, f.fields[key])
	}
	return children
}

// peek returns a plain value as text, without carrying it over.
func (f *field) peek() string {
	switch f.value.(type) {
	case string, bool, int64, float64:
		return fmt.Sprint(f.value)
	}
	return ""
}

// is carries the field over if it has one of some values, which Slipway needs no setting for.
func (f *field) is(values ...string) bool {
	found := f.peek() != "" && slices.Contains(values, f.peek())
	if found {
		f.settle(carried, "")
	}
	return found
}

// usual marks the field as needless if it has one of some values.
func (f *field) usual(values ...string) {
	if slices.Contains(values, f.peek()) {
		f.needless("settings that ask for what Slipway does anyway")
	}
}

func (f *field) text() string {
	text, isText := f.value.(string)
	if f.settle(carried, ""); f.present() && !isText {
		f.failf("it must be text: put it in quotes")
	}
	return text
}

func texts[T ~string](f *field) (all []T) {
	for _, item := range f.list() {
		all = append(all, T(item.text()))
	}
	return all
}

func (f *field) flag() bool {
	if f.present() && !f.is("true", "false") {
		f.failf("it must be true or false")
	}
	return f.peek() == "true"
}

// optionalNumber takes text too, since that is what a variable gives.
func (f *field) optionalNumber() *int32 {
	if f.settle(carried, ""); !f.present() {
		return nil
	}
	number, err := strconv.ParseInt(f.peek(), 10, 32)
	if err != nil {
		f.failf("it must be a whole number")
	}
	return new(int32(number))
}

func (f *field) number() int32 { return orZero(f.optionalNumber()) }

// seconds reads v1beta2's NAMESeconds, or v1beta1's duration.
func (f *field) seconds() *int32 {
	if strings.HasSuffix(f.path, "Seconds") || !f.present() {
		return f.optionalNumber()
	}
	duration, err := time.ParseDuration(f.peek())
	if f.settle(carried, ""); err != nil || duration.Abs().Seconds() > math.MaxInt32 {
		f.failf("it must be a duration, such as 5m")
	}
	return new(int32(math.Ceil(duration.Seconds())))
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
