package move

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
)

// weighDeletes leaves in a bundle the deletes that another plane should carry on with.
// It reports whether it took out one that a self-hosted cluster is holding back.
func (p Plane) weighDeletes(ctx context.Context, b *Bundle) (heldBack bool, _ error) {
	if p.Is(b.Cluster) {
		since, err := p.doomedSince(ctx, b.Cluster)
		if err != nil {
			return false, err
		}
		if heldBack = since != nil; heldBack {
			b.cancelDeletes(since)
		}
	}
	// These have nothing left but another program's finalizer.
	b.ControlPlanes, b.MachineDeployments = unfinished(b.ControlPlanes), unfinished(b.MachineDeployments)
	b.MachineSets, b.Machines = unfinished(b.MachineSets), unfinished(b.Machines)
	for _, controlPlane := range b.ControlPlanes {
		if b.Cluster != nil && b.Cluster.DeletionTimestamp == nil { // Its guard refuses that delete.
			controlPlane.DeletionTimestamp = nil
		}
	}
	return heldBack, nil
}

func unfinished[T client.Object](objects []T) []T {
	return slices.DeleteFunc(objects, func(obj T) bool {
		return obj.GetDeletionTimestamp() != nil && !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer)
	})
}

// doomedSince returns when the first of a cluster, its namespace and the CRDs was deleted, or nil.
func (p Plane) doomedSince(ctx context.Context, cluster *v1alpha1.Cluster) (*metav1.Time, error) {
	since := cluster.DeletionTimestamp
	around := map[string]client.Object{cluster.Namespace: &corev1.Namespace{}}
	for _, kind := range kinds.Family {
		definition := &metav1.PartialObjectMetadata{}
		definition.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		around[kind.Plural()+"."+v1alpha1.GroupVersion.Group] = definition
	}
	for name, obj := range around {
		if err := p.api.Get(ctx, client.ObjectKey{Name: name}, obj); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if deleted := obj.GetDeletionTimestamp(); deleted != nil && (since == nil || deleted.Before(since)) {
			since = deleted
		}
	}
	return since, nil
}

// cancelDeletes spares those that were asked for earlier, which may be half done.
func (b *Bundle) cancelDeletes(since *metav1.Time) {
	for _, obj := range b.Objects() {
		if deleted := obj.GetDeletionTimestamp(); deleted != nil && !deleted.Before(since) && controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) {
			obj.SetDeletionTimestamp(nil)
			obj.SetFinalizers([]string{v1alpha1.Finalizer})
			delete(obj.GetAnnotations(), v1alpha1.LeaveAnnotation)
		}
	}
}

// deleteHeld deletes an inert object past its guards, and reads it again. Its finalizer keeps it.
func (p Plane) deleteHeld(ctx context.Context, obj v1alpha1.Object) error {
	if err := change(ctx, p, obj, unguard); err != nil {
		return err
	}
	if err := p.unprotect(ctx, obj); err != nil {
		return err
	}
	if err := p.remove(ctx, obj); err != nil {
		return err
	}
	return change(ctx, p, obj, func(v1alpha1.Object) error { return nil })
}

func unguard(obj v1alpha1.Object) error {
	delete(obj.GetAnnotations(), v1alpha1.ProtectAnnotation)
	delete(obj.GetAnnotations(), v1alpha1.SelfHostedAnnotation)
	return nil
}

// passOnDeletes asks the plane that now holds a cluster for the deletes of a bundle, parents first. Its guards have their say.
func (p Plane) passOnDeletes(ctx context.Context, b *Bundle) error {
	present, err := List(ctx, p.api, b.Namespace())
	if err != nil {
		return err
	}
	copies := byName(present)
	for _, original := range b.Objects() {
		copied := copies[describe(original)]
		if original.GetDeletionTimestamp() == nil || copied == nil || !sameOrigin(original, copied) {
			continue
		}
		if err := p.remove(ctx, copied); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

// Drop removes a copy of a cluster that another plane holds, and touches no resource. The
// Cluster goes last, since its members would be torn down without it. Secrets go while their owners' IDs are known.
func Drop(ctx context.Context, p Plane, key client.ObjectKey) error {
	b, err := collect(ctx, p.api, key)
	if err != nil || b.Cluster == nil {
		return err
	}
	err = change(ctx, p, b.Cluster, func(cluster *v1alpha1.Cluster) error {
		if p.Holds(cluster) {
			return errOvertaken
		}
		if cluster.DeletionTimestamp == nil {
			controllerutil.AddFinalizer(cluster, v1alpha1.Finalizer)
		}
		return unguard(cluster)
	})
	if err == nil {
		err = p.unprotect(ctx, b.Cluster)
	}
	if err == nil {
		err = p.remove(ctx, b.Cluster) // Or its ControlPlane could not be deleted.
	}
	if err == nil {
		err = p.dropAttachments(ctx, b)
	}
	if err != nil {
		return err
	}
	for _, obj := range slices.Backward(b.Objects()) {
		err := change(ctx, p, obj, func(obj v1alpha1.Object) error {
			controllerutil.RemoveFinalizer(obj, v1alpha1.Finalizer)
			return unguard(obj)
		})
		if err == nil {
			err = p.remove(ctx, obj)
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("dropping %s from %s: %w", describe(obj), p.Name, err)
		}
	}
	return nil
}
