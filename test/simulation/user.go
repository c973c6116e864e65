package simulation

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/protection"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/internal/workload"
	"slipway.dev/slipway/test/simulation/memapi"
)

// Create creates an object, and its namespace if that is missing.
func (w *World) Create(obj client.Object) { w.must(w.TryCreate(obj)) }

// TryCreate is Create for an object that the API may refuse.
func (w *World) TryCreate(obj client.Object) error {
	w.must(client.IgnoreAlreadyExists(w.user.Create(context.Background(), NewNamespace(obj.GetNamespace()))))
	defer w.audit.expectBack(obj)()
	return w.user.Create(context.Background(), obj)
}

// Refresh reads obj again, and reports whether it exists.
func (w *World) Refresh(obj client.Object) bool {
	return w.user.Get(context.Background(), client.ObjectKeyFromObject(obj), obj) == nil
}

// Edit reads obj again, and stores what edit then does to it.
func (w *World) Edit(obj client.Object, edit func()) {
	w.Refresh(obj)
	edit()
	w.must(w.user.Update(context.Background(), obj))
}

// Annotate sets an annotation, or removes it if the value is empty.
func (w *World) Annotate(obj client.Object, key, value string) {
	w.Edit(obj, func() { lifecycle.SetAnnotation(obj, key, value) })
}

// Delete asks for the delete of an object, unless the guard of finalizers refuses it.
func (w *World) Delete(obj client.Object, options ...client.DeleteOption) {
	for _, doomed := range memapi.All[v1alpha1.Object](w.API.Objects) {
		if (memapi.KeyOf(doomed) == memapi.KeyOf(obj) || memapi.KeyOf(NewNamespace(doomed.GetNamespace())) == memapi.KeyOf(obj)) && protection.LacksFinalizer(doomed) {
			w.tracef("nothing happens: %s has lost its finalizer", memapi.KeyOf(doomed))
			return
		}
	}
	w.must(w.user.Delete(context.Background(), obj, options...))
}

// RestoreBackup moves all objects to a new API as a backup tool would: with no
// status, and under new UIDs. The controllers must be down.
func (w *World) RestoreBackup() {
	backup := memapi.All[client.Object](w.API.Objects)
	w.emptyAPI()
	defer w.audit.noteRestore()
	for _, obj := range backup {
		if memapi.KindOf(obj) != "Namespace" {
			w.Create(lifecycle.Copy(obj))
		}
	}
}

// emptyAPI leaves only the namespace that the plane is known by.
func (w *World) emptyAPI() {
	home := w.API.Objects.Find(memapi.KeyOf(NewNamespace(metav1.NamespaceDefault)))
	clear(w.API.Objects)
	if home != nil {
		w.API.Objects.Apply(memapi.Change{After: home})
	}
}

// AddBystander makes a resource that is not Slipway's, and has to outlive all that is.
func (w *World) AddBystander(resource sim.Resource) sim.Resource {
	added, err := w.Cloud.Add(resource)
	w.must(err)
	w.audit.bystanders = append(w.audit.bystanders, added)
	return added
}

// RemoveByHand deletes a resource behind Slipway's back, and reports whether the cloud allowed it.
func (w *World) RemoveByHand(id string) bool {
	if w.Cloud.Remove(id) != nil {
		return false
	}
	w.tracef("%s is removed by hand", id)
	w.audit.sabotaged = time.Now()
	w.audit.bystanders = slices.DeleteFunc(w.audit.bystanders, func(resource sim.Resource) bool { return resource.ID == id })
	return true
}

// Resources returns all that is in the cloud.
func (w *World) Resources() []sim.Resource {
	resources, err := w.Cloud.List()
	w.must(err)
	return resources
}

// Inside returns a cluster's own API.
func (w *World) Inside(cluster *v1alpha1.Cluster) workload.Cluster {
	w.Refresh(cluster)
	api, err := sim.NewProvider(w.Cloud).Workload(cluster, nil)
	w.must(err)
	return api
}

// Node returns a Node of a cluster, or nil.
func (w *World) Node(cluster *v1alpha1.Cluster, name string) *corev1.Node {
	node, err := w.Inside(cluster).Node(context.Background(), name)
	w.must(err)
	return node
}

// Members returns a cluster's etcd members as they really are.
func (w *World) Members(cluster *v1alpha1.Cluster) workload.Members {
	w.Refresh(cluster)
	return w.members(cluster.Status.Ledger.Owner)
}

func (w *World) members(clusterID string) workload.Members {
	members, err := w.Cloud.Members(clusterID)
	w.must(err)
	return members
}

func (w *World) hasQuorum(clusterID string) bool {
	voters, healthy := w.members(clusterID).Voters()
	return healthy > voters/2
}

func (w *World) clusterWithID(id string) *v1alpha1.Cluster {
	for _, cluster := range memapi.All[*v1alpha1.Cluster](w.API.Objects) {
		if id != "" && cluster.Status.Ledger.Owner == id {
			return cluster
		}
	}
	return nil
}

// ending reports whether obj or its namespace is being deleted.
func (w *World) ending(obj metav1.Object) bool {
	namespace := w.API.Objects.Find(memapi.KeyOf(NewNamespace(obj.GetNamespace())))
	return obj.GetDeletionTimestamp() != nil || namespace.GetDeletionTimestamp() != nil
}

// List returns copies of the objects of a kind that are chosen.
func List[T client.Object](w *World, chosen func(T) bool) (objects []T) {
	for _, obj := range memapi.All[T](w.API.Objects) {
		if chosen(obj) {
			objects = append(objects, lifecycle.Copy(obj))
		}
	}
	return objects
}

// Every chooses all objects.
func Every[T client.Object](T) bool { return true }

// ControlPlanes returns the Machines of a cluster's control plane.
func (w *World) ControlPlanes(cluster *v1alpha1.Cluster) []*v1alpha1.Machine {
	return List(w, func(m *v1alpha1.Machine) bool { return memberOf(cluster, m) && m.IsControlPlane() })
}

// Workers returns a cluster's other Machines.
func (w *World) Workers(cluster *v1alpha1.Cluster) []*v1alpha1.Machine {
	return List(w, func(m *v1alpha1.Machine) bool { return memberOf(cluster, m) && !m.IsControlPlane() })
}

func memberOf(cluster *v1alpha1.Cluster, obj v1alpha1.Object) bool {
	return obj.GetNamespace() == cluster.Namespace && v1alpha1.ClusterOf(obj) == cluster.Name
}
