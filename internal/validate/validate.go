// Package validate has the checks that a schema cannot make. The command line
// runs them before it applies a manifest, and the controllers before they act on one.
package validate

import (
	"fmt"

	"slipway.dev/slipway/api/v1alpha1"
)

// Severity says who stops at a finding.
type Severity int

const (
	// Mistake can never work as it was meant. The command line refuses it, and the controllers make nothing for it.
	Mistake Severity = iota
	// Warning may be right, and stops nobody.
	Warning
)

// Finding is something wrong with one field.
type Finding struct {
	Severity Severity
	// Field is a path, such as spec.workers[0].name.
	Field string
	// Message says what is wrong, and how to put it right.
	Message string
}

// Mistakef returns a Mistake.
func Mistakef(field, format string, args ...any) Finding {
	return Finding{Mistake, field, fmt.Sprintf(format, args...)}
}

// Object returns what can be found in an object alone. It must have passed its schema. The rules are for a Cluster.
func Object(obj v1alpha1.Object, rules Rules) []Finding {
	switch obj := obj.(type) {
	case *v1alpha1.Cluster:
		return checkCluster(obj, rules)
	case *v1alpha1.ClusterTemplate:
		return checkClusterTemplate(obj)
	case *v1alpha1.ClusterRollout:
		return checkClusterRollout(obj)
	case *v1alpha1.ControlPlane:
		return Settings(&obj.Spec.MachineSettings, "", "spec")
	case *v1alpha1.MachineDeployment:
		return checkTemplate(&obj.Spec.Template)
	case *v1alpha1.MachineSet:
		return checkTemplate(&obj.Spec.Template)
	case *v1alpha1.Machine:
		return Settings(&obj.Spec.MachineSettings, "", "spec")
	}
	return nil
}
