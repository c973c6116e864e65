package simulation

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// runningFleet returns a template whose clusters are ready: a in the first wave, b and c in the second.
func (w *World) runningFleet(waves v1alpha1.Waves) *v1alpha1.ClusterTemplate {
	template := NewTemplate("base")
	template.Spec.Waves = waves
	template.Spec.Waves.ByLabel = "wave"
	w.Create(template)
	for i, name := range []string{"a", "b", "c"} {
		w.Create(NewClusterOf(template, name, min(i, 1)))
	}
	w.Settle()
	return template
}

func (w *World) cluster(name string) *v1alpha1.Cluster {
	cluster := &v1alpha1.Cluster{ObjectMeta: named(name)}
	w.Refresh(cluster)
	return cluster
}

// watchUpgrades returns what names the clusters that have ever had a host of the next release.
func (w *World) watchUpgrades() (upgraded func() string) {
	var names []string
	w.OnChange = func(change memapi.Change) {
		if machine, ok := change.After.(*v1alpha1.Machine); ok && machine.Spec.Version == nextVersion && !slices.Contains(names, v1alpha1.ClusterOf(machine)) {
			names = append(names, v1alpha1.ClusterOf(machine))
		}
	}
	return func() string { return strings.Join(names, " ") }
}

func TestABadVersionHaltsInTheFirstWaveWhereverThePlaneIsKilled(t *testing.T) {
	for point := 1; point < 60; point += 1 + int(*seed%3) {
		scenario(t, func(t *testing.T, w *World) {
			template, upgraded := w.runningFleet(v1alpha1.Waves{MaxAtOnce: 2}), w.watchUpgrades()
			w.must(w.Cloud.Configure(func(s *sim.Settings) {
				s.Faults = []sim.Fault{{Kind: sim.Fail, Type: sim.Kubeadm, Version: nextVersion}}
			}))
			w.KillAt(point, w.Start)
			w.Edit(template, func() { template.Spec.Version = nextVersion })
			mentions(t, "the wait", w.AwaitReason(template, v1alpha1.HaltedReason).Message, "wave 1 of 2, at cluster a: machine a-")
			w.Pass(time.Minute)
			equal(t, "the clusters that were touched", upgraded(), "a")

			w.Edit(template, func() { template.Spec.Version = FirstVersion })
			w.Settle()
		})
	}
}

func TestAClusterThatTurnsUnhealthyInTheSoakHaltsTheRollout(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		template, upgraded := w.runningFleet(v1alpha1.Waves{SoakSeconds: 120}), w.watchUpgrades()
		w.Edit(template, func() { template.Spec.Version = nextVersion })
		w.AwaitReason(template, v1alpha1.SoakingReason)
		w.Pass(time.Minute)
		w.killKubelet(w.Workers(w.cluster("a"))[0])
		w.AwaitReason(template, v1alpha1.HaltedReason)
		w.Pass(5 * time.Minute)
		equal(t, "the clusters that were touched", upgraded(), "a")
		equal(t, "it was healed", v1alpha1.IsReady(w.cluster("a")), true)

		w.ResumeRollout(template)
		w.Pass(110 * time.Second)
		equal(t, "the clusters that were touched in the second soak", upgraded(), "a")
		w.Pass(time.Minute)
		w.Settle()
		equal(t, "the order", upgraded(), "a b c")
	})
}

func TestToDeleteTheClusterThatFailedLiftsNoHalt(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		template, upgraded := w.runningFleet(v1alpha1.Waves{SoakSeconds: 120}), w.watchUpgrades()
		w.Edit(template, func() { template.Spec.Version = nextVersion })
		w.AwaitReason(template, v1alpha1.SoakingReason)
		canary := w.cluster("a")
		w.killKubelet(w.Workers(canary)[0])
		w.AwaitReason(template, v1alpha1.HaltedReason)
		w.Delete(canary)
		w.AwaitGone(canary)
		w.Pass(5 * time.Minute)
		equal(t, "the clusters that were touched", upgraded(), "a")

		w.ResumeRollout(template)
		w.Settle()
		equal(t, "the order", upgraded(), "a b c")
	})
}

func TestOnlyTheRolloutWaitsForAWindow(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		opens := time.Now().Add(10 * time.Minute).UTC()
		window := v1alpha1.MaintenanceWindow{Start: v1alpha1.TimeOfDay(opens.Format("15:04")), End: v1alpha1.TimeOfDay(opens.Add(time.Hour).Format("15:04"))}
		template, upgraded := w.runningFleet(v1alpha1.Waves{Windows: []v1alpha1.MaintenanceWindow{window}}), w.watchUpgrades()
		w.Edit(template, func() { template.Spec.Version = nextVersion })
		w.AwaitReason(template, v1alpha1.AwaitingWindowReason)

		sick := w.Workers(w.cluster("a"))[0]
		w.killKubelet(sick)
		w.Delete(w.cluster("c"))
		w.AwaitGone(sick, w.cluster("c"))
		w.Pass(time.Until(opens.Truncate(time.Minute)) - time.Second)
		equal(t, "the clusters that were touched before the window", upgraded(), "")
		w.Settle()
		equal(t, "the order", upgraded(), "a b")
	})
}

