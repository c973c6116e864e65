package forecast

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// state is the objects as they are.
type state struct {
	now map[Ref]v1alpha1.Object
	// roots belong to nothing.
	roots []v1alpha1.Object
	// children are each under its controller, or else its cluster.
	children map[Ref][]v1alpha1.Object
}

func newState(objects []v1alpha1.Object) state {
	s := state{now: map[Ref]v1alpha1.Object{}, children: map[Ref][]v1alpha1.Object{}}
	for _, obj := range objects {
		parent := refNear(obj, "Cluster", v1alpha1.ClusterOf(obj))
		if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && s.now[refNear(obj, owner.Kind, owner.Name)] != nil {
			parent = refNear(obj, owner.Kind, owner.Name)
		}
		if s.now[parent] == nil {
			s.roots = append(s.roots, obj)
		} else {
			s.children[parent] = append(s.children[parent], obj)
		}
		s.now[refOf(obj)] = obj
	}
	return s
}

// living returns the machines of an object, or the machine that it is, but for those that are being deleted.
func (s state) living(ref Ref) (machines []*v1alpha1.Machine) {
	if machine, isMachine := s.now[ref].(*v1alpha1.Machine); isMachine && machine.DeletionTimestamp == nil {
		return append(machines, machine)
	}
	for _, child := range s.children[ref] {
		machines = append(machines, s.living(refOf(child))...)
	}
	return machines
}

func (s state) livingNames(ref Ref) (names []string) {
	for _, machine := range s.living(ref) {
		names = append(names, machine.Name)
	}
	return names
}

func (s state) deploymentsOf(cluster *v1alpha1.Cluster) (deployments []*v1alpha1.MachineDeployment) {
	for _, child := range s.children[refOf(cluster)] {
		if deployment, ok := child.(*v1alpha1.MachineDeployment); ok {
			deployments = append(deployments, deployment)
		}
	}
	return deployments
}
