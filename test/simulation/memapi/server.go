// Package memapi is a Kubernetes API in memory, with the rules that the
// controllers' safety rests on: optimistic locking, finalizers, generations,
// the status subresource, defaults, garbage collection and terminating
// namespaces. It keeps typed objects and encodes nothing, so a call takes
// microseconds. It validates nothing, and has no admission guards.
package memapi

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Server is the API. It is not safe for concurrent use.
type Server struct {
	Objects Objects
	// Watch is told of each change, once it is stored.
	Watch func(Change)

	// Name keeps the UIDs of several servers apart.
	Name     string
	revision int
	// removed has the UIDs whose dependents are garbage.
	removed map[types.UID]bool
}

// NewServer returns an API with no objects, and no namespaces.
func NewServer() *Server {
	return &Server{Objects: Objects{}, Watch: func(Change) {}, removed: map[types.UID]bool{}}
}

// Copy saves the server's state, and returns what puts that back, as a copy of its files would. Watch is told nothing.
func (s *Server) Copy() (putBack func()) {
	objects, removed := Objects{}, maps.Clone(s.removed)
	for kind, stored := range s.Objects {
		objects[kind] = slices.Clone(stored)
	}
	return func() { s.Objects, s.removed = objects, removed }
}

func now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }

func (s *Server) create(obj client.Object) error {
	key := KeyOf(obj)
	if key.Namespace != "" {
		home := Key{"Namespace", client.ObjectKey{Name: key.Namespace}}
		if namespace := s.Objects.Find(home); namespace == nil {
			return apierrors.NewNotFound(home.resource(), home.Name)
		} else if namespace.GetDeletionTimestamp() != nil {
			return apierrors.NewForbidden(key.resource(), key.Name, fmt.Errorf("namespace %s is being terminated", home.Name))
		}
	}
	if s.Objects.Find(key) != nil {
		return apierrors.NewAlreadyExists(key.resource(), key.Name)
	}
	next := copyOf(obj)
	next.SetUID(types.UID(s.Name + "uid-" + strconv.Itoa(s.revision)))
	next.SetCreationTimestamp(now())
	next.SetDeletionTimestamp(nil)
	if status := field(next, "Status"); status.IsValid() {
		status.SetZero()
		next.SetGeneration(1)
	}
	setDefaults(next)
	s.commit(nil, next)
	copyInto(obj, next)
	return nil
}

// lock returns the stored object, unless it has changed since obj was read.
func (s *Server) lock(obj client.Object) (client.Object, error) {
	key := KeyOf(obj)
	stored := s.Objects.Find(key)
	if stored == nil {
		return nil, apierrors.NewNotFound(key.resource(), key.Name)
	}
	if stored.GetResourceVersion() != obj.GetResourceVersion() {
		return nil, apierrors.NewConflict(key.resource(), key.Name, errors.New("the object has been modified"))
	}
	return stored, nil
}

func (s *Server) update(obj client.Object) error {
	stored, err := s.lock(obj)
	if err != nil {
		return err
	}
	added := func(finalizer string) bool { return !controllerutil.ContainsFinalizer(stored, finalizer) }
	if stored.GetDeletionTimestamp() != nil && slices.ContainsFunc(obj.GetFinalizers(), added) {
		return apierrors.NewForbidden(KeyOf(obj).resource(), obj.GetName(), errors.New("no new finalizers can be added if the object is being deleted"))
	}
	next := copyOf(obj)
	next.SetDeletionTimestamp(stored.GetDeletionTimestamp())
	next.SetGeneration(stored.GetGeneration())
	next.SetManagedFields(nil)
	setDefaults(next)
	if status := field(next, "Status"); status.IsValid() {
		status.Set(field(stored, "Status"))
	}
	if !same(next, stored, "Spec") {
		next.SetGeneration(stored.GetGeneration() + 1)
	}
	if !same(next, stored, "ObjectMeta") || !same(next, stored, "Data") {
		s.commit(stored, next)
	}
	copyInto(obj, next)
	return nil
}

func same(a, b client.Object, name string) bool {
	return !field(a, name).IsValid() || equality.Semantic.DeepEqual(field(a, name).Addr().Interface(), field(b, name).Addr().Interface())
}

func (s *Server) updateStatus(obj client.Object) error {
	stored, err := s.lock(obj)
	if err != nil {
		return err
	}
	next := shallowCopy(stored)
	if status := field(obj, "Status"); !reflect.DeepEqual(status.Addr().Interface(), field(stored, "Status").Addr().Interface()) {
		field(next, "Status").Set(field(copyOf(obj), "Status"))
		s.commit(stored, next)
	}
	copyInto(obj, next)
	return nil
}

func shallowCopy(obj client.Object) client.Object {
	value := reflect.New(reflect.TypeOf(obj).Elem())
	value.Elem().Set(reflect.ValueOf(obj).Elem())
	copied, _ := value.Interface().(client.Object) // It is made from obj's own type.
	return copied
}

func (s *Server) delete(key Key, options *client.DeleteOptions) error {
	stored := s.Objects.Find(key)
	if stored == nil {
		return apierrors.NewNotFound(key.resource(), key.Name)
	}
	if wanted := options.Preconditions; wanted != nil && (wanted.UID != nil && *wanted.UID != stored.GetUID() ||
		wanted.ResourceVersion != nil && *wanted.ResourceVersion != stored.GetResourceVersion()) {
		return apierrors.NewConflict(key.resource(), key.Name, errors.New("the precondition failed"))
	}
	next := copyOf(stored)
	if policy := options.PropagationPolicy; policy != nil {
		for finalizerPolicy, finalizer := range propagationFinalizers {
			if *policy == finalizerPolicy {
				controllerutil.AddFinalizer(next, finalizer)
			} else {
				controllerutil.RemoveFinalizer(next, finalizer)
			}
		}
	}
	if stored.GetDeletionTimestamp() == nil {
		next.SetDeletionTimestamp(new(now()))
		next.SetGeneration(stored.GetGeneration() + 1)
		if key.Kind == "Namespace" {
			controllerutil.AddFinalizer(next, contentFinalizer)
		}
	}
	if !same(next, stored, "ObjectMeta") {
		s.commit(stored, next)
	}
	return nil
}

// commit stores next, or removes it if it is being deleted and nothing holds it.
func (s *Server) commit(stored, next client.Object) {
	s.revision++
	next.SetResourceVersion(strconv.Itoa(s.revision))
	change := Change{Before: stored, After: next}
	if next.GetDeletionTimestamp() != nil && len(next.GetFinalizers()) == 0 {
		change.After, s.removed[next.GetUID()] = nil, true
	}
	s.Objects.Apply(change)
	s.Watch(change)
}
