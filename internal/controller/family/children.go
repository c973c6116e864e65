package family

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// ChildMeta returns the metadata of a new child: the parent's cluster and a reference to it.
func ChildMeta(parent v1alpha1.Object, name string, childLabels ...map[string]string) metav1.ObjectMeta {
	child := metav1.ObjectMeta{
		Namespace: parent.GetNamespace(), Name: name, Labels: map[string]string{},
		OwnerReferences: []metav1.OwnerReference{referenceTo(parent)},
	}
	for _, more := range childLabels {
		maps.Copy(child.Labels, more)
	}
	if cluster := v1alpha1.ClusterOf(parent); cluster != "" {
		child.Labels[v1alpha1.ClusterNameLabel] = cluster
	}
	return child
}

func referenceTo(parent v1alpha1.Object) metav1.OwnerReference {
	return *metav1.NewControllerRef(parent, v1alpha1.GroupVersion.WithKind(v1alpha1.KindOf(parent)))
}

// Adopt makes parent the controller of a child that has none, or whose
// controller was a parent of the same name before a restore.
func Adopt(ctx context.Context, env *lifecycle.Env, parent, child v1alpha1.Object) error {
	if metav1.IsControlledBy(child, parent) {
		return nil
	}
	// A stale parent may be one that was deleted, and has just orphaned this child.
	live := lifecycle.Empty(parent)
	if err := env.Live.Get(ctx, client.ObjectKeyFromObject(parent), live); err != nil {
		return err
	}
	if live.GetUID() != parent.GetUID() || live.GetDeletionTimestamp() != nil {
		return lifecycle.Waitf(v1alpha1.DeletingReason, "it is being deleted")
	}
	return env.Patch(ctx, child, func() { child.SetOwnerReferences(append(withoutController(child), referenceTo(parent))) })
}

// Adoptable reports whether child has no controller but one like parent.
func Adoptable(parent, child v1alpha1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(child)
	return owner == nil || owner.Kind == v1alpha1.KindOf(parent) && owner.Name == parent.GetName()
}

func withoutController(child client.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(child.GetOwnerReferences()), func(r metav1.OwnerReference) bool { return r.Controller != nil && *r.Controller })
}

// Selector returns a pool's selector, and waits if its template could not satisfy it.
func Selector(parent v1alpha1.Object, spec *v1alpha1.MachineSetSpec) (labels.Selector, error) {
	child := ChildMeta(parent, "", spec.Template.Metadata.Labels)
	selector, err := metav1.LabelSelectorAsSelector(&spec.Selector)
	if err != nil || selector.Empty() || !selector.Matches(labels.Set(child.Labels)) {
		return nil, lifecycle.Waitf(v1alpha1.InvalidSelectorReason, "spec.selector is empty, is malformed or does not match the template's labels").
			WithFix("give spec.selector.matchLabels and spec.template.metadata.labels the same labels.")
	}
	if named, err := v1alpha1.LabelledCluster(spec.Template.Metadata.Labels); err != nil || named != "" && named != v1alpha1.ClusterOf(parent) {
		return nil, lifecycle.Waitf(v1alpha1.LabelsDisagreeReason, "the template's labels name another cluster than the %s's own", v1alpha1.KindOf(parent)).
			WithFix("put label %s in metadata.labels; the machines get it from there.", v1alpha1.ClusterNameLabel)
	}
	if _, marked := child.Labels[v1alpha1.ControlPlaneLabel]; marked {
		return nil, lifecycle.Waitf(v1alpha1.InvalidTemplateReason, "only a ControlPlane makes control-plane machines").
			WithFix("remove label %s from the template.", v1alpha1.ControlPlaneLabel)
	}
	return selector, nil
}

// Claim returns a pool's children. It adopts what its selector matches in its
// own cluster, and releases what it no longer matches.
func Claim[T v1alpha1.Object](ctx context.Context, env *lifecycle.Env, from Freshness, parent v1alpha1.Object, selector labels.Selector) (children []T, _ error) {
	var narrow []client.ListOption
	if from == Live {
		narrow = append(narrow, client.MatchingLabelsSelector{Selector: selector})
	}
	candidates, err := Members[T](ctx, env, from, parent, narrow...)
	for _, child := range candidates {
		machine, isMachine := v1alpha1.Object(child).(*v1alpha1.Machine)
		matches := selector.Matches(labels.Set(child.GetLabels())) && (!isMachine || !machine.IsControlPlane())
		owned, deleting := metav1.IsControlledBy(child, parent), child.GetDeletionTimestamp() != nil
		switch {
		case owned && (matches || deleting):
			children = append(children, child)
		case owned:
			err = errors.Join(err, env.Patch(ctx, child, func() { child.SetOwnerReferences(withoutController(child)) }))
		case matches && !deleting && Adoptable(parent, child):
			err = errors.Join(err, Adopt(ctx, env, parent, child))
			children = append(children, child)
		}
	}
	return children, err
}

