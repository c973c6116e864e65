package simulation

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/test/simulation/memapi"
)

// action is something that happens in a schedule. All its choices are made
// beforehand, and it does nothing if what it is about does not exist, so any
// step can be left out of a schedule.
type action struct {
	text string
	do   func(*World)
}

// wishes are what a user asks for.
var wishes = []weighted{
	{3, createCluster},
	{2, createOutsider},
	{3, scaleWorkers},
	{3, scaleControlPlane},
	{2, upgrade},
	{2, replaceWorkers},
	{1, relabelNodes},
	{4, makeInside},
	{1, addOrDropPool},
	{1, pauseOrResume},
	{4, deleteOne[*v1alpha1.Cluster]},
	{4, deleteOne[*v1alpha1.Machine]},
	{1, deleteOne[*v1alpha1.MachineSet]},
	{1, deleteOne[*v1alpha1.MachineDeployment]},
	{1, deleteNamespace},
	{1, abandonCluster},
	{1, recreateCluster},
}

// Names are few, so that clusters often share a namespace, or follow one of the same name.
var (
	clusterNames = []string{"a", "a", "b"}
	namespaces   = []string{"default", "default", "default", "other"}
)

// impatient keeps schedules short.
var impatient = v1alpha1.MachineSettings{
	HealthCheck: v1alpha1.HealthCheck{NodeStartupTimeoutSeconds: new(int32(15)), NodeNotReadyTimeoutSeconds: new(int32(5))},
	Deletion:    v1alpha1.MachineDeletion{APIUnreachableTimeoutSeconds: new(int32(5)), NodeDeletionTimeoutSeconds: new(int32(3))},
}

// onOne returns an action on one of the objects of a kind.
func onOne[T client.Object](d dice, format string, do func(*World, T)) action {
	var kind T
	n := d.IntN(6)
	return action{fmt.Sprintf(format, fmt.Sprintf("%s #%d", memapi.KindOf(kind), n)), func(w *World) {
		if all := memapi.All[T](w.API.Objects); len(all) > 0 {
			do(w, lifecycle.Copy(all[n%len(all)]))
		}
	}}
}

func editCluster(d dice, format string, edit func(*v1alpha1.Cluster)) action {
	return onOne(d, format, func(w *World, cluster *v1alpha1.Cluster) {
		w.Edit(cluster, func() {
			if len(cluster.Spec.Workers) == 0 { // A truncated file has taken it.
				cluster.Spec.Workers = []v1alpha1.WorkerPool{{Name: "pool", Replicas: new(int32(1)), MachineSettings: impatient}}
			}
			edit(cluster)
		})
	})
}

func createCluster(d dice) action {
	cluster := NewCluster(oneOf(d, clusterNames...), oneOf[int32](d, 1, 1, 3), d.Int32N(3))
	cluster.Namespace = oneOf(d, namespaces...)
	cluster.Spec.ControlPlane.MachineSettings, cluster.Spec.Workers[0].MachineSettings = impatient, impatient
	text := fmt.Sprintf("create Cluster %s/%s with %d control planes and %d workers",
		cluster.Namespace, cluster.Name, *cluster.Spec.ControlPlane.Replicas, *cluster.Spec.Workers[0].Replicas)
	if cluster.Spec.Provider.Sim.CloudDrivers = d.IntN(2) == 0; cluster.Spec.Provider.Sim.CloudDrivers {
		text += ", with cloud drivers"
	}
	text += d.maybeCredentials(cluster)
	borrows := d.IntN(8) == 0
	if borrows {
		text += ", on the user's own network and CA"
	}
	return action{text, func(w *World) {
		cluster := cluster.DeepCopy()
		if borrows {
			cluster.Spec.Provider.Sim.Network = w.audit.bystanders[0].ID
			w.createIfAllowed(NewAuthority(cluster))
		}
		w.createIfAllowed(cluster)
	}}
}

// createIfAllowed accepts that a name is taken, or that a namespace is terminating.
func (w *World) createIfAllowed(obj client.Object) { w.traceRefusal(w.TryCreate(obj)) }

// createOutsider makes something that no Cluster lists in its spec.
func createOutsider(d dice) action {
	switch d.IntN(3) {
	case 0:
		return onOne(d, "add a Machine to %s", func(w *World, cluster *v1alpha1.Cluster) {
			w.createIfAllowed(extraMachine(cluster))
		})
	case 1:
		return onOne(d, "add a MachineSet to %s", func(w *World, cluster *v1alpha1.Cluster) {
			set := NewMachineSet("extras", cluster, 1)
			set.Spec.Template.Spec.MachineSettings = impatient
			w.createIfAllowed(set)
		})
	}
	return action{"create a Machine that belongs to no cluster", func(w *World) {
		userData := NewSecret("script", "true")
		w.createIfAllowed(userData)
		w.createIfAllowed(NewLoneMachine("lone", userData))
	}}
}

