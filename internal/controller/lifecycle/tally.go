package lifecycle

import (
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// putOff returns how long the write of a parent's status can wait. Each child that comes or goes
// changes its counts and their wording, and once a second is enough to tell of that. All else is stored at once.
func (s *Scope[T]) putOff() time.Duration {
	stored, _ := s.saved.Load(s.Object.GetUID())
	last, _ := stored.(time.Time)
	wait, left := s.Object.GetProgress().Waiting, PollInterval-s.Clock.Since(last)
	if _, isMachine := v1alpha1.Object(s.Object).(*v1alpha1.Machine); isMachine || left <= 0 || wait == nil || wait.Fix != "" {
		return 0
	}
	if !sameStatus(withoutTally(s.stored), withoutTally(s.Object)) || sameStatus(s.stored, s.Object) {
		return 0
	}
	if set, isSet := v1alpha1.Object(s.Object).(*v1alpha1.MachineSet); isSet {
		// A rollout goes by a set's counts. It is safe only with too few ready machines, never with too many.
		if before, _ := v1alpha1.Object(s.stored).(*v1alpha1.MachineSet); set.Status.ReadyReplicas < before.Status.ReadyReplicas {
			return 0
		}
	}
	return left
}

func withoutTally(obj v1alpha1.Object) v1alpha1.Object {
	obj = Copy(obj)
	progress := obj.GetProgress()
	for i := range progress.Conditions {
		progress.Conditions[i].Message = ""
	}
	if progress.Waiting != nil {
		progress.Waiting.Message = ""
	}
	switch obj := obj.(type) {
	case *v1alpha1.Cluster:
		obj.Status.Machines, obj.Status.ReadyMachines = 0, 0
	case *v1alpha1.ControlPlane:
		obj.Status.ReplicaCounts = v1alpha1.ReplicaCounts{}
	case *v1alpha1.MachineDeployment:
		obj.Status.ReplicaCounts = v1alpha1.ReplicaCounts{}
	case *v1alpha1.MachineSet:
		obj.Status.ReadyReplicas = 0
	}
	return obj
}
