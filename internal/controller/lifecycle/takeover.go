package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// keepMark is the cluster's own reconcile of its mark: it stands down, or makes the mark say what this plane knows.
func (s *Scope[T]) keepMark(ctx context.Context, cluster *v1alpha1.Cluster) error {
	ledger := &cluster.Status.Ledger
	if !s.mayBeMarked(ctx, cluster) {
		ledger.TakingOver = false
		return nil
	}
	f, err := s.readMark(ctx, cluster, v1alpha1.IsReady(cluster) && !ledger.Unproven)
	if err != nil {
		return err
	}
	marked, own := f.mark.Holder, cluster.Holder()
	if ledger.TakingOver && f.mark.Protected && marked.Plane != s.markName() && !v1alpha1.Protected(cluster) {
		cluster.Status.Protection.Cluster = true
		s.Announce(cluster, v1alpha1.SpecAdjustedCondition, "Plane %s had protected it, so it is protected here too.", marked.Plane)
		if err := s.Save(ctx); err != nil {
			return err
		}
	}
	switch superseded := s.supersedes(f.mark, cluster); {
	case superseded && ledger.TakingOver:
		err = s.changeHolder(ctx, cluster, v1alpha1.Holder{Plane: s.Plane, Epoch: marked.Epoch + 1})
	case superseded && marked.Epoch == own.Epoch && strings.HasPrefix(marked.Plane, s.Plane+"."):
		s.Warn(cluster, "TakingOver", "This plane's state was moved or copied here. If it still runs where it was, it stands down there.")
		err = s.changeHolder(ctx, cluster, v1alpha1.Holder{Plane: s.Plane, Epoch: marked.Epoch + 1})
	case superseded:
		s.Warn(cluster, "StoodDown", "Plane %s has taken the cluster over, so this plane does nothing more with it.", marked.Plane)
		return cmp.Or(s.changeHolder(ctx, cluster, marked), error(s.heldElsewhere(cluster)))
	case marked.Epoch > own.Epoch: // This plane's state is older than its own mark.
		err = s.changeHolder(ctx, cluster, v1alpha1.Holder{Plane: s.Plane, Epoch: marked.Epoch})
	}
	if err != nil {
		return err
	}
	return s.writeMark(ctx, cluster)
}

// changeHolder stores the change in the status first, which no edit of the annotation takes back. Whoever held it meanwhile may have made more.
func (s *Scope[T]) changeHolder(ctx context.Context, cluster *v1alpha1.Cluster, holder v1alpha1.Holder) error {
	cluster.Status.Ledger.Holder, cluster.Status.Ledger.Unproven = holder.String(), true
	t := s.tenureOf(cluster)
	t.locked(func() { t.doubts, t.fence.upAt, t.fence.write = t.doubts+1, time.Time{}, markCall{} })
	if err := s.Save(ctx); err != nil {
		return err
	}
	return s.Edit(ctx, func() { SetAnnotation(cluster, v1alpha1.HolderAnnotation, holder.String()) })
}

func (s *Scope[T]) writeMark(ctx context.Context, cluster *v1alpha1.Cluster) error {
	ledger, t := &cluster.Status.Ledger, s.tenureOf(cluster)
	wanted := provider.Mark{
		Holder:  v1alpha1.Holder{Plane: s.markName(), Epoch: cluster.Holder().Epoch},
		Cluster: client.ObjectKeyFromObject(cluster), Protected: v1alpha1.Protected(cluster),
	}
	var f fence
	t.locked(func() { f = t.fence })
	// A mark that cannot be read may be a later one. A delete marks only what another plane could still be running.
	needed := f.mark != wanted && f.read.err == nil && (cluster.DeletionTimestamp == nil || ledger.Unproven || f.mark != provider.Mark{})
	if began := s.Clock.Now(); needed && f.write.due(began, 0) {
		_, err := s.onMark(ctx, cluster, func(ctx context.Context, marker provider.Marker) error {
			return marker.WriteMark(ctx, cluster, wanted.String())
		})
		refused := engine.ClassOf(err) == v1alpha1.Denied || engine.ClassOf(err) == v1alpha1.Invalid
		if f.write = f.write.then(began, err); refused && f.write.failingSince.Equal(began) {
			s.Warn(cluster, "Unmarked", "Its holder cannot be marked in the cloud, so nothing keeps a second plane from running it: %v", err)
		}
		t.locked(func() {
			if t.fence.write = f.write; err != nil {
				return
			}
			// Only now can an earlier holder learn of this one.
			if ledger.Unproven && t.fence.written != wanted.Holder && t.fence.mark.Holder != wanted.Holder {
				t.doubts, t.fence.upAt = t.doubts+1, time.Time{}
			}
			t.fence.mark, t.fence.written = wanted, wanted.Holder
			f = t.fence
		})
	}
	switch {
	case !ledger.Unproven:
		t.locked(func() { t.fence.upAt = time.Time{} })
	case needed && f.write.pending():
		return f.write.wait("written")
	case f.upAt.IsZero():
		if err := s.raiseFence(ctx, cluster, errors.Is(f.write.err, provider.ErrNothingToMark)); err != nil {
			return err
		}
	}
	// Credentials get mended, and the mark is then still to be raised.
	if engine.ClassOf(cmp.Or(f.read.err, f.write.err)) != v1alpha1.CredentialsInvalid {
		ledger.TakingOver = false
	}
	return nil
}

