// Transitions adapts the generated CRDs' transition rules, which compare a field with its old value, to templates.
//
// A template has none: its clusters refuse what they cannot become. A Cluster's must let the controllers fill in
// what a template gives before anything is built. Only a rule at the root can see that, so they are moved there.
package main

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

const unbuilt = "has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger) && has(oldSelf.status.ledger.provider))"

var variable = regexp.MustCompile(`\b(self|oldSelf)\b`)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("the form is: transitions FOLDER")
	}
	for name, adapt := range map[string]func(*schema){"clusters": hoist, "clustertemplates": func(root *schema) { take(root, "") }} {
		if err := rewrite(filepath.Join(os.Args[1], "slipway.dev_"+name+".yaml"), adapt); err != nil {
			log.Fatal(err)
		}
	}
}

func rewrite(path string, adapt func(*schema)) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	adapt(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	if text, err = yaml.Marshal(crd); err != nil {
		return err
	}
	declared, _, _ := strings.Cut(string(text), "\nstatus:\n")
	return os.WriteFile(path, []byte(declared+"\n"), 0o644) //nolint:gosec // It is source code.
}

// placed is a rule, and the path of the field that it was on.
type placed struct {
	apiextensionsv1.ValidationRule
	path string
}

// take removes the transition rules of all that is below a schema, but for the items of lists.
func take(of *schema, path string) (taken []placed) {
	for _, name := range slices.Sorted(maps.Keys(of.Properties)) {
		property := of.Properties[name]
		property.XValidations = slices.DeleteFunc(property.XValidations, func(rule apiextensionsv1.ValidationRule) bool {
			isTransition := strings.Contains(rule.Rule, "oldSelf")
			if isTransition {
				taken = append(taken, placed{rule, path + "." + name})
			}
			return isTransition
		})
		taken = append(taken, take(&property, path+"."+name)...)
		of.Properties[name] = property
	}
	return taken
}

func hoist(root *schema) {
	for _, rule := range take(root, "") {
		// As in its old place, it holds only where both objects have the field.
		var present []string
		for path := rule.path; path != ".spec"; path = path[:strings.LastIndex(path, ".")] {
			present = slices.Insert(present, 0, "has(self"+path+")", "has(oldSelf"+path+")")
		}
		rule.Rule = fmt.Sprintf("%s || !(%s) || (%s)", unbuilt, cmp.Or(strings.Join(present, " && "), "true"), variable.ReplaceAllString(rule.Rule, "${1}"+rule.path))
		rule.FieldPath = rule.path + rule.FieldPath
		root.XValidations = append(root.XValidations, rule.ValidationRule)
	}
}
