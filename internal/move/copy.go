package move

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// copier writes a bundle to a plane.
type copier struct {
	Plane
	// stale says that the cloud may have changed since the bundle was read, so that its ledgers prove nothing.
	stale bool
	// uids has those of the copies, and versions the resource versions of the originals that they are from.
	uids     map[string]types.UID
	versions map[string]string
}

func newCopier(to Plane) *copier {
	return &copier{Plane: to, uids: map[string]types.UID{}, versions: map[string]string{}}
}

// copyInert makes or refreshes a copy that no controller acts on. The Cluster comes first, since it is what holds
// its members back. Secrets come last, since a copy that is dropped half made finds them by their owners.
func (c *copier) copyInert(ctx context.Context, b *Bundle, holder, next v1alpha1.Holder) error {
	key := client.ObjectKeyFromObject(b.Cluster)
	if err := c.ensureNamespace(ctx, key.Namespace); err != nil {
		return err
	}
	present, err := collect(ctx, c.api, key)
	if err != nil {
		return err
	}
	if present.Cluster != nil && (movingTo(present.Cluster) != next || !canBecome(present, b)) {
		if err := Drop(ctx, c.Plane, key); err != nil {
			return err
		}
		clear(c.versions)
	}
	cluster := b.Cluster.DeepCopy()
	lifecycle.SetAnnotation(cluster, v1alpha1.HolderAnnotation, holder.String())
	lifecycle.SetAnnotation(cluster, v1alpha1.MovingToAnnotation, next.String())
	delete(cluster.Annotations, v1alpha1.SelfHostedAnnotation)
	ledger := &cluster.Status.Ledger
	ledger.ClosedFor, ledger.Holder, ledger.TakingOver = "", "", ledger.TakingOver || c.stale
	if lifetime := cluster.Status.Lifetime; lifetime != nil && c.stale { // It may be resumed before a reconcile has stopped its clock.
		lifetime.Since = metav1.Time{}
	}
	if err := c.put(ctx, cluster, b); err != nil {
		return err
	}
	for _, member := range b.members() {
		if err := c.put(ctx, member, b); err != nil {
			return err
		}
	}
	if err := c.putTemplates(ctx, b); err != nil {
		return err
	}
	return c.putAttachments(ctx, b)
}

// canBecome is false if some of a copy would have to go. Then all of it does: a garbage collector would delete the children of a replaced owner.
func canBecome(present, wanted *Bundle) bool {
	originals := byName(wanted.Objects())
	return !slices.ContainsFunc(present.Objects(), func(copied v1alpha1.Object) bool {
		original := originals[describe(copied)]
		return original == nil || !sameOrigin(original, copied) || copied.GetDeletionTimestamp() != nil && original.GetDeletionTimestamp() == nil
	})
}

func byName(objects []v1alpha1.Object) map[string]v1alpha1.Object {
	named := map[string]v1alpha1.Object{}
	for _, obj := range objects {
		named[describe(obj)] = obj
	}
	return named
}

// sameOrigin tells a copy from a later object of the same name.
func sameOrigin(a, b v1alpha1.Object) bool {
	return v1alpha1.CreatedAt(a).Equal(v1alpha1.CreatedAt(b)) && (v1alpha1.ClaimedID(a) == v1alpha1.ClaimedID(b) || v1alpha1.ClaimedID(a) == "" || v1alpha1.ClaimedID(b) == "")
}

// put copies an object with its status and its delete. Its ID names the copy's UID only once the ledger is there.
func (c *copier) put(ctx context.Context, original v1alpha1.Object, b *Bundle) error {
	name := describe(original)
	if version, done := c.versions[name]; done && version == original.GetResourceVersion() {
		return nil
	}
	err := retry.RetryOnConflict(patience, func() error {
		copied, err := c.putSpec(ctx, original, b)
		if err != nil {
			return err
		}
		c.uids[name] = copied.GetUID()
		if original.GetDeletionTimestamp() != nil && copied.GetDeletionTimestamp() == nil {
			if err := c.deleteHeld(ctx, copied); err != nil {
				return err
			}
		}
		setStatus(copied, original)
		if ledger := lifecycle.LedgerOf(copied); ledger != nil && !c.stale && ledger.IsOf(original) {
			ledger.ObjectUID = copied.GetUID()
		}
		if err := c.api.Status().Update(ctx, copied); err != nil {
			return err
		}
		copied.SetAnnotations(c.bare(original, b).GetAnnotations())
		if identity := v1alpha1.IdentityOf(original); !c.stale && identity.UID == original.GetUID() {
			identity.UID = copied.GetUID()
			lifecycle.SetAnnotation(copied, v1alpha1.IDAnnotation, identity.String())
		}
		copied.SetManagedFields(original.GetManagedFields()) // A create gives every field to its caller.
		return c.api.Update(ctx, copied)
	})
	if err != nil {
		return fmt.Errorf("copying %s to %s: %w", name, c.Name, err)
	}
	c.versions[name] = original.GetResourceVersion()
	return nil
}

