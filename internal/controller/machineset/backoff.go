package machineset

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// tolerated is how many machines in a row may fail to come up before that counts as the pool's trouble.
const tolerated = 2

// backoff is how long a machine that has failed to come up stays, so that a broken pool neither burns money nor erases its own logs.
func backoff(healing *v1alpha1.Healing) time.Duration {
	if healing == nil || healing.FailedStarts < tolerated {
		return 0
	}
	return min(time.Minute<<min(healing.FailedStarts-tolerated, 5), 30*time.Minute)
}

// heldBack reports whether an unhealthy machine is not to be replaced yet.
func heldBack(machine *v1alpha1.Machine, healing *v1alpha1.Healing, now time.Time) bool {
	since := meta.FindStatusCondition(machine.Status.Conditions, v1alpha1.HealthyCondition).LastTransitionTime
	return family.NeverCameUp(machine) && !family.HostEnding(machine) && now.Sub(since.Time) < backoff(healing)
}

// keepsFailing returns the wait of a set whose latest try has failed like those before it, or nil.
func keepsFailing(set *v1alpha1.MachineSet, machines []*v1alpha1.Machine) error {
	healing := set.Status.Healing
	failed := family.Names(machines, func(m *v1alpha1.Machine) bool { return family.Failed(m) && family.NeverCameUp(m) })
	if backoff(healing) == 0 || failed == nil {
		return nil
	}
	return lifecycle.Waitf(v1alpha1.KeepsFailingReason, "its machines keep failing: %d were replaced without ever coming up, so the next stays %s longer. Of the last: %s",
		healing.FailedStarts, duration.HumanDuration(backoff(healing)), healing.Message).
		WithFix("read `slipway logs machine %[1]s%[2]s`, and correct the pool. To try again now: slipway delete machine %[1]s%[2]s", failed[0], lifecycle.NamespaceFlag(set))
}