// DeleteChildren is the teardown of a pool. Order does not rest on a garbage
// collector: the pool deletes its children itself, and waits for them.
func DeleteChildren[T v1alpha1.Object](ctx context.Context, env *lifecycle.Env, parent v1alpha1.Object) error {
	if controllerutil.ContainsFinalizer(parent, metav1.FinalizerOrphanDependents) {
		return lifecycle.Waitf(v1alpha1.OrphaningReason, "its children are being set free").Poll(lifecycle.PollInterval)
	}
	ending, cluster, err := Ending(ctx, env, parent)
	if err != nil {
		return err
	}
	if ending && cluster != nil {
		if err := Guard(cluster); err != nil {
			return err
		}
	}
	if err := guardPool(cluster, parent); err != nil && inService(parent) {
		return err
	}
	if err := passOnTimeouts[T](ctx, env, parent); err != nil {
		return err
	}
	// A child that was restored names its parent's old UID until it is claimed.
	own := func(child T) bool { return metav1.GetControllerOfNoCopy(child) != nil && Adoptable(parent, child) }
	// A Cluster asks for the delete of each of its members, and once is enough.
	if cluster != nil && cluster.DeletionTimestamp != nil {
		members, err := Members[T](ctx, env, Cached, parent, client.UnsafeDisableDeepCopy)
		if err != nil {
			return err
		}
		if members = slices.DeleteFunc(members, func(member T) bool { return !own(member) }); len(members) > 0 {
			return goFirst(v1alpha1.DeletingChildrenReason, members)
		}
	}
	return deleteAll(ctx, env, parent, v1alpha1.DeletingChildrenReason, own)
}

// DeleteAll deletes the chosen members of obj's cluster, and waits until the API server has none left.
func DeleteAll[T v1alpha1.Object](ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object, reason string, chosen func(T) bool) error {
	if err := passOnTimeouts[T](ctx, env, obj); err != nil {
		return err
	}
	return deleteAll(ctx, env, obj, reason, chosen)
}

func deleteAll[T v1alpha1.Object](ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object, reason string, chosen func(T) bool) error {
	for _, from := range []Freshness{Cached, Live} {
		members, err := Members[T](ctx, env, from, obj)
		if err != nil {
			return err
		}
		members = slices.DeleteFunc(members, func(member T) bool { return !chosen(member) })
		if len(members) == 0 {
			continue
		}
		// The cache may not know yet that a child was set free.
		if from == Cached && slices.ContainsFunc(members, func(member T) bool { return member.GetDeletionTimestamp() == nil }) {
			continue
		}
		refused := lifecycle.Each(env, members, func(member T) error {
			if err := Guard(member); err != nil {
				return err
			}
			if err := holdForTeardown(ctx, env, member); err != nil {
				return client.IgnoreNotFound(err)
			}
			return env.Delete(ctx, member)
		})
		return cmp.Or(refused, goFirst(reason, members))
	}
	return nil
}

// holdForTeardown puts back a finalizer that a machine has lost, which its own reconcile may not have got to. Else it would go before its host.
func holdForTeardown(ctx context.Context, env *lifecycle.Env, member v1alpha1.Object) error {
	machine, isMachine := member.(*v1alpha1.Machine)
	if !isMachine || machine.DeletionTimestamp != nil || machine.Status.Ledger.ObjectUID != machine.UID || controllerutil.ContainsFinalizer(machine, v1alpha1.Finalizer) {
		return nil
	}
	return env.Patch(ctx, machine, func() { controllerutil.AddFinalizer(machine, v1alpha1.Finalizer) })
}

func goFirst[T v1alpha1.Object](reason string, members []T) error {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.GetName()
	}
	return lifecycle.Waitf(reason, "%s %s must go first", v1alpha1.KindOf(members[0]), lifecycle.Listing(names))
}
