package simulation

import (
	"fmt"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/provider/sim"
)

var noAPIServer = sim.Fault{Kind: sim.Fail, Type: sim.APIServer}

// addBadFlag starts a rollout whose first machine becomes an etcd voter and never a Node, and returns that machine.
func (w *World) addBadFlag(cluster *v1alpha1.Cluster) *v1alpha1.Machine {
	known := List(w, Every[*v1alpha1.Machine])
	w.SetFault(noAPIServer)
	w.Edit(cluster, func() {
		cluster.Spec.ControlPlane.ClusterConfiguration.APIServer.ExtraArgs = []v1alpha1.Arg{{Name: "audit-policy-file", Value: "/missing"}}
	})
	dud := w.newcomer(known)
	w.AwaitReason(dud, "BootstrapFailed")
	return dud
}

func (w *World) takeBackBadFlag(cluster *v1alpha1.Cluster) {
	w.Edit(cluster, func() { cluster.Spec.ControlPlane.ClusterConfiguration.APIServer.ExtraArgs = nil })
}

func TestBadFlagIsExplainedAndCanBeTakenBack(t *testing.T) {
	for _, replicas := range []int{1, 3} {
		t.Run(fmt.Sprint(replicas), func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(int32(replicas), 1)
				before, voters := w.ControlPlanes(cluster), w.recordVoters(t, cluster)
				dud := w.addBadFlag(cluster)
				w.Pass(time.Minute)
				mentions(t, "the log", dud.Status.Waiting.Log, bootstrap.FailureMarker)
				mentions(t, "the control plane's advice", w.AwaitReason(ControlPlaneOf(cluster), "MachineJoining").Fix, "slipway logs machine "+dud.Name)
				seen, err := w.Inside(cluster).Members(t.Context())
				check(t, err)
				equal(t, "it has a Node", w.Node(cluster, dud.Name) != nil, false)
				equal(t, "its member answers", seen.Of(dud).Healthy, false)

				calls := w.recordCalls()
				w.takeBackBadFlag(cluster)
				takes(t, "going back", 0, time.Minute, w.Settle)
				order := []string{"api:remove-member", "instance:delete"}
				equal(t, "calls", calls.of(order...), order)
				equal(t, "voters", *voters, []int{replicas, replicas + 1, replicas})
				equal(t, "machines", names(w.ControlPlanes(cluster)), names(before))
			})
		})
	}
}

func TestVoterWithNoNodeCanBeDeletedOrAbandoned(t *testing.T) {
	for _, abandon := range []string{"", "true"} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(1, 0)
			w.recordVoters(t, cluster)
			dud := w.addBadFlag(cluster)
			w.Annotate(dud, v1alpha1.AbandonAnnotation, abandon)
			w.Delete(dud)
			takes(t, "the delete", 0, time.Minute, func() { w.AwaitGone(dud) })
			equal(t, "it has a member", w.Members(cluster).Of(dud) != nil, false)
		})
	}
}

func TestBadFlagIsTakenBackWhileAnotherMemberIsDown(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		before := w.ControlPlanes(cluster)
		w.addBadFlag(cluster)
		w.recordVoters(t, cluster)
		w.destroyHost(before[0])
		w.ClearFault(noAPIServer)
		w.takeBackBadFlag(cluster)
		takes(t, "going back", 0, 2*time.Minute, w.Settle)
		equal(t, "survivors", survivors(before, w.ControlPlanes(cluster)), names(before[1:]))
	})
}

func TestVoterWithNoNodeStaysWhileTheQuorumRestsOnIt(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		before := w.ControlPlanes(cluster)
		w.SetFault(noAPIServer)
		w.Delete(before[0])
		dud := w.newcomer(before)
		w.AwaitReason(dud, "BootstrapFailed")
		w.Calm()
		w.recordVoters(t, cluster)
		calls := w.recordCalls()
		w.destroyHost(before[1])
		w.Delete(dud)
		w.Settle()
		var removed []string
		for _, call := range *calls {
			if call.Operation == "remove-member" {
				removed = append(removed, call.ID)
			}
		}
		equal(t, "members removed", removed, []string{before[1].Name, dud.Name})
	})
}

func TestProtectedMachineStopsAChangeBeforeItBegins(t *testing.T) {
	for name, change := range map[string]func(*v1alpha1.Cluster){
		"scale-down": func(cluster *v1alpha1.Cluster) { cluster.Spec.ControlPlane.Replicas = new(int32(1)) },
		"upgrade":    func(cluster *v1alpha1.Cluster) { cluster.Spec.Version = "v1.34.0" },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(3, 0)
				machines, before := w.ControlPlanes(cluster), w.resourceIDs()
				for _, machine := range machines[1:] {
					w.Annotate(machine, v1alpha1.ProtectAnnotation, "true")
				}
				w.Edit(cluster, func() { change(cluster) })
				w.Pass(time.Minute)
				mentions(t, "the advice", w.AwaitReason(ControlPlaneOf(cluster), "Protected").Fix, machines[1].Name+" slipway.dev/protect-")
				equal(t, "resources", w.resourceIDs(), before)
				for _, machine := range machines[1:] {
					w.Annotate(machine, v1alpha1.ProtectAnnotation, "")
				}
				w.Settle()
			})
		})
	}
}
