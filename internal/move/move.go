package move

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// Move hands one cluster over. A plane acts on a Cluster only if it is the holder and
// no move is named, and the two Clusters go through these states, as holder and moving-to:
//
//	            source   destination
//	requested   A, B     none
//	copied      A, B     A, B
//	released    B, B     A, B
//	activated   B, B     B
//	settled     B        B
//	dropped     none     B
type Move struct {
	From, To Plane
	Cluster  client.ObjectKey
	// ToSelf says that the destination runs in the cluster.
	ToSelf bool
	// CancelDelete calls off a delete that a self-hosted cluster is holding back.
	CancelDelete bool
	// WithoutAddons is for a cluster that is moved only to be deleted.
	WithoutAddons bool
	// Say is told of each step.
	Say func(format string, args ...any)
}

// Unfinished is a failure that leaves a cluster between two planes, until the move is run again.
type Unfinished struct{ error }

func (u Unfinished) Unwrap() error { return u.error }

func movingTo(cluster *v1alpha1.Cluster) v1alpha1.Holder {
	return v1alpha1.ParseHolder(cluster.Annotations[v1alpha1.MovingToAnnotation])
}

// Run takes the move from whichever state it is in to the last.
func (m Move) Run(ctx context.Context) error {
	source, err := m.From.Cluster(ctx, m.Cluster)
	if err != nil {
		return err
	}
	if source != nil && m.From.ID == m.To.ID {
		if err := m.checkSamePlane(ctx, source); err != nil {
			return err
		}
	}
	if source == nil || m.From.ID == m.To.ID {
		return m.checkArrived(ctx)
	}
	if err := m.check(ctx, source); err != nil {
		return err
	}
	if err := m.proceed(ctx, source); err != nil {
		return Unfinished{err}
	}
	return nil
}

func (m Move) proceed(ctx context.Context, source *v1alpha1.Cluster) error {
	destination := newCopier(m.To)
	if m.From.Holds(source) {
		m.Say("Waiting for %s to end its calls.", m.From.Name)
		if err := m.request(ctx, source); err != nil {
			return err
		}
		if err := m.awaitClosed(ctx, source); err != nil {
			return err
		}
		m.Say("Copying to %s.", m.To.Name)
		if err := m.copy(ctx, destination); err != nil {
			return err
		}
		if err := m.release(ctx, source); err != nil {
			return err
		}
	}
	if movingTo(source).Plane != "" {
		if err := m.activate(ctx, source, destination); err != nil {
			return err
		}
		if err := m.settle(ctx, source); err != nil {
			return err
		}
	}
	m.Say("Dropping the objects from %s.", m.From.Name)
	return Drop(ctx, m.From, m.Cluster)
}

func (m Move) request(ctx context.Context, source *v1alpha1.Cluster) error {
	return change(ctx, m.From, source, func(cluster *v1alpha1.Cluster) error {
		if planned := movingTo(cluster).Plane; !m.From.Holds(cluster) || planned != "" && planned != m.To.ID {
			return errOvertaken
		}
		holder := v1alpha1.Holder{Plane: m.From.ID, Epoch: max(1, cluster.Holder().Epoch)}
		lifecycle.SetAnnotation(cluster, v1alpha1.HolderAnnotation, holder.String())
		lifecycle.SetAnnotation(cluster, v1alpha1.MovingToAnnotation, v1alpha1.Holder{Plane: m.To.ID, Epoch: holder.Epoch + 1}.String())
		if cluster.DeletionTimestamp == nil {
			controllerutil.AddFinalizer(cluster, v1alpha1.Finalizer) // One that was paused from the start has none.
		}
		return nil
	})
}

var errOvertaken = errors.New("another command has moved the cluster, or taken it over, meanwhile")

// awaitClosed also returns once the source has no controllers. To the ledgers that is a crash, and any that start later see the request.
func (m Move) awaitClosed(ctx context.Context, source *v1alpha1.Cluster) error {
	var version string
	since := time.Now()
	return poll(ctx, func(ctx context.Context) (bool, error) {
		latest, err := m.From.Cluster(ctx, m.Cluster)
		if err != nil {
			return false, err
		}
		if latest == nil || movingTo(latest) != movingTo(source) {
			return false, errOvertaken
		}
		if latest.Status.Ledger.ClosedFor == movingTo(source).String() {
			return true, nil
		}
		lease, err := m.From.lease(ctx)
		if lease == nil || err != nil {
			return false, err
		}
		if lease.ResourceVersion != version {
			version, since = lease.ResourceVersion, time.Now()
		}
		return time.Since(since) > term(lease), nil
	})
}

