// Package support makes what a plane knows fit to be shown to others.
package support

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/secrets"
)

const redacted = "[redacted]"

// Scrubber removes secrets from text: those that it has been shown, and what has the form of one. Its zero value is ready.
type Scrubber struct{ known map[string]bool }

const secretWord = `(?i:pass(?:word|wd|phrase)|secret|token|credential|(?:access|api|private|client)[-_]?key)` //nolint:gosec // It is a pattern.

var (
	// assignment is how files and commands hold secrets. Its second part is the value.
	assignment = regexp.MustCompile(`(` + secretWord + `[-\w]*\\?["']?[ \t]*[=:][ \t]*\\?["']?)([^\s"'\\,;]+)`)
	word       = regexp.MustCompile(`[-\w+/.~]{12,}=*`)
	forms      = []*regexp.Regexp{
		regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`),
		regexp.MustCompile(`eyJ[-\w]{8,}\.[-\w]{8,}\.[-\w]*`),
		regexp.MustCompile(`AGE-SECRET-KEY-[-0-9A-Z]+`),
		regexp.MustCompile(`(?i:bearer) [-\w+/.~]{12,}=*`),
	}
	login = regexp.MustCompile(`(://)[^/\s@]+@`)
)

func (s *Scrubber) add(value string) {
	const shortest = 6 // A shorter one would be found in every text.
	if value = strings.TrimSpace(value); len(value) < shortest {
		return
	}
	if s.known == nil {
		s.known = map[string]bool{}
	}
	quoted, _ := json.Marshal(value) // It is text.
	for _, form := range []string{value, string(quoted[1 : len(quoted)-1]), base64.StdEncoding.EncodeToString([]byte(value)), url.QueryEscape(value)} {
		s.known[form] = true
	}
}

// learn takes in a value, and the parts of it that could show on their own.
func (s *Scrubber) learn(value string) {
	s.add(value)
	for _, found := range assignment.FindAllStringSubmatch(value, -1) {
		s.add(found[2])
	}
	for _, found := range word.FindAllString(value, -1) {
		if strings.ContainsAny(found, "0123456789") && !strings.ContainsAny(found, "./") {
			s.add(found)
		}
	}
}

// LearnSecret takes in the values of a Secret.
func (s *Scrubber) LearnSecret(secret *corev1.Secret) {
	// A script or a kubeconfig of Slipway's names much that is no secret. What is one in it has a form.
	made := secret.Labels[v1alpha1.MadeForLabel] != ""
	for key, value := range secret.Data {
		if made && key == secrets.ValueKey {
			s.add(string(value))
		} else {
			s.learn(string(value))
		}
	}
}

var (
	// scripts are the fields whose text may show in a log too.
	scripts = []string{"content", "preKubeadmCommands", "postKubeadmCommands", "userData", "configuration"}
	// freeText has the fields whose text is the user's own, and may hold anything.
	freeText = append([]string{"kubeletConfiguration", "extraArgs", "kubeletExtraArgs", "annotations", "settings"}, scripts...)
)

// ownAnnotations are those that hold nothing of the user's.
var ownAnnotations = []string{
	v1alpha1.IDAnnotation, v1alpha1.HolderAnnotation, v1alpha1.MovingToAnnotation, v1alpha1.InitializedAnnotation, v1alpha1.InitAnnotation, v1alpha1.LeaveAnnotation,
	v1alpha1.RestoreAnnotation, v1alpha1.KeysAnnotation, v1alpha1.RevisionAnnotation, v1alpha1.ProtectAnnotation, v1alpha1.AbandonAnnotation, v1alpha1.SelfHostedAnnotation,
}

// Object returns an object as YAML, with its free text taken out and learnt.
func (s *Scrubber) Object(obj client.Object) (string, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return "", err
	}
	unstructured.RemoveNestedField(fields, "metadata", "managedFields")
	text, err := yaml.Marshal(s.blank(fields, "", false))
	return string(text), err
}

func (s *Scrubber) blank(value any, field string, free bool) any {
	switch value := value.(type) {
	case map[string]any:
		for key, part := range value {
			named := key == "name" && strings.HasSuffix(field, "xtraArgs") || slices.Contains(ownAnnotations, key)
			value[key] = s.blank(part, key, (free || slices.Contains(freeText, key)) && !named)
		}
	case []any:
		for i, item := range value {
			value[i] = s.blank(item, field, free)
		}
	case string:
		if !free || value == "" {
			return value
		}
		// An annotation or a flag is often a name that the rest has to keep.
		if slices.Contains(scripts, field) {
			s.learn(value)
		} else if field == "value" && word.FindString(value) == value {
			s.add(value)
		}
		return redacted
	}
	return value
}

// Replacer returns what scrubs a text of all that has been learnt so far.
func (s *Scrubber) Replacer() func(text string) string {
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(s.known), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, value, redacted)
	}
	known := strings.NewReplacer(pairs...)
	return func(text string) string {
		for _, form := range forms {
			text = form.ReplaceAllString(text, redacted)
		}
		return bootstrap.Redact(login.ReplaceAllString(known.Replace(text), "${1}"+redacted+"@"))
	}
}

// Log removes the values that a log itself marks as secret.
func Log(text string) string { return assignment.ReplaceAllString(text, "${1}"+redacted) }
