package manifest

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/validate"
)

// Check returns all the problems that the document has by itself.
func (d *Document) Check(providers provider.Catalog) error {
	if err := d.checkForm(); err != nil {
		return err
	}
	return d.checkSense(providers)
}

func (d *Document) checkSense(providers provider.Catalog) error {
	obj, err := d.WithDefaults()
	if cluster, ok := obj.(*v1alpha1.Cluster); obj == nil || ok && cluster.Spec.Template != "" { // That makes sense only with its template.
		return err
	}
	_, err = d.judge(senseOf(obj, providers))
	return err
}

// WithDefaults returns the object as the API would store it, or nil if it is not of one of Slipway's kinds.
func (d *Document) WithDefaults() (v1alpha1.Object, error) {
	kind, own := kinds.Find(d.GetKind())
	if !own {
		return nil, nil
	}
	rules, err := rulesOf(kind)
	if err != nil {
		return nil, err
	}
	obj := kind.New()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(rules.withDefaults(d.Object), obj); err != nil {
		return nil, d.Problemf("", "%v", err)
	}
	return obj, nil
}

// senseOf finds what a schema cannot, and the controllers would wait on for ever.
func senseOf(obj v1alpha1.Object, providers provider.Catalog) []validate.Finding {
	findings := validate.Object(obj, providers.Of(obj).Rules)
	var err error
	switch obj := obj.(type) {
	case *v1alpha1.MachineDeployment:
		_, err = family.Selector(obj, &obj.Spec.MachineSetSpec)
	case *v1alpha1.MachineSet:
		_, err = family.Selector(obj, &obj.Spec)
	}
	if wait, refused := errors.AsType[*lifecycle.Wait](err); refused {
		path := "spec.template.metadata.labels"
		if wait.Reason == v1alpha1.InvalidSelectorReason {
			path = "spec.selector"
		}
		findings = append(findings, validate.Finding{Field: path, Message: wait.Message + ": " + wait.Fix})
	}
	return findings
}

// judge puts each finding at its line, and sets the warnings apart.
func (d *Document) judge(findings []validate.Finding) (warnings []string, _ error) {
	var problems []Problem
	for _, finding := range findings {
		if problem := d.Problemf(finding.Field, "%s", finding.Message); finding.Severity != validate.Warning {
			problems = append(problems, problem)
		} else if len(warnings) < shown {
			warnings = append(warnings, problem.Error())
		}
	}
	return warnings, join(problems)
}