func (e *Env) raiseFence(ctx context.Context, cluster *v1alpha1.Cluster, nothingThere bool) error {
	chosen, err := e.providerOf(ctx, cluster)
	if err != nil {
		return err
	}
	var window time.Duration
	if cloud := chosen.Cloud(); !nothingThere {
		window = MarkLife + cloud.CallTimeout + cloud.Settle
	}
	t := e.tenureOf(cluster)
	t.locked(func() { t.fence.upAt = e.Clock.Now().Add(window) })
	return nil
}

// AwaitFence waits until no call of an unproven cluster's earlier holder can still take effect.
func (e *Env) AwaitFence(cluster *v1alpha1.Cluster) error {
	var upAt time.Time
	t := e.tenureOf(cluster)
	t.locked(func() { upAt = t.fence.upAt })
	left := upAt.Sub(e.Clock.Now())
	if e.Plane == "" || !upAt.IsZero() && left <= 0 {
		return nil
	}
	return Waitf(v1alpha1.TakingOverReason, "it waits until no call of an earlier holder can still take effect").Poll(min(max(left, staleRetry), MarkLife))
}

// warnOfNamesakes tells of the clusters of a new one's name that other planes hold. A user who meant one of those has lost sight of its plane.
func (e *Env) warnOfNamesakes(ctx context.Context, cluster *v1alpha1.Cluster) {
	var marks map[string]string
	_, _ = e.onMark(ctx, cluster, func(ctx context.Context, marker provider.Marker) (err error) { // Without the warning, it is made all the same.
		marks, err = marker.Marks(ctx, cluster)
		return err
	})
	for _, id := range slices.Sorted(maps.Keys(marks)) {
		if mark := provider.ParseMark(marks[id]); mark.Cluster.Name == cluster.Name && mark.Holder.Plane != e.markName() {
			e.Announce(cluster, v1alpha1.NameInUseCondition, "The account already has a cluster %s, with the ID %s, which plane %s holds. This is a second one. "+
				"If you meant the first, delete this one, and use that plane or restore its backup.", mark.Cluster, id, mark.Holder.Plane)
		}
	}
}

// HeldElsewhere reports whether a machine whose Cluster is gone may be another plane's: this one never proved
// its ledger, or the cluster's mark names another. The hosts of a pool cannot be asked without the Cluster that lists them.
func (s *Scope[T]) HeldElsewhere(ctx context.Context) (bool, error) {
	ledger := LedgerOf(s.Object)
	if ledger.Unproven || ledger.Provider == "" || ledger.Cluster == "" || s.Plane == "" {
		return ledger.Unproven, nil
	}
	chosen, err := s.Provider(ctx)
	if _, isPool := chosen.(provider.Pool); isPool || err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, chosen.Cloud().CallTimeout)
	defer cancel()
	gone := &v1alpha1.Cluster{}
	gone.Status.Ledger = v1alpha1.Ledger{Provider: ledger.Provider, Owner: ledger.Cluster, Access: ledger.Access, Account: ledger.Account}
	marks, _ := chosen.Marks(ctx, gone) // A mark that cannot be read stops no delete.
	holder := provider.ParseMark(marks[ledger.Cluster]).Holder.Plane
	return holder != "" && holder != s.markName(), nil
}
