package memapi

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// contentFinalizer holds a Namespace until it is empty.
const contentFinalizer = "kubernetes"

var propagationFinalizers = map[metav1.DeletionPropagation]string{
	metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
	metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
}

// Collect makes the next write that Kubernetes' garbage collector or namespace
// controller would, and reports whether there was one. Taking them one at a
// time lets the controllers see every state in between.
func (s *Server) Collect() bool {
	all := All[client.Object](s.Objects)
	// Children come first, which is the order that is hardest on their parents.
	slices.Reverse(all)
	for _, obj := range all {
		switch owners := obj.GetOwnerReferences(); {
		case obj.GetDeletionTimestamp() != nil:
			if s.finalize(obj, all) {
				return true
			}
		case len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return !s.removed[owner.UID] }):
			return s.deleteFirst([]client.Object{obj}, metav1.DeletePropagationBackground)
		}
	}
	return false
}

func (s *Server) finalize(obj client.Object, all []client.Object) bool {
	switch {
	case controllerutil.ContainsFinalizer(obj, metav1.FinalizerOrphanDependents):
		if dependents := dependentsOf(obj.GetUID(), all); len(dependents) > 0 {
			freed := copyOf(dependents[0])
			freed.SetOwnerReferences(slices.DeleteFunc(freed.GetOwnerReferences(), refersTo(obj.GetUID())))
			s.commit(dependents[0], freed)
			return true
		}
		return s.release(obj, metav1.FinalizerOrphanDependents)
	case controllerutil.ContainsFinalizer(obj, metav1.FinalizerDeleteDependents):
		if dependents := dependentsOf(obj.GetUID(), all); len(dependents) > 0 {
			return s.deleteFirst(dependents, metav1.DeletePropagationForeground)
		}
		return s.release(obj, metav1.FinalizerDeleteDependents)
	case controllerutil.ContainsFinalizer(obj, contentFinalizer):
		if content := slices.DeleteFunc(slices.Clone(all), func(o client.Object) bool { return o.GetNamespace() != obj.GetName() }); len(content) > 0 {
			return s.deleteFirst(content, metav1.DeletePropagationBackground)
		}
		return s.release(obj, contentFinalizer)
	}
	return false
}

func refersTo(uid types.UID) func(metav1.OwnerReference) bool {
	return func(owner metav1.OwnerReference) bool { return owner.UID == uid }
}

func dependentsOf(uid types.UID, all []client.Object) (dependents []client.Object) {
	for _, obj := range all {
		if slices.ContainsFunc(obj.GetOwnerReferences(), refersTo(uid)) {
			dependents = append(dependents, obj)
		}
	}
	return dependents
}

func (s *Server) deleteFirst(objects []client.Object, policy metav1.DeletionPropagation) bool {
	i := slices.IndexFunc(objects, func(obj client.Object) bool { return obj.GetDeletionTimestamp() == nil })
	if i >= 0 {
		utilruntime.Must(s.delete(KeyOf(objects[i]), &client.DeleteOptions{PropagationPolicy: &policy}))
	}
	return i >= 0
}

func (s *Server) release(obj client.Object, finalizer string) bool {
	released := copyOf(obj)
	controllerutil.RemoveFinalizer(released, finalizer)
	s.commit(obj, released)
	return true
}
