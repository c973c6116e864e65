package lifecycle

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// Unreachable returns the wait for a cluster's API.
func Unreachable(cause error) *Wait {
	return Waitf(v1alpha1.APIUnreachableReason, "the cluster's API does not answer: %v", cause).Poll(2 * PollInterval)
}

// Outage returns the condition that says that a cluster's API does not answer, or has only just come back.
// It is nil otherwise, and for a cluster that is nil or is not being probed.
func Outage(cluster *v1alpha1.Cluster) *metav1.Condition {
	if cluster == nil || cluster.DeletionTimestamp != nil || cluster.Spec.Paused || !meta.IsStatusConditionFalse(cluster.Status.Conditions, v1alpha1.APIReachableCondition) {
		return nil
	}
	return meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.APIReachableCondition)
}

// APIDown reports whether a cluster's API failed its last probe.
func APIDown(cluster *v1alpha1.Cluster) bool {
	outage := Outage(cluster)
	return outage != nil && outage.Reason == v1alpha1.APIUnreachableReason
}

// ShowOutage corrects, in memory, the status of a machine that was ready when its cluster's API stopped answering.
// Only the Cluster stores an outage, so whoever counts or prints machines calls this first.
func ShowOutage(machine *v1alpha1.Machine, cluster *v1alpha1.Cluster) {
	outage := Outage(cluster)
	if outage == nil || !v1alpha1.IsReady(machine) {
		return
	}
	machine.Status.Waiting = &v1alpha1.Wait{Reason: outage.Reason, Message: outage.Message, Since: outage.LastTransitionTime}
	shown := *outage
	shown.Type, shown.ObservedGeneration = v1alpha1.ReadyCondition, machine.Generation
	meta.SetStatusCondition(&machine.Status.Conditions, shown)
	shown.Status = metav1.ConditionUnknown
	for _, shown.Type = range []string{v1alpha1.NodeReadyCondition, v1alpha1.HealthyCondition} {
		meta.SetStatusCondition(&machine.Status.Conditions, shown)
	}
}

// onlyRetried reports whether all that has changed is that the cloud has again not answered about resources that exist.
// In a region's outage, thousands of machines would store that at every try.
func (s *Scope[T]) onlyRetried() bool {
	unanswered := func(entry v1alpha1.LedgerEntry) bool {
		return entry.State == v1alpha1.Created && entry.Problem != nil && entry.Problem.Class == v1alpha1.Unknown
	}
	ledger := LedgerOf(s.stored)
	if ledger == nil || !slices.ContainsFunc(ledger.Entries, unanswered) || s.Object.GetDeletionTimestamp() != nil || len(s.versions) > 0 {
		return false
	}
	withoutTries := func(obj T) T {
		obj = withoutWording(obj)
		for i, entry := range LedgerOf(obj).Entries {
			if unanswered(entry) {
				LedgerOf(obj).Entries[i].Problem = &v1alpha1.Problem{}
			}
		}
		return obj
	}
	return sameStatus(withoutTries(s.stored), withoutTries(s.Object))
}