// putSpec creates the copy, or updates all of it but its status.
func (c *copier) putSpec(ctx context.Context, original v1alpha1.Object, b *Bundle) (v1alpha1.Object, error) {
	wanted, present := c.bare(original, b), lifecycle.Empty(original)
	readErr := c.api.Get(ctx, client.ObjectKeyFromObject(original), present)
	// Should a second run have activated the copy since this look, the write conflicts with any that a controller has made.
	if cluster, err := c.Cluster(ctx, client.ObjectKeyFromObject(b.Cluster)); err != nil {
		return nil, err
	} else if c.Holds(cluster) {
		return nil, errOvertaken
	}
	if apierrors.IsNotFound(readErr) {
		return wanted, c.api.Create(ctx, wanted)
	} else if readErr != nil {
		return nil, readErr
	}
	present.SetLabels(wanted.GetLabels())
	present.SetAnnotations(wanted.GetAnnotations())
	present.SetOwnerReferences(wanted.GetOwnerReferences())
	part(present, "Spec").Set(part(wanted, "Spec"))
	return present, c.api.Update(ctx, present)
}

// bare returns what a create of the copy sends. Other programs' finalizers and owners mean nothing where it goes.
func (c *copier) bare(original v1alpha1.Object, b *Bundle) v1alpha1.Object {
	bare := lifecycle.Empty(original)
	part(bare, "Spec").Set(part(lifecycle.Copy(original), "Spec"))
	copyMeta(bare, original)
	lifecycle.SetAnnotation(bare, v1alpha1.CreatedAnnotation, v1alpha1.CreatedAt(original).UTC().Format(time.RFC3339))
	bare.SetFinalizers([]string{v1alpha1.Finalizer})
	for _, reference := range original.GetOwnerReferences() {
		name := reference.Kind + " " + reference.Name
		owner := byName(b.Objects())[name]
		if owner == nil || reference.APIVersion != v1alpha1.GroupVersion.String() || controllerutil.ContainsFinalizer(owner, metav1.FinalizerOrphanDependents) {
			continue
		}
		if reference.UID = c.uids[name]; reference.UID != "" {
			bare.SetOwnerReferences(append(bare.GetOwnerReferences(), reference))
		}
	}
	return bare
}

func copyMeta(to, from client.Object) {
	to.SetNamespace(from.GetNamespace())
	to.SetName(from.GetName())
	to.SetLabels(maps.Clone(from.GetLabels()))
	to.SetAnnotations(maps.Clone(from.GetAnnotations()))
}

func part(obj client.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

// setStatus keeps a status as current, or as far behind its spec, as it was.
func setStatus(copied, original v1alpha1.Object) {
	waited := copied.GetProgress().Waiting
	part(copied, "Status").Set(part(lifecycle.Copy(original), "Status"))
	renumber := func(observed *int64) {
		if *observed == original.GetGeneration() {
			*observed = copied.GetGeneration()
		} else {
			*observed = 0
		}
	}
	progress := copied.GetProgress()
	if wait := progress.Waiting; wait != nil && waited != nil && wait.Reason == waited.Reason {
		wait.Since = waited.Since // A copy that is made again has waited all along.
	}
	renumber(&progress.ObservedGeneration)
	for i := range progress.Conditions {
		renumber(&progress.Conditions[i].ObservedGeneration)
	}
}

// activate lets the plane act on its copy.
func (c *copier) activate(ctx context.Context, key client.ObjectKey, next v1alpha1.Holder, self bool) error {
	cluster := &v1alpha1.Cluster{}
	if err := c.api.Get(ctx, key, cluster); err != nil {
		return err
	}
	return change(ctx, c.Plane, cluster, func(cluster *v1alpha1.Cluster) error {
		if movingTo(cluster) != next {
			return errOvertaken
		}
		lifecycle.SetAnnotation(cluster, v1alpha1.HolderAnnotation, next.String())
		delete(cluster.Annotations, v1alpha1.MovingToAnnotation)
		if self {
			lifecycle.SetAnnotation(cluster, v1alpha1.SelfHostedAnnotation, c.ID)
		}
		return nil
	})
}
