package capi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"

	"slipway.dev/slipway/internal/manifest"
)

// variables fills in a template. It does so after the parse, so that a value cannot reach beyond its own field.
type variables struct {
	Options
	// filled has the names that the environment gave, and assumed the NAME=VALUE of those that clusterctl has a default for.
	filled, assumed map[string]bool
	// missing has each name's first use.
	missing  map[string]string
	problems []error
}

func newVariables(options Options) *variables {
	return &variables{Options: options, filled: map[string]bool{}, assumed: map[string]bool{}, missing: map[string]string{}}
}

// Inside a variable, YAML's punctuation is swapped for noncharacters until the parse is done.
var (
	hide   = strings.NewReplacer("{", "\ufdd0", "}", "\ufdd1", "[", "\ufdd2", "]", "\ufdd3", ",", "\ufdd4", ":", "\ufdd5", "#", "\ufdd6", "?", "\ufdd7")
	reveal = strings.NewReplacer("\ufdd0", "{", "\ufdd1", "}", "\ufdd2", "[", "\ufdd3", "]", "\ufdd4", ",", "\ufdd5", ":", "\ufdd6", "#", "\ufdd7", "?")

	variableStart = regexp.MustCompile(`\$\{ *#?\w`)
)

// Text implements manifest.Filter.
func (v *variables) Text(text []byte) (hidden []byte) {
	for rest := string(text); ; {
		at := variableStart.FindStringIndex(rest)
		if at == nil {
			return append(hidden, rest...)
		}
		end := at[1] + closingBrace(rest[at[1]:]) + 1
		hidden, rest = append(hidden, rest[:at[0]]+hide.Replace(rest[at[0]:end])...), rest[end:]
	}
}

// Object implements manifest.Filter.
func (v *variables) Object(file string, object *yaml.Node) {
	// What a server has stored is no template: a ${...} in it belongs to a script.
	stored := child(child(object, "metadata"), "uid") != nil
	v.fill(file, object, stored || v.LookupEnv == nil)
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping != nil && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

func (v *variables) fill(file string, node *yaml.Node, literal bool) {
	for _, inner := range node.Content {
		bare := inner.Kind == yaml.ScalarNode && inner.Style == 0 && strings.Contains(inner.Value, "$")
		v.fill(file, inner, literal)
		if inFlowList := node.Kind == yaml.SequenceNode && node.Style&yaml.FlowStyle != 0; inFlowList && bare && !literal && inner.Style == 0 && strings.Contains(inner.Value, ",") {
			v.problems = append(v.problems, manifest.Problem{File: file, Line: inner.Line,
				Message: `a variable's value has a comma, but stands for one item of a list: move the brackets into the value, or if it is one item write "${NAME}"`})
		}
	}
	if node.Value = reveal.Replace(node.Value); literal || node.Kind != yaml.ScalarNode || !strings.Contains(node.Value, "$") {
		return
	}
	complain := func(format string, args ...any) {
		v.problems = append(v.problems, manifest.Problem{File: file, Line: node.Line, Message: fmt.Sprintf(format, args...)})
	}
	isBlock, isBare := node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0, node.Style == 0 && strings.HasPrefix(node.Value, "${")
	var err error
	node.Value, err = expand(node.Value, func(name string, required bool) string {
		value, set := v.value(name)
		if !set && required {
			v.missing[name] = cmp.Or(v.missing[name], fmt.Sprintf("%s:%d", file, node.Line))
		}
		if !utf8.ValidString(value) || !isBlock && strings.ContainsFunc(value, unicode.IsControl) {
			complain("the value of %s has a line break, or another character that is not text: take it out", name)
		}
		return value
	})
	if err != nil {
		complain("%v", err)
	} else if isBare && !readBare(node) {
		complain(`a variable's value starts with a bracket or a quote, but is not YAML: mend it, or if it is text write "${NAME}"`)
	}
}

// readBare reads an unquoted variable's value as YAML if that is nothing, a list, an object or quoted.
// All else stays text until its field is known, so that a name such as 007 keeps its zeros.
func readBare(node *yaml.Node) (ok bool) {
	switch node.Value = strings.TrimSpace(node.Value); {
	case node.Value == "" || node.Value == "null":
		node.Tag = "!!null"
	case strings.ContainsAny(node.Value[:1], `[{"'`):
		var list yaml.Node // Inside a list, nothing can follow the value unnoticed.
		if yaml.Unmarshal([]byte("- "+node.Value), &list) != nil || len(list.Content[0].Content) != 1 {
			return false
		}
		value := list.Content[0].Content[0]
		moveTo(value, node.Line)
		*node = *value
	}
	return true
}

func moveTo(node *yaml.Node, line int) {
	node.Line = line
	for _, inner := range node.Content {
		moveTo(inner, line)
	}
}

func (v *variables) value(name string) (value string, set bool) {
	if name == "NAMESPACE" && v.Namespace != "" {
		return v.Namespace, true
	}
	if value, set = v.LookupEnv(name); set {
		v.filled[name] = true
	} else if value, set = clusterctlDefaults[name]; set {
		v.assumed[name+"="+value] = true
	}
	return value, set
}

var clusterctlDefaults = map[string]string{"CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "0", "NAMESPACE": "default"}

func (v *variables) err() error {
	if len(v.missing) == 0 {
		return errors.Join(v.problems...)
	}
	text := "these variables are not set:"
	for _, name := range slices.Sorted(maps.Keys(v.missing)) {
		text += fmt.Sprintf("\n  %s (%s)", name, v.missing[name])
	}
	return errors.Join(append(v.problems, fmt.Errorf("%s\nExport them. If the manifests are filled in already, use --no-variables", text))...)
}

func (v *variables) notes() (notes []string) {
	if len(v.filled) > 0 {
		notes = append(notes, "Filled in from the environment: "+strings.Join(slices.Sorted(maps.Keys(v.filled)), ", ")+".")
	}
	if len(v.assumed) > 0 {
		notes = append(notes, "Not set, so assumed: "+strings.Join(slices.Sorted(maps.Keys(v.assumed)), ", ")+".")
	}
	return notes
}

// closingBrace returns where the variable that text is inside of ends, or -1 if not on this line.
func closingBrace(text string) int {
	const longest, deepest = 1 << 16, 16
	for i, depth := 0, 0; i < min(len(text), longest) && text[i] != '\n' && depth < deepest; i++ {
		switch {
		case strings.HasPrefix(text[i:], "${"):
			depth++
		case text[i] == '}' && depth == 0:
			return i
		case text[i] == '}':
			depth--
		}
	}
	return -1
}
