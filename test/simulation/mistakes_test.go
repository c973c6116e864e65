package simulation

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
)

func maxPods(value string) *runtime.RawExtension {
	return &runtime.RawExtension{Raw: []byte(`{"maxPods":` + value + `}`)}
}

func TestNothingIsMadeForANewClusterUntilItsMistakeIsCorrected(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := NewCluster("shop", 1, 1)
		cluster.Spec.Workers[0].Bootstrap.KubeletConfiguration = maxPods(`"lots"`)
		w.Create(cluster)
		w.Pass(time.Minute)
		wait := w.AwaitReason(cluster, v1alpha1.InvalidSpecReason)
		mentions(t, "the wait", wait.Message, "spec.workers[0].bootstrap.kubeletConfiguration.maxPods")
		mentions(t, "the fix", wait.Fix, "correct that field")
		equal(t, "resources", w.resourceIDs(), nil)
		w.Edit(cluster, func() { cluster.Spec.Workers[0].Bootstrap.KubeletConfiguration = maxPods("60") })
		w.Settle()
	})
}

func TestAMistakeInARunningClusterReplacesNoMachineAndWorkersStillHeal(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		before := w.resourceIDs()
		set := func(config *runtime.RawExtension) {
			w.Edit(cluster, func() {
				cluster.Spec.Workers[0].Bootstrap.KubeletConfiguration, cluster.Spec.ControlPlane.Bootstrap.KubeletConfiguration = config, config
			})
		}
		set(maxPods(`"lots"`))
		mentions(t, "the fix", w.AwaitReason(PoolOf(cluster), v1alpha1.InvalidSpecReason).Fix, "Cluster shop")
		w.AwaitReason(ControlPlaneOf(cluster), v1alpha1.InvalidSpecReason)
		w.Pass(time.Minute)
		equal(t, "resources", w.resourceIDs(), before)

		known := List(w, func(*v1alpha1.Machine) bool { return true })
		w.destroyHost(w.Workers(cluster)[0])
		equal(t, "the replacement's kubelet configuration", w.newcomer(known).Spec.Bootstrap.KubeletConfiguration, nil)
		set(nil)
		w.Settle()
	})
}

func TestAMistakeInASetOrAMachineOfTheUsersMakesNothing(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		before := w.resourceIDs()
		set, machine := NewMachineSet("batch", cluster, 1), NewMachine("extra", cluster)
		set.Spec.Template.Metadata.Labels["team"] = "Data Science"
		machine.Spec.NodeLabels = map[string]v1alpha1.LabelValue{"my team": "data"}
		w.Create(set)
		w.Create(machine)
		mentions(t, "the set's wait", w.AwaitReason(set, v1alpha1.InvalidSpecReason).Message, "labels.team")
		mentions(t, "the machine's wait", w.AwaitReason(machine, v1alpha1.InvalidSpecReason).Message, "nodeLabels.my team")
		w.Pass(time.Minute)
		equal(t, "resources", w.resourceIDs(), before)
	})
}

func TestNothingIsMadeForAClusterWhosePoolWouldHaveTheNameOfAnothers(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		first := w.running(1, 1, func(cluster *v1alpha1.Cluster) { cluster.Spec.Workers[0].Name = "eu-pool" })
		before, second := w.resourceIDs(), NewCluster("shop-eu", 1, 1)
		w.Create(second)
		mentions(t, "the wait", w.AwaitReason(second, v1alpha1.InvalidSpecReason).Message, "pool eu-pool of cluster shop")
		w.Pass(time.Minute)
		equal(t, "resources", w.resourceIDs(), before)
		equal(t, "the first is ready", w.Refresh(first) && v1alpha1.IsReady(first), true)
		w.Edit(second, func() { second.Spec.Workers[0].Name = "web" })
		w.Settle()
	})
}

// authorityUntil returns a cluster's own authority, which expires after a while.
func authorityUntil(t *testing.T, cluster *v1alpha1.Cluster, left time.Duration) *corev1.Secret {
	const lifetime = 10 * 365 * 24 * time.Hour
	pair, err := bootstrap.NewAuthority("own", time.Now().Add(left-lifetime))
	check(t, err)
	secret := NewAuthority(cluster)
	secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey] = pair.Cert, pair.Key
	return secret
}

func TestNothingIsMadeWithAnAuthorityThatHasExpired(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := NewCluster("shop", 1, 0)
		authority := authorityUntil(t, cluster, -time.Hour)
		w.Create(authority)
		w.Create(cluster)
		mentions(t, "the wait", w.AwaitReason(cluster, "InvalidAuthority").Message, "expired")
		w.Pass(time.Minute)
		equal(t, "resources", w.resourceIDs(), nil)
		w.Delete(authority)
		w.Settle()
	})
}

func TestAClusterThatOutlivesItsAuthorityIsStillLookedAfter(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.Create(authorityUntil(t, NewCluster("shop", 1, 0), 5*time.Minute))
		cluster := w.running(1, 0)
		w.Pass(6 * time.Minute)
		w.scaleWorkers(cluster, 1)
		w.Settle()
		equal(t, "workers", len(w.Workers(cluster)), 1)
	})
}

func TestAWorkerThatLostItsFinalizerInAnOutageGoesBeforeTheControlPlane(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := w.running(1, 2)
		w.Kill()
		for _, worker := range w.Workers(cluster) {
			w.Edit(worker, func() { worker.Finalizers = nil })
		}
		w.Delete(cluster)
		w.Start()
		w.AwaitGone(cluster)
	})
}
