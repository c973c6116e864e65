// Package adopt is the one way in for what exists already. A restore, a state
// folder that was rolled back, a lost status, a take-over and a Machine that
// lost its finalizer are one case: the cloud has resources that no ledger knows.
//
// Verify finds that out, and marks the cluster's ledger as unproven. Its members
// then wait until Machines has put each running host back in its pool, or until
// a delete has reached DeleteLeftovers. Only an owner tag proves whose a resource
// is. What runs is the truth, and the spec that came back is a proposal.
package adopt

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

type clusterScope = lifecycle.Scope[*v1alpha1.Cluster]

// Machine has each resource of a machine with an unproven ledger looked for, before it is made or counted as gone.
func Machine(s *lifecycle.Scope[*v1alpha1.Machine], resources []engine.Resource) error {
	ledger := &s.Object.Status.Ledger
	if !ledger.Unproven {
		return nil
	}
	ledger.Unproven = false
	return presume(ledger, resources, s.Clock.Now())
}

// SuspectHost doubts a ledger's word that its host was never made, if another of its resources is in use. A machine with no cluster has no other check.
func SuspectHost(ledger *v1alpha1.Ledger) {
	inUse := func(entry v1alpha1.LedgerEntry) bool {
		return entry.Problem != nil && entry.Problem.Class == v1alpha1.InUse
	}
	if !provider.HostAttempted(ledger) && slices.ContainsFunc(ledger.Entries, inUse) {
		ledger.Unproven = true
	}
}

// presume takes back a ledger's word that a resource was never made.
func presume(ledger *v1alpha1.Ledger, resources []engine.Resource, now time.Time) error {
	if _, err := (&engine.Engine{Ledger: ledger}).Declare(resources); err != nil {
		return err
	}
	for _, resource := range resources {
		entry := ledger.Entry(resource.Key)
		if resource.Borrow == "" && engine.Suspected.Apply(entry) {
			entry.Deadline = new(metav1.NewMicroTime(now.Truncate(time.Microsecond)))
		}
	}
	return nil
}

// Existed records that the irreplaceable among some resources were made, whatever their ledger has lost. Each is then found or lost, and never made again.
func Existed(ledger *v1alpha1.Ledger, resources []engine.Resource) {
	unrecorded := func(resource engine.Resource) bool {
		return resource.Irreplaceable && resource.Borrow == "" && ledger.ID(resource.Key) == ""
	}
	if !slices.ContainsFunc(resources, unrecorded) {
		return
	}
	if _, err := (&engine.Engine{Ledger: ledger}).Declare(resources); err != nil {
		return // Ensure declares them too, and reports it.
	}
	for _, resource := range resources {
		if unrecorded(resource) {
			engine.Observed.Apply(ledger.Entry(resource.Key))
		}
	}
}

// unknownTo returns the entries of a ledger that was made from tags, which a stored ledger says were never made. A listing may lag behind a delete.
func unknownTo(stored, tagged *v1alpha1.Ledger) []v1alpha1.LedgerEntry {
	return slices.DeleteFunc(slices.Clone(tagged.Entries), func(found v1alpha1.LedgerEntry) bool {
		entry := stored.Entry(found.Key)
		return entry != nil && entry.State != v1alpha1.Planned && entry.State != v1alpha1.Refused
	})
}

// maxAbandoned bounds a cluster's record of its abandoned machines.
const maxAbandoned = 1000

// RecordAbandoned keeps what the user has left behind of a machine from being adopted again. The cluster may be nil.
func RecordAbandoned(ctx context.Context, env *lifecycle.Env, cluster *v1alpha1.Cluster, machine *v1alpha1.Machine) error {
	ledger := &machine.Status.Ledger
	if cluster == nil || !slices.ContainsFunc(ledger.Entries, func(entry v1alpha1.LedgerEntry) bool { return entry.State == v1alpha1.Abandoned }) {
		return nil
	}
	var live v1alpha1.Cluster
	if err := env.Live.Get(ctx, client.ObjectKeyFromObject(cluster), &live); err != nil || live.UID != cluster.UID || slices.Contains(live.Status.AbandonedMachines, ledger.Owner) {
		return client.IgnoreNotFound(err)
	}
	recorded := slices.Concat(live.Status.AbandonedMachines, []string{ledger.Owner})
	live.Status.AbandonedMachines = recorded[max(0, len(recorded)-maxAbandoned):]
	return client.IgnoreNotFound(env.Client.Status().Update(ctx, &live))
}