func TestARolloutThatIsCalledOffTouchesNoMore(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.runningFleet(v1alpha1.Waves{})
		upgraded, rollout := w.watchUpgrades(), &v1alpha1.ClusterRollout{ObjectMeta: named("all"), Spec: v1alpha1.ClusterRolloutSpec{Version: nextVersion}}
		w.Create(rollout)
		w.Await("the first is changed", func() bool { return upgraded() != "" })
		w.Edit(rollout, func() { rollout.Spec.Waves.CalledOff = rollout.Status.Revision })
		w.Pass(5 * time.Minute)
		equal(t, "the clusters that were touched", upgraded(), "a")
		equal(t, "the version of the first", w.cluster("a").Status.Version, nextVersion)
	})
}

func TestAPausedClusterHasItsTurnOnceItIsResumed(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		template, upgraded, paused := w.runningFleet(v1alpha1.Waves{}), w.watchUpgrades(), w.cluster("b")
		w.Edit(paused, func() { paused.Spec.Paused = true })
		w.Edit(template, func() { template.Spec.Version = nextVersion })
		w.AwaitReason(template, v1alpha1.ClustersPausedReason)
		w.Edit(paused, func() { paused.Spec.Paused = false })
		w.Settle()
		equal(t, "the order", upgraded(), "a c b")
	})
}

func TestAClusterIsHealedAndDeletedWithoutItsTemplate(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		template, cluster := w.runningFleet(v1alpha1.Waves{}), w.cluster("a")
		w.Delete(template)
		w.AwaitReason(template, v1alpha1.TemplateInUseReason)
		w.Edit(cluster, func() { cluster.Spec.Template = "mistyped" })
		w.Kill()
		w.Start()
		w.AwaitReason(cluster, v1alpha1.TemplateNotFoundReason)
		sick := w.Workers(cluster)[0]
		w.killKubelet(sick)
		w.AwaitGone(sick)
		w.Delete(cluster)
		w.AwaitGone(cluster)

		unfilled := NewClusterOf(NewTemplate("mistyped"), "d", 0)
		w.Create(unfilled)
		w.AwaitReason(unfilled, v1alpha1.TemplateNotFoundReason)
		w.Delete(unfilled)
		w.AwaitGone(unfilled)
	})
}

func TestATTLCountsFromWhenItIsSetAndCanBeExtended(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.Pass(5 * time.Minute)
		w.Edit(cluster, func() { cluster.Spec.TTL = &metav1.Duration{Duration: 2 * time.Minute} })
		w.Pass(110 * time.Second)
		w.Refresh(cluster)
		cluster.Status.Lifetime.ExtendedSeconds = 60
		w.must(w.user.Status().Update(context.Background(), cluster))
		w.Pass(time.Minute)
		equal(t, "it lives", w.Refresh(cluster) && cluster.DeletionTimestamp == nil, true)
		w.Pass(30 * time.Second)
		equal(t, "it lives", w.Refresh(cluster), false)
	})
}

func TestAProtectedMachineStopsTheClockAndNoExtensionIsLost(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.Edit(cluster, func() { cluster.Spec.TTL = &metav1.Duration{Duration: 2 * time.Minute} })
		w.Pass(time.Minute)
		w.Refresh(cluster)
		cluster.Status.Lifetime.ExtendedSeconds = 300
		w.must(w.user.Status().Update(context.Background(), cluster))
		machine := w.Workers(cluster)[0]
		w.Edit(machine, func() { metav1.SetMetaDataAnnotation(&machine.ObjectMeta, v1alpha1.ProtectAnnotation, "true") })
		w.Pass(10 * time.Minute)
		equal(t, "it lives", w.Refresh(cluster) && cluster.DeletionTimestamp == nil, true)

		w.Edit(machine, func() { delete(machine.Annotations, v1alpha1.ProtectAnnotation) })
		w.Pass(400 * time.Second)
		equal(t, "it lives", w.Refresh(cluster) && cluster.DeletionTimestamp == nil, true)
		w.Pass(5 * time.Minute)
		equal(t, "it lives", w.Refresh(cluster), false)
	})
}

func TestAClusterThatHasLostItsFinalizerStillExpires(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.Edit(cluster, func() { cluster.Spec.TTL = &metav1.Duration{Duration: time.Minute} })
		w.Pass(10 * time.Second)
		w.Kill()
		w.Pass(time.Minute)
		w.Edit(cluster, func() { cluster.Finalizers = nil })
		w.Start()
		w.AwaitGone(cluster)
	})
}

func TestADeleteFinishesThoughItsReceiptCannotBeWritten(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := w.running(1, 1)
		w.mishaps.recordsRefused = true
		w.Delete(cluster)
		w.AwaitGone(cluster)
	})
}
