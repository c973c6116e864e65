package provider

import (
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// The roles in a Placement.
const (
	WorkerRole       = "worker"
	ControlPlaneRole = "control-plane"
	// FirstRole is that of the control-plane host that runs kubeadm init.
	FirstRole = "first"
)

// Placement is where a machine belongs in its cluster. Its host carries that as a tag from its first instant,
// so that a plane which has lost the Machine can put it back. The text is opaque to a provider: at most 255
// letters, digits and characters of " =._-".
type Placement struct {
	Role string
	// Set is given only for a MachineSet that no MachineDeployment made.
	Pool, Deployment, Set string
	TemplateHash          string
	Version               v1alpha1.Version
	FailureDomain         string
}

// PlacementOf returns the placement that a machine's host is made with.
func PlacementOf(machine *v1alpha1.Machine) Placement {
	labels := machine.Labels
	placement := Placement{
		Role: WorkerRole, Pool: labels[v1alpha1.PoolLabel], Deployment: labels[v1alpha1.DeploymentNameLabel],
		TemplateHash: labels[v1alpha1.TemplateHashLabel], Version: machine.Spec.Version, FailureDomain: machine.Spec.FailureDomain,
	}
	switch owner := metav1.GetControllerOfNoCopy(machine); {
	case machine.IsControlPlane() && machine.Annotations[v1alpha1.InitAnnotation] != "":
		placement.Role = FirstRole
	case machine.IsControlPlane():
		placement.Role = ControlPlaneRole
	case owner != nil && owner.Kind == "MachineSet" && placement.Deployment == "":
		placement.Set = owner.Name
	}
	return placement
}

var plainWord = regexp.MustCompile(`^[-\w.]*$`)

// String leaves out what users have labelled or named in a way that no tag could hold.
func (p Placement) String() string {
	plain := func(text string, limit int) string {
		if len(text) > limit || !plainWord.MatchString(text) {
			return ""
		}
		return text
	}
	parent := []string{"deployment", plain(p.Deployment, 63)}
	if p.Deployment == "" {
		parent = []string{"set", plain(p.Set, 63)}
	}
	return joinFields(append([]string{
		"role", p.Role, "pool", plain(p.Pool, 16), "hash", plain(p.TemplateHash, 16), "version", string(p.Version), "zone", plain(p.FailureDomain, 63),
	}, parent...)...)
}

// ParsePlacement returns the zero Placement for "", which is what hosts have that were made before there was this tag.
func ParsePlacement(text string) Placement {
	f := splitFields(text)
	return Placement{f["role"], f["pool"], f["deployment"], f["set"], f["hash"], v1alpha1.Version(f["version"]), f["zone"]}
}