func extraMachine(cluster *v1alpha1.Cluster) *v1alpha1.Machine {
	machine := NewMachine("extra", cluster)
	machine.Spec.MachineSettings = impatient
	return machine
}

func scaleWorkers(d dice) action {
	replicas := d.Int32N(4)
	return editCluster(d, fmt.Sprintf("scale %%s to %d workers", replicas), func(cluster *v1alpha1.Cluster) { cluster.Spec.Workers[0].Replicas = &replicas })
}

func scaleControlPlane(d dice) action {
	replicas := oneOf[int32](d, 1, 1, 1, 3, 3, 3, 5)
	return editCluster(d, fmt.Sprintf("scale %%s to %d control planes", replicas), func(cluster *v1alpha1.Cluster) { cluster.Spec.ControlPlane.Replicas = &replicas })
}

// upgrade goes to the release after the running one, as the schema demands.
func upgrade(d dice) action {
	return editCluster(d, "upgrade %s", func(cluster *v1alpha1.Cluster) {
		cluster.Spec.Version = v1alpha1.Version(fmt.Sprintf("v1.%d.0", max(cluster.Status.Version.Minor(), FirstVersion.Minor())+1))
	})
}

func replaceWorkers(d dice) action {
	if d.IntN(3) == 0 {
		return onOne(d, "restart %s", func(w *World, deployment *v1alpha1.MachineDeployment) {
			w.Edit(deployment, func() { deployment.Spec.RestartedAt = new(metav1.NewMicroTime(time.Now())) })
		})
	}
	instanceType := oneOf(d, "small", "large")
	return editCluster(d, "give %s "+instanceType+" workers", func(cluster *v1alpha1.Cluster) {
		cluster.Spec.Workers[0].Provider = &v1alpha1.MachineProvider{Sim: &v1alpha1.SimMachine{InstanceType: instanceType}}
	})
}

func relabelNodes(d dice) action {
	labels := map[string]v1alpha1.LabelValue{"team": oneOf[v1alpha1.LabelValue](d, "red", "blue")}
	return editCluster(d, "relabel the nodes of %s", func(cluster *v1alpha1.Cluster) {
		cluster.Spec.ControlPlane.NodeLabels, cluster.Spec.Workers[0].NodeLabels = labels, labels
	})
}

func addOrDropPool(d dice) action {
	return editCluster(d, "add or drop a second pool in %s", func(cluster *v1alpha1.Cluster) {
		if pools := cluster.Spec.Workers; len(pools) > 1 {
			cluster.Spec.Workers = pools[:1]
		} else {
			cluster.Spec.Workers = slices.Concat(pools, []v1alpha1.WorkerPool{{Name: "more", Replicas: new(int32(1)), MachineSettings: impatient}})
		}
	})
}

func pauseOrResume(d dice) action {
	return editCluster(d, "pause or resume %s", func(cluster *v1alpha1.Cluster) { cluster.Spec.Paused = !cluster.Spec.Paused })
}

func deleteOne[T client.Object](d dice) action {
	policy := oneOf(d, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan)
	return onOne(d, "delete %s with "+string(policy)+" propagation", func(w *World, obj T) { w.Delete(obj, client.PropagationPolicy(policy)) })
}

func deleteNamespace(d dice) action {
	return onOne(d, "delete the namespace of %s", func(w *World, cluster *v1alpha1.Cluster) { w.Delete(NewNamespace(cluster.Namespace)) })
}

func recreateCluster(d dice) action {
	return onOne(d, "delete %s, and create it again the moment it is gone", func(w *World, cluster *v1alpha1.Cluster) {
		w.Delete(cluster)
		successor := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}, Spec: cluster.Spec}
		w.OnChange = func(change memapi.Change) {
			if change.After == nil && change.Before.GetUID() == cluster.UID {
				w.createIfAllowed(successor)
				w.createIfAllowed(extraMachine(successor))
			}
		}
	})
}

func abandonCluster(d dice) action {
	return onOne(d, "delete %s, abandoning what blocks it", func(w *World, cluster *v1alpha1.Cluster) {
		w.Annotate(cluster, v1alpha1.AbandonAnnotation, "true")
		w.Delete(cluster)
	})
}
