package move

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// MidMove returns an error for a cluster whose move has begun and is not settled.
func MidMove(cluster *v1alpha1.Cluster) error {
	if movingTo(cluster).Plane == "" {
		return nil
	}
	return fmt.Errorf("cluster %s is in the middle of a move or a restore: run that command again. If the other plane is gone for good: slipway resume cluster %[1]s%s --take-over",
		cluster.Name, lifecycle.NamespaceFlag(cluster))
}

// checkArrived is the whole of a move that has nothing left to do.
func (m Move) checkArrived(ctx context.Context) error {
	cluster, err := m.To.Cluster(ctx, m.Cluster)
	switch {
	case err != nil:
		return err
	case cluster == nil:
		return fmt.Errorf("cluster %q not found in namespace %s, in %s or in %s", m.Cluster.Name, m.Cluster.Namespace, m.From.Name, m.To.Name)
	case movingTo(cluster).Plane != "":
		return MidMove(cluster)
	case !m.To.Holds(cluster):
		return heldElsewhere(m.To, cluster)
	}
	return nil
}

// checkSamePlane tells two ways to one plane from a plane and a copy of its state, which has its ID: only the first shows a write at once.
func (m Move) checkSamePlane(ctx context.Context, source *v1alpha1.Cluster) error {
	const probe = "slipway.dev/probe"
	annotate := func(value string) error {
		return change(ctx, m.From, source, func(cluster *v1alpha1.Cluster) error {
			lifecycle.SetAnnotation(cluster, probe, value)
			return nil
		})
	}
	nonce := rand.Text()
	if err := annotate(nonce); err != nil {
		return err
	}
	seen, err := m.To.Cluster(ctx, m.Cluster)
	if err = errors.Join(err, annotate("")); err != nil || seen != nil && seen.Annotations[probe] == nonce {
		return err
	}
	return fmt.Errorf("%s and %s run on copies of one state, so nothing can be moved between them. Stop one of the two for good, and move to a plane that has a state of its own",
		m.From.Name, m.To.Name)
}

func heldElsewhere(p Plane, cluster *v1alpha1.Cluster) error {
	return fmt.Errorf("%s has only a copy of cluster %s, which plane %s holds: move it from there", p.Name, cluster.Name, cluster.Holder().Plane)
}

// check finds what would refuse a move, while nothing has been changed.
func (m Move) check(ctx context.Context, source *v1alpha1.Cluster) error {
	identity, deleting := v1alpha1.IdentityOf(source), source.DeletionTimestamp != nil
	switch planned := movingTo(source).Plane; {
	case identity.ID != "" && v1alpha1.ClaimedID(source) == "":
		return fmt.Errorf("cluster %s is a copy of %s/%s that has no ID of its own yet: resume it first", source.Name, identity.Namespace, identity.Name)
	case planned != "" && planned != m.To.ID:
		return MidMove(source)
	case source.Holder().Plane == m.To.ID:
		return nil
	case !m.From.Holds(source):
		return heldElsewhere(m.From, source)
	case deleting && !controllerutil.ContainsFinalizer(source, v1alpha1.Finalizer):
		return fmt.Errorf("cluster %s is deleted, and its object waits only for the finalizers %v", source.Name, source.Finalizers)
	}
	b, err := m.snapshot(ctx)
	switch {
	case err != nil:
		return err
	case b.Cluster.DeletionTimestamp != nil && m.ToSelf:
		return fmt.Errorf("cluster %s is being deleted, which it could not finish itself", source.Name)
	case b.Cluster.DeletionTimestamp != nil && m.CancelDelete:
		return fmt.Errorf("the delete of cluster %s is under way, and cannot be cancelled. Without --cancel-delete, %s finishes it", source.Name, m.To.Name)
	}
	if err := m.To.AwaitControllers(ctx, m.ToSelf); err != nil {
		return err
	}
	if err := m.To.Suits(ctx, source, false); err != nil {
		return err
	}
	return errors.Join(m.To.checkRoom(ctx, b), m.To.checkTemplates(ctx, b))
}

// checkRoom refuses a bundle that would overwrite, or change, what is not its own.
func (p Plane) checkRoom(ctx context.Context, b *Bundle) error {
	var namespace corev1.Namespace
	if err := p.api.Get(ctx, client.ObjectKey{Name: b.Namespace()}, &namespace); err != nil {
		return client.IgnoreNotFound(err)
	} else if namespace.DeletionTimestamp != nil {
		return fmt.Errorf("namespace %s is being deleted in %s", namespace.Name, p.Name)
	}
	present, err := List(ctx, p.api, namespace.Name)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(present), func(obj v1alpha1.Object) bool { return b.Cluster != nil && v1alpha1.ClusterOf(obj) == b.Cluster.Name })
	if b.Cluster != nil && len(others) < len(present) {
		if err := p.checkIsCopy(ctx, b.Cluster); err != nil {
			return err
		}
	}
	ours := byName(b.Objects())
	for _, other := range others {
		if own := ours[describe(other)]; own != nil && (b.Cluster != nil || !sameOrigin(own, other)) {
			return fmt.Errorf("%s already has another %s in namespace %s", p.Name, describe(other), namespace.Name)
		}
	}
	for _, attachment := range b.attachments() {
		if err := p.checkAttachment(ctx, attachment, b.ids(), as[*v1alpha1.Cluster](others)); err != nil {
			return err
		}
	}
	return nil
}

// checkIsCopy makes sure that what the plane has under a cluster's name is an inert copy of it.
func (p Plane) checkIsCopy(ctx context.Context, cluster *v1alpha1.Cluster) error {
	present, err := p.Cluster(ctx, client.ObjectKeyFromObject(cluster))
	switch {
	case err != nil:
		return err
	case present == nil:
		return fmt.Errorf("%s has objects that wait for a cluster %s: delete them first", p.Name, cluster.Name)
	case v1alpha1.ClaimedID(present) != v1alpha1.ClaimedID(cluster):
		return fmt.Errorf("%s already has another cluster %s in namespace %s", p.Name, cluster.Name, cluster.Namespace)
	case p.Holds(present):
		return fmt.Errorf("%s holds cluster %s too, after a restore or a take-over. First drop that copy, by running this against it: slipway release cluster %[2]s%s",
			p.Name, cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	return nil
}

func (p Plane) checkAttachment(ctx context.Context, attachment client.Object, ids map[string]bool, neighbours []*v1alpha1.Cluster) error {
	present := lifecycle.Empty(attachment)
	err := p.api.Get(ctx, client.ObjectKeyFromObject(attachment), present)
	if err == nil && !replaceable(present, ids) && !sameData(attachment, present) {
		return fmt.Errorf("%s has a different %s in namespace %s, and Slipway overwrites nothing that it did not make: make the two alike, or delete that one",
			p.Name, describe(present), present.GetNamespace())
	}
	if !apierrors.IsNotFound(err) {
		return err
	}
	for _, neighbour := range neighbours {
		if selects(attachment, neighbour) {
			return fmt.Errorf("in %s, the add-on %s would reach cluster %s too: narrow its annotation %s",
				p.Name, describe(attachment), neighbour.Name, v1alpha1.ClusterSelectorAnnotation)
		}
	}
	return nil
}