// snapshot returns the source's bundle as the destination should have it.
func (m Move) snapshot(ctx context.Context) (*Bundle, error) {
	b, err := collect(ctx, m.From.api, m.Cluster)
	if err != nil {
		return nil, err
	}
	if b.Cluster == nil {
		return nil, errOvertaken
	}
	if m.WithoutAddons {
		b.dropAddons()
	}
	heldBack, err := m.From.weighDeletes(ctx, b)
	switch name := m.Cluster.Name + lifecycle.NamespaceFlag(b.Cluster); {
	case err != nil:
		return nil, err
	case heldBack && !m.CancelDelete:
		return nil, fmt.Errorf("cluster %s manages itself, and is holding back a delete that another plane would carry out.\n"+
			"To keep the cluster, add --cancel-delete. To delete it: slipway delete cluster %s", m.Cluster.Name, name)
	}
	return b, nil
}

func (m Move) copy(ctx context.Context, destination *copier) error {
	b, err := m.snapshot(ctx)
	if err != nil {
		return err
	}
	next := movingTo(b.Cluster)
	if next.Plane != m.To.ID {
		return errOvertaken
	}
	return destination.copyInert(ctx, b, v1alpha1.Holder{Plane: m.From.ID, Epoch: next.Epoch - 1}, next)
}

// release is the point of no return: the source never acts again.
func (m Move) release(ctx context.Context, source *v1alpha1.Cluster) error {
	next := movingTo(source)
	return change(ctx, m.From, source, func(cluster *v1alpha1.Cluster) error {
		if movingTo(cluster) != next {
			return errOvertaken
		}
		lifecycle.SetAnnotation(cluster, v1alpha1.HolderAnnotation, next.String())
		return nil
	})
}

func (m Move) activate(ctx context.Context, source *v1alpha1.Cluster, destination *copier) error {
	next := movingTo(source)
	arrived, err := m.To.Cluster(ctx, m.Cluster)
	switch {
	case err != nil:
		return err
	case arrived == nil && source.DeletionTimestamp != nil: // The destination has finished the delete.
		return nil
	case arrived == nil:
		return fmt.Errorf("cluster %s was handed to %s, which no longer has it. If no plane does, take it back in %s: slipway resume cluster %[1]s%[4]s --take-over",
			source.Name, m.To.Name, m.From.Name, lifecycle.NamespaceFlag(source))
	case arrived.Holder().Epoch >= next.Epoch:
		return nil
	}
	// Users may have changed the source since the first copy.
	if err := m.copy(ctx, destination); err != nil {
		return err
	}
	m.Say("Handing over to %s.", m.To.Name)
	return destination.activate(ctx, m.Cluster, next, m.ToSelf)
}

// settle passes on the deletes that reached the source too late for the copy. After it, a delete in the source means nothing.
func (m Move) settle(ctx context.Context, source *v1alpha1.Cluster) error {
	b, err := m.snapshot(ctx)
	if err != nil {
		return err
	}
	if err := m.To.passOnDeletes(ctx, b); err != nil {
		return err
	}
	return change(ctx, m.From, source, func(cluster *v1alpha1.Cluster) error {
		delete(cluster.Annotations, v1alpha1.MovingToAnnotation)
		return nil
	})
}

// AwaitTakenUp returns once the destination's controllers have acted on the cluster.
func (m Move) AwaitTakenUp(ctx context.Context) error {
	return poll(ctx, func(ctx context.Context) (bool, error) {
		cluster, err := m.To.Cluster(ctx, m.Cluster)
		if cluster == nil {
			return true, err
		}
		wait := cluster.Status.Waiting
		return wait == nil || wait.Reason != v1alpha1.MovingReason && wait.Reason != v1alpha1.HeldElsewhereReason, nil
	})
}
