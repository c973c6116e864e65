package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// A cluster's mark in the cloud names its holder. Tags have no compare-and-swap, so it is a fence and not a lock:
// a holder acts only on a recent read, and a successor waits until that read, and the calls that it allowed, are past.
const (
	// MarkLife is how old a read may be when something is added or destroyed.
	MarkLife = 2 * time.Second
	// markPatience is how long a call that may yet work holds the cluster up. After that the work goes on with no fence.
	markPatience = 15 * time.Second
	// markRest is how long a call that has been given up is not made again.
	markRest = time.Minute
)

// fence is what is known of a cluster's mark.
type fence struct {
	mark        provider.Mark
	read, write markCall
	// readWith is the revision of the credentials of that read.
	readWith string
	// written is the holder that was last marked, which a cloud may be slow to show.
	written v1alpha1.Holder
	// recheck is how old a read may be while all is at rest.
	recheck time.Duration
	// upAt is when the earlier holder of an unproven cluster has surely stopped. It is zero until the mark is written.
	upAt time.Time
}

// markCall is the latest try to read, or to write.
type markCall struct {
	at, failingSince time.Time
	err              error
}

func (c markCall) then(at time.Time, err error) markCall {
	if err == nil {
		return markCall{at: at}
	}
	return markCall{at, cmp.Or(c.failingSince, at), err}
}

// pending reports whether the call has failed in a way that is worth waiting out.
func (c markCall) pending() bool {
	class := engine.ClassOf(c.err)
	passing := c.err != nil && !errors.Is(c.err, provider.ErrNothingToMark) && (class == v1alpha1.Unknown || !class.Blocks())
	return passing && c.at.Sub(c.failingSince) < markPatience
}

func (c markCall) due(now time.Time, life time.Duration) bool {
	switch {
	case c.pending():
		life = PollInterval / 2
	case errors.Is(c.err, provider.ErrNothingToMark) || engine.ClassOf(c.err) == v1alpha1.CredentialsInvalid:
		life = MarkLife
	case c.err != nil:
		life = markRest
	}
	return now.Sub(c.at) >= life
}

func (c markCall) wait(verb string) error {
	if !c.pending() {
		return nil
	}
	return Waitf(v1alpha1.CheckingHolderReason, "the cloud's mark of its holder cannot be %s: %v", verb, c.err).Briefly().Poll(PollInterval / 2)
}

// markName is this plane as a mark names it. A copy of a state folder has the plane's ID, but not its location.
func (e *Env) markName() string { return strings.TrimSuffix(e.Plane+"."+e.Location, ".") }

// mayBeMarked is false while no call can have made anything for a cluster.
func (e *Env) mayBeMarked(ctx context.Context, cluster *v1alpha1.Cluster) bool {
	ledger := &cluster.Status.Ledger
	return e.Plane != "" && ledger.Owner != "" && (mayHaveResources(ledger) || cluster.Status.Machines > 0 && !e.EndsUnbuilt(ctx, cluster))
}

// EndsUnbuilt reports whether a cluster that never came up is being deleted, with nothing in any of its ledgers.
func (e *Env) EndsUnbuilt(ctx context.Context, cluster *v1alpha1.Cluster) bool {
	if cluster.DeletionTimestamp == nil || cluster.Initialized() || mayHaveResources(&cluster.Status.Ledger) {
		return false
	}
	var machines v1alpha1.MachineList
	err := e.Client.List(ctx, &machines, client.InNamespace(cluster.Namespace), client.MatchingFields{ClusterIndex: cluster.Name})
	return err == nil && !slices.ContainsFunc(machines.Items, func(machine v1alpha1.Machine) bool { return mayHaveResources(&machine.Status.Ledger) })
}

func mayHaveResources(ledger *v1alpha1.Ledger) bool {
	return ledger.Unproven || slices.ContainsFunc(ledger.Entries, func(entry v1alpha1.LedgerEntry) bool { return entry.State.MayExist() })
}

// readMark returns the cluster's fence, with a read that is recent enough for an object at rest, or else for any step.
func (e *Env) readMark(ctx context.Context, cluster *v1alpha1.Cluster, atRest bool) (f fence, _ error) {
	t := e.tenureOf(cluster)
	t.locked(func() { f = t.fence })
	life := MarkLife
	if atRest {
		life = max(life, f.recheck)
	}
	due := f.read.due(e.Clock.Now(), life)
	if !due && f.read.err == nil {
		return f, nil
	}
	chosen, _ := e.providerOf(ctx, cluster) // If that fails, so does the read.
	// Credentials that have been mended allow calls at once, so a read that failed with the old ones is no excuse.
	if !due && f.readWith == chosen.revision {
		return f, f.read.wait("read")
	}
	read := func() (any, error) {
		began := e.Clock.Now()
		var text string
		cloud, err := e.onMark(ctx, cluster, func(ctx context.Context, marker provider.Marker) (err error) {
			text, err = marker.ReadMark(ctx, cluster)
			return err
		})
		t.locked(func() {
			t.fence.readWith = chosen.revision
			if t.fence.read, t.fence.recheck = t.fence.read.then(began, err), max(cloud.Recheck, Resync/2); err == nil {
				t.fence.mark = provider.ParseMark(text)
			}
		})
		return nil, nil
	}
	// The reconciles of a cluster's machines share one read.
	if e.Serial {
		_, _ = read()
	} else {
		_, _, _ = e.markReads.Do(string(cluster.UID), read)
	}
	t.locked(func() { f = t.fence })
	return f, f.read.wait("read")
}

func (e *Env) onMark(ctx context.Context, cluster *v1alpha1.Cluster, call func(context.Context, provider.Marker) error) (engine.Cloud, error) {
	chosen, err := e.providerOf(ctx, cluster)
	if err != nil {
		return engine.Cloud{}, err
	}
	cloud := chosen.Cloud()
	ctx, cancel := context.WithTimeout(ctx, cloud.CallTimeout)
	defer cancel()
	return cloud, call(ctx, chosen)
}

// supersedes reports whether a mark takes a cluster from this plane.
func (e *Env) supersedes(mark provider.Mark, cluster *v1alpha1.Cluster) bool {
	return mark.Holder.Plane != "" && mark.Holder.Plane != e.markName() && mark.Holder.Epoch >= cluster.Holder().Epoch
}

// checkMark holds a reconcile back if another plane has marked its cluster. The cluster's own reconcile then stands down.
func (e *Env) checkMark(ctx context.Context, cluster *v1alpha1.Cluster, atRest bool) error {
	if cluster == nil || !e.mayBeMarked(ctx, cluster) {
		return nil
	}
	f, err := e.readMark(ctx, cluster, atRest)
	if err == nil && e.supersedes(f.mark, cluster) {
		return Waitf(v1alpha1.HeldElsewhereReason, "plane %s has marked cluster %s as its own", f.mark.Holder.Plane, cluster.Name).Briefly().Poll(PollInterval)
	}
	return err
}
