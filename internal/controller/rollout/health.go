package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// subject is a cluster and its members, as the cache has them. They must not be changed.
type subject struct {
	*v1alpha1.Cluster
	members []v1alpha1.Object
}

// settled reports whether the cluster is as it is asked to be. Its own status may be from before a member's change.
func (s subject) settled() bool {
	return v1alpha1.IsReady(s.Cluster) && !slices.ContainsFunc(s.members, func(member v1alpha1.Object) bool {
		switch member.(type) {
		case *v1alpha1.Machine, *v1alpha1.MachineSet:
			return false
		}
		return !v1alpha1.IsReady(member)
	})
}

// failure says what has gone wrong since a turn began, or is empty. What was wrong before is not the change's doing.
func (s subject) failure(since time.Time) string {
	for _, obj := range append([]v1alpha1.Object{s.Cluster}, s.members...) {
		progress := obj.GetProgress()
		wait := progress.Waiting
		if wait != nil && wait.Reason == v1alpha1.InvalidSpecReason && progress.ObservedGeneration == obj.GetGeneration() {
			return tell(obj, wait.Message)
		}
		for _, conditionType := range []string{v1alpha1.BootstrappedCondition, v1alpha1.HealthyCondition} {
			machine, isMachine := obj.(*v1alpha1.Machine)
			if isMachine && meta.IsStatusConditionFalse(progress.Conditions, conditionType) && family.TroubledSince(machine, conditionType).After(since) && obj.GetDeletionTimestamp() == nil {
				return tell(obj, meta.FindStatusCondition(progress.Conditions, conditionType).Message)
			}
		}
		if healing := healingOf(obj); healing != nil && healing.Since.After(since) {
			return tell(obj, "it has replaced machine "+healing.Machine+": "+healing.Message)
		}
		if ledger := lifecycle.LedgerOf(obj); ledger != nil {
			for _, entry := range ledger.Entries {
				if problem := entry.Problem; problem != nil && problem.Class == v1alpha1.Invalid && problem.Since.After(since) {
					return tell(obj, entry.Type+" "+entry.Name+": "+problem.Message)
				}
			}
		}
	}
	return ""
}

// healingOf is all that tells of a machine that was replaced before the rollout saw it fail.
func healingOf(obj v1alpha1.Object) *v1alpha1.Healing {
	switch obj := obj.(type) {
	case *v1alpha1.ControlPlane:
		return obj.Status.Healing
	case *v1alpha1.MachineSet:
		return obj.Status.Healing
	}
	return nil
}

// outage says that a cluster is down, or is empty. While its control plane rolls, its API may miss a probe.
func (s subject) outage() string {
	if s.Status.Phase != "Degraded" {
		return ""
	}
	return "it is degraded: " + s.cause()
}

// progressedAt returns when the last machine that was made since a turn began became ready, or else that beginning.
func (s subject) progressedAt(since time.Time) time.Time {
	latest := since
	for _, member := range s.members {
		joined := meta.FindStatusCondition(member.GetProgress().Conditions, v1alpha1.BootstrappedCondition)
		if joined != nil && joined.Status == metav1.ConditionTrue && joined.LastTransitionTime.After(latest) {
			latest = joined.LastTransitionTime.Time
		}
	}
	return latest
}

// cause returns the deepest wait that asks something of the user, or else the cluster's.
func (s subject) cause() string {
	for _, member := range slices.Backward(s.members) {
		if wait := member.GetProgress().Waiting; wait != nil && wait.Fix != "" {
			return tell(member, wait.Message)
		}
	}
	return cmp.Or(s.Status.Waiting, &v1alpha1.Wait{Message: "no controller has acted on it"}).Message
}

func tell(obj v1alpha1.Object, message string) string {
	const longest = 1024
	return fmt.Sprintf("%s %s: %s", strings.ToLower(v1alpha1.KindOf(obj)), obj.GetName(), strings.ToValidUTF8(message[:min(len(message), longest)], ""))
}
