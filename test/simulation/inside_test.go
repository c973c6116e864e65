package simulation

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider/sim"
)

func withCloudDrivers(cluster *v1alpha1.Cluster) { cluster.Spec.Provider.Sim.CloudDrivers = true }

func (w *World) provision(cluster *v1alpha1.Cluster, name string, policy sim.ReclaimPolicy) {
	_, err := w.Cloud.Provision(cluster, name, policy)
	w.must(err)
}

func (w *World) namesMadeInside() (names []string) {
	for _, resource := range w.Resources() {
		if madeInside(resource) {
			names = append(names, resource.Name)
		}
	}
	return names
}

func TestWhatAClusterMadeGoesWithIt(t *testing.T) {
	for api, kept := range map[string][]string{"up": {"retained", "unclaimed"}, "down": {"retained", "unclaimed", "late"}} {
		t.Run("its API is "+api, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(1, 1, withCloudDrivers)
				_, err := w.Cloud.Expose(cluster, "default/web")
				check(t, err)
				w.provision(cluster, "scratch", sim.ReclaimDelete)
				w.provision(cluster, "retained", sim.ReclaimRetain)
				w.provision(cluster, "unclaimed", sim.Unclaimed)
				w.Pass(2 * lifecycle.Resync)
				w.provision(cluster, "late", sim.ReclaimDelete)
				if api == "down" {
					w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.API})
				}
				w.Delete(cluster)
				w.AwaitGone(cluster)
				equal(t, "what is left", w.namesMadeInside(), kept)
				mentions(t, "the warnings", strings.Join(w.Events.Warnings, "\n"), kept...)
			})
		})
	}
}

func TestWhatAHostMadeGoesThoughItCameUpDuringTheDelete(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster, launching := NewCluster("shop", 1, 1), false
		withCloudDrivers(cluster)
		w.OnCall = func(call sim.Call) {
			if call.Type == sim.Instance && !launching {
				launching = true
				w.StallAt(1, time.Second)
			}
		}
		w.Create(cluster)
		w.Await("the first host is about to be made", func() bool { return launching })
		w.HoldCache("MachineSet", 10*time.Second) // The control plane is deleted only after the workers.
		w.Delete(cluster)
		w.Pass(time.Second / 2)
		equal(t, "the last inventory is taken", w.Refresh(cluster) && cluster.Status.Ledger.Inventory.Final, true)
		w.Pass(5 * time.Second)
		_, err := w.Cloud.Expose(cluster, "default/web")
		check(t, err)
		w.AwaitGone(cluster)
		equal(t, "resources", w.resourceIDs(), nil)
	})
}

func TestANewClusterThatIsTooLargeWaitsUntilItShrinks(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := NewCluster("shop", 1, 1)
		cluster.Spec.Workers[0].Bootstrap.PreKubeadmCommands = []string{strings.Repeat("a", 300<<10)}
		cluster.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: strings.Repeat("a", 250<<10)}
		w.Create(cluster)
		mentions(t, "the wait", w.AwaitReason(cluster, v1alpha1.TooLargeReason).Message, "the limit is 512 KiB")
		w.Pass(2 * lifecycle.Resync)
		equal(t, "the resources", w.resourceIDs(), nil)
		w.Annotate(cluster, corev1.LastAppliedConfigAnnotation, "")
		w.Settle()
	})
}
