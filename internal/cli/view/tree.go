// Package view works out what the commands print of objects. It is all pure functions.
package view

import (
	"cmp"
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/forecast"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider/all"
)

// Node is an object and those that belong to it.
type Node struct {
	v1alpha1.Object
	Parent   *Node
	Children []*Node
}

// Forest is all of Slipway's objects in some namespaces.
type Forest map[Key]*Node

// Key identifies an object.
type Key = forecast.Ref

// KeyOf returns an object's key.
func KeyOf(obj v1alpha1.Object) Key {
	return Key{Kind: v1alpha1.KindOf(obj), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// NewForest hangs each object under its controller, or else its cluster, whose outage it shows in the machines. Parents must come first.
func NewForest(objects ...v1alpha1.Object) Forest {
	forest := Forest{}
	for _, obj := range objects {
		node := &Node{Object: obj, Parent: forest[Key{Kind: "Cluster", Namespace: obj.GetNamespace(), Name: v1alpha1.ClusterOf(obj)}]}
		if owner := metav1.GetControllerOfNoCopy(obj); owner != nil {
			node.Parent = cmp.Or(forest[Key{Kind: owner.Kind, Namespace: obj.GetNamespace(), Name: owner.Name}], node.Parent)
		}
		if kinds.IsTask(obj) { // It is about a cluster, and no part of it.
			node.Parent = nil
		}
		if machine, ok := obj.(*v1alpha1.Machine); ok {
			cluster, _ := node.Root().Object.(*v1alpha1.Cluster)
			lifecycle.ShowOutage(machine, cluster)
		}
		if forest[KeyOf(obj)] = node; node.Parent != nil {
			node.Parent.Children = append(node.Parent.Children, node)
		}
	}
	return forest
}

// Key returns the object's key.
func (n *Node) Key() Key { return KeyOf(n.Object) }

// Root returns the topmost object that n belongs to.
func (n *Node) Root() *Node {
	if n.Parent == nil {
		return n
	}
	return n.Parent.Root()
}

// All yields n and all below it, parents first.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.walk(yield) })
}

// Below returns the objects of type T in n's tree.
func Below[T v1alpha1.Object](n *Node) (objects []T) {
	for node := range n.All() {
		if obj, ok := node.Object.(T); ok {
			objects = append(objects, obj)
		}
	}
	return objects
}

// LedgerOf returns an object's ledger, which is empty for the kinds that have none.
func LedgerOf(obj v1alpha1.Object) *v1alpha1.Ledger {
	return cmp.Or(lifecycle.LedgerOf(obj), &v1alpha1.Ledger{})
}

func deleting(obj v1alpha1.Object) bool { return obj.GetDeletionTimestamp() != nil }

// SimulatedOn returns the provider of the first of some objects that is simulated, or "".
func SimulatedOn(objects ...v1alpha1.Object) string {
	for _, obj := range objects {
		if d := all.Providers.Of(obj); d.Simulated {
			return d.Name
		}
	}
	return ""
}

// SimulatedNote is printed wherever a simulated cluster or machine could be taken for a real one. It is empty for real ones.
func SimulatedNote(objects ...v1alpha1.Object) string {
	if name := SimulatedOn(objects...); name != "" {
		return "This is simulated (provider " + name + "): no real machine or Kubernetes runs."
	}
	return ""
}
