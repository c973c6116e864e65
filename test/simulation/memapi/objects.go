package memapi

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// Key names an object.
type Key struct {
	Kind string
	client.ObjectKey
}

// KeyOf returns the key of obj.
func KeyOf(obj client.Object) Key { return Key{KindOf(obj), client.ObjectKeyFromObject(obj)} }

// KindOf returns the kind of an object, or of a list's items.
func KindOf(obj runtime.Object) string {
	return strings.TrimSuffix(reflect.TypeOf(obj).Elem().Name(), "List")
}

func (k Key) String() string { return k.Kind + " " + k.ObjectKey.String() }

func (k Key) resource() schema.GroupResource {
	return schema.GroupResource{Resource: strings.ToLower(k.Kind) + "s"}
}

// Change is one write. Before is nil for a create, and After once the object is gone.
type Change struct{ Before, After client.Object }

// Object returns the last state of the object that changed.
func (c Change) Object() client.Object { return cmp.Or(c.After, c.Before) }

// Objects holds the objects of each kind by namespace and name. A stored object
// is replaced, never modified, so a server and its caches share them.
type Objects map[string][]client.Object

func (o Objects) search(key Key) (int, bool) {
	return slices.BinarySearchFunc(o[key.Kind], key, func(obj client.Object, key Key) int {
		return cmp.Or(strings.Compare(obj.GetNamespace(), key.Namespace), strings.Compare(obj.GetName(), key.Name))
	})
}

// Find returns the stored object itself, or nil.
func (o Objects) Find(key Key) client.Object {
	if i, found := o.search(key); found {
		return o[key.Kind][i]
	}
	return nil
}

// Apply stores a change.
func (o Objects) Apply(change Change) {
	key := KeyOf(change.Object())
	switch i, found := o.search(key); {
	case change.After == nil:
		o[key.Kind] = slices.Delete(o[key.Kind], i, i+1)
	case found:
		o[key.Kind][i] = change.After
	default:
		o[key.Kind] = slices.Insert(o[key.Kind], i, change.After)
	}
}

// All returns the stored objects themselves that have the type T.
func All[T client.Object](o Objects) (all []T) {
	for _, kind := range servedKinds {
		for _, obj := range o[kind] {
			typed, ok := obj.(T)
			if !ok {
				break
			}
			all = append(all, typed)
		}
	}
	return all
}

var servedKinds = []string{"Cluster", "ControlPlane", "MachineDeployment", "MachineSet", "Machine", "ClusterTemplate", "ClusterRollout", "EtcdSnapshot", "EtcdRestore", "Secret", "Namespace"}

func (o Objects) get(name client.ObjectKey, into client.Object) error {
	key := Key{KindOf(into), name}
	stored := o.Find(key)
	if stored == nil {
		return apierrors.NewNotFound(key.resource(), key.Name)
	}
	copyInto(into, stored)
	return nil
}

// index is a field of a kind that a cache can select by.
type index struct{ kind, field string }

func (o Objects) list(into client.ObjectList, indexes map[index]client.IndexerFunc, options []client.ListOption) error {
	kind, narrow := KindOf(into), (&client.ListOptions{}).ApplyOptions(options)
	selected := slices.DeleteFunc(slices.Clone(o[kind]), func(obj client.Object) bool {
		return narrow.Namespace != "" && obj.GetNamespace() != narrow.Namespace ||
			narrow.LabelSelector != nil && !narrow.LabelSelector.Matches(labels.Set(obj.GetLabels()))
	})
	if narrow.FieldSelector != nil {
		for _, wanted := range narrow.FieldSelector.Requirements() {
			valuesOf := indexes[index{kind, wanted.Field}]
			if valuesOf == nil {
				return apierrors.NewBadRequest(fmt.Sprintf("%s cannot be selected by %s here", kind, wanted.Field))
			}
			selected = slices.DeleteFunc(selected, func(obj client.Object) bool { return !slices.Contains(valuesOf(obj), wanted.Value) })
		}
	}
	items := field(into, "Items")
	items.Set(reflect.MakeSlice(items.Type(), len(selected), len(selected)))
	for i, obj := range selected {
		item, _ := items.Index(i).Addr().Interface().(client.Object) // A list holds objects.
		copyInto(item, obj)
	}
	return nil
}

// field returns a top-level field, which is invalid if obj's type has none of that name.
func field(obj runtime.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

func copyInto(into, from client.Object) {
	// The kinds that are read most are spared a copy on the way.
	if !copyAs[*v1alpha1.Cluster](into, from) && !copyAs[*v1alpha1.Machine](into, from) && !copyAs[*corev1.Secret](into, from) {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(from.DeepCopyObject()).Elem())
	}
}

func copyAs[T interface{ DeepCopyInto(T) }](into, from client.Object) bool {
	source, fromT := from.(T)
	target, intoT := into.(T)
	if fromT && intoT {
		source.DeepCopyInto(target)
	}
	return fromT && intoT
}

func copyOf(obj client.Object) client.Object {
	copied, _ := obj.DeepCopyObject().(client.Object) // A copy has its original's type.
	return copied
}
