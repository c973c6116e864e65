package move

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// Backup reads the bundles of a namespace, or with "" of all. With a name, it reads only that cluster's.
// Nothing is stopped for it, since a restore trusts no ledger anyway.
func Backup(ctx context.Context, p Plane, namespace, name string) (bundles []*Bundle, _ error) {
	objects, err := List(ctx, p.api, namespace)
	if err != nil {
		return nil, err
	}
	templates, err := listTemplates(ctx, p.api, namespace)
	if err != nil {
		return nil, err
	}
	var namespaces []string
	for _, obj := range append(objects, as[v1alpha1.Object](templates)...) {
		namespaces = append(namespaces, obj.GetNamespace())
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		c, err := readContents(ctx, p.api, namespace)
		if err != nil {
			return nil, err
		}
		var clusters []string
		for _, cluster := range as[*v1alpha1.Cluster](c.objects) {
			clusters = append(clusters, cluster.Name)
			// A copy that is being dropped would restore as a delete.
			dropped := !p.Holds(cluster) && cluster.DeletionTimestamp != nil
			if !dropped && (name == "" || name == cluster.Name) {
				bundles = append(bundles, c.bundle(func(of string) bool { return of == cluster.Name }))
			}
		}
		if loose := c.bundle(func(of string) bool { return !slices.Contains(clusters, of) }); name == "" {
			loose.Templates = c.unusedTemplates()
			bundles = append(bundles, loose)
		}
	}
	for _, b := range bundles {
		if _, err := p.weighDeletes(ctx, b); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(bundles, func(b *Bundle) bool { return b.Namespace() == "" }), nil
}

// Export returns a backup's file with one living cluster, for its store.
func Export(ctx context.Context, api client.Reader, cluster *v1alpha1.Cluster) ([]byte, error) {
	b, err := collect(ctx, api, client.ObjectKeyFromObject(cluster))
	if err != nil {
		return nil, err
	} else if b.Cluster == nil || b.Cluster.UID != cluster.UID || b.Cluster.DeletionTimestamp != nil {
		return nil, fmt.Errorf("cluster %s is being deleted", cluster.Name)
	}
	return Encode([]*Bundle{b}, "")
}

// backupHolder holds a cluster until its restore is through.
const backupHolder = "backup"

// CheckRestore finds what would refuse a restore. It returns true for a cluster that the plane holds already.
func CheckRestore(ctx context.Context, p Plane, b *Bundle) (present bool, _ error) {
	if b.Cluster != nil {
		cluster, err := p.Cluster(ctx, client.ObjectKeyFromObject(b.Cluster))
		if err != nil {
			return false, err
		}
		if cluster != nil && sameOrigin(cluster, b.Cluster) {
			if p.Holds(cluster) {
				return true, nil
			}
			if cluster.Holder().Plane != backupHolder {
				return false, errors.Join(heldElsewhere(p, cluster), MidMove(cluster))
			}
		}
		if err := p.Suits(ctx, b.Cluster, false); err != nil {
			return false, err
		}
	}
	return false, p.checkRoom(ctx, b)
}

// Restore puts a bundle in a plane. A cluster arrives paused, by the field owner that ends a pause, and with its ledgers unproven.
func Restore(ctx context.Context, p Plane, b *Bundle, pauser client.FieldOwner) error {
	c := newCopier(p)
	c.stale = true
	if b.Cluster == nil {
		return c.restoreLoose(ctx, b)
	}
	if identity := v1alpha1.IdentityOf(b.Cluster); !identity.Names(b.Cluster) {
		// No holder counts on a copy that has its original's ID, and its original's ledger is not its own.
		delete(b.Cluster.Annotations, v1alpha1.IDAnnotation)
		b.Cluster.Status = v1alpha1.ClusterStatus{}
		// It becomes a new cluster, so its machines may not find what was made for them in the old one.
		for _, machine := range b.Machines {
			old := map[string]bool{v1alpha1.ClaimedID(machine): v1alpha1.ClaimedID(machine) != ""}
			b.Secrets = slices.DeleteFunc(b.Secrets, func(secret *corev1.Secret) bool { return madeFor(secret, old) })
			delete(machine.Annotations, v1alpha1.IDAnnotation)
			machine.Spec.ProviderID, machine.Status = "", v1alpha1.MachineStatus{}
		}
	}
	key, epoch := client.ObjectKeyFromObject(b.Cluster), max(b.Cluster.Holder().Epoch, movingTo(b.Cluster).Epoch)
	next := v1alpha1.Holder{Plane: p.ID, Epoch: epoch + 1}
	if err := c.copyInert(ctx, b, v1alpha1.Holder{Plane: backupHolder, Epoch: epoch}, next); err != nil {
		return err
	}
	copied := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, UID: c.uids[describe(b.Cluster)]}}
	err := change(ctx, p, copied, func(cluster *v1alpha1.Cluster) error {
		cluster.Spec.Paused = true
		return nil
	}, pauser)
	if err != nil {
		return err
	}
	return c.activate(ctx, key, next, p.Is(b.Cluster))
}

// restoreLoose is for objects that no Cluster holds back. Children come first, so that a pool adopts them and makes no more.
func (c *copier) restoreLoose(ctx context.Context, b *Bundle) error {
	if err := c.ensureNamespace(ctx, b.Namespace()); err != nil {
		return err
	}
	if err := errors.Join(c.putTemplates(ctx, b), c.putAttachments(ctx, b)); err != nil {
		return err
	}
	for _, original := range slices.Backward(b.Objects()) {
		err := c.api.Get(ctx, client.ObjectKeyFromObject(original), lifecycle.Empty(original))
		if apierrors.IsNotFound(err) {
			err = c.api.Create(ctx, c.bare(original, b))
		}
		if err != nil {
			return fmt.Errorf("restoring %s: %w", describe(original), err)
		}
	}
	return c.passOnDeletes(ctx, b)
}
