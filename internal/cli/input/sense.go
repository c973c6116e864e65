package input

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// checkSense finds what a schema cannot, and the controllers would wait on for ever.
func (d *Document) checkSense(obj v1alpha1.Object) (problems []Problem) {
	switch obj := obj.(type) {
	case *v1alpha1.Cluster:
		provider := obj.Spec.Provider.Name()
		if controlPlane := obj.Spec.ControlPlane; controlPlane != nil {
			problems = d.checkSettings(&controlPlane.MachineSettings, provider, "spec.controlPlane")
		}
		for i := range obj.Spec.Workers {
			problems = append(problems, d.checkSettings(&obj.Spec.Workers[i].MachineSettings, provider, fmt.Sprintf("spec.workers[%d]", i))...)
		}
	case *v1alpha1.ControlPlane:
		problems = d.checkSettings(&obj.Spec.MachineSettings, "", "spec")
	case *v1alpha1.MachineDeployment:
		problems = d.checkPool(obj, &obj.Spec.MachineSetSpec)
	case *v1alpha1.MachineSet:
		problems = d.checkPool(obj, &obj.Spec)
	case *v1alpha1.Machine:
		problems = d.checkSettings(&obj.Spec.MachineSettings, "", "spec")
	}
	return problems
}

func (d *Document) checkPool(pool v1alpha1.Object, spec *v1alpha1.MachineSetSpec) []Problem {
	problems := d.checkSettings(&spec.Template.Spec.MachineSettings, "", "spec.template.spec")
	_, err := family.Selector(pool, spec)
	if wait, refused := errors.AsType[*lifecycle.Wait](err); refused {
		path := "spec.template.metadata.labels"
		if wait.Reason == "InvalidSelector" {
			path = "spec.selector"
		}
		problems = append(problems, d.Problemf(path, "%s: %s", wait.Message, wait.Fix))
	}
	return problems
}

// checkSettings takes the cluster's provider, if the document says what that is.
func (d *Document) checkSettings(settings *v1alpha1.MachineSettings, provider, path string) (problems []Problem) {
	if own := settings.Provider.Name(); own != "" && provider != "" && own != provider {
		problems = append(problems, d.Problemf(path+".provider", "the cluster runs on %s, so its machines cannot run on %s: remove this field", provider, own))
	}
	for _, key := range slices.Sorted(maps.Keys(settings.NodeLabels)) {
		if validation.IsQualifiedName(key) != nil {
			problems = append(problems, d.Problemf(path+".nodeLabels."+key, "this is no label key: write it like tier or example.com/tier"))
		}
	}
	return problems
}
