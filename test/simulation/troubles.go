package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// troubles are what nobody asks for.
var troubles = []weighted{
	{5, crash},
	{2, stall},
	{4, staleCache},
	{2, apiFault},
	{7, cloudFault},
	{1, clusterFault},
	{1, nodelessVoter},
	{3, removeResource},
	{1, killKubelet},
	{1, deleteNode},
	{1, deleteKubeconfig},
	{3, credentialsTrouble},
	{1, restoreBackup},
	{1, restoreOldSnapshot},
}

// points is how far ahead a mishap lies in wait.
func (d dice) points() int { return 1 + d.IntN(oneOf(d, 10, 40, 150)) }

func crash(d dice) action {
	points, downtime := d.points(), d.duration(oneOf(d, 100*time.Millisecond, 6*time.Second))
	return action{fmt.Sprintf("kill the controllers %d points on, for %s", points, downtime), func(w *World) { w.CrashAt(points, downtime) }}
}

func stall(d dice) action {
	points, duration := d.points(), d.duration(8*time.Second)
	return action{fmt.Sprintf("stall a pass %d points on, for %s", points, duration), func(w *World) { w.StallAt(points, duration) }}
}

// restoreBackup leaves out the times when something is being deleted, or has its ID only in its status, since a backup forgets that.
func restoreBackup(dice) action {
	return action{"restore all objects from a backup, without their status", func(w *World) {
		forgotten := func(obj client.Object) bool {
			own, ok := obj.(v1alpha1.Object)
			return obj.GetDeletionTimestamp() != nil || ok && v1alpha1.ClaimedID(own) != "" && v1alpha1.IdentityOf(own).ID != v1alpha1.ClaimedID(own)
		}
		if List(w, forgotten) == nil {
			w.Kill()
			w.RestoreBackup()
			w.Start()
		}
	}}
}

func staleCache(d dice) action {
	kind, duration := oneOf(d, kinds.Family...).Name, d.duration(oneOf(d, time.Second, 6*time.Second))
	return action{fmt.Sprintf("freeze the cache of %ss for %s", kind, duration), func(w *World) { w.HoldCache(kind, duration) }}
}

func apiFault(d dice) action {
	count := 1 + d.IntN(oneOf(d, 3, 12))
	if d.IntN(2) == 0 {
		return action{fmt.Sprintf("fail the next %d writes to the API", count), func(w *World) { w.FailWrites(count) }}
	}
	return action{fmt.Sprintf("lose the replies to the next %d writes to the API", count), func(w *World) { w.LoseReplies(count) }}
}

// ResourceTypes are the types that a ledger can hold.
var ResourceTypes = append(slices.Clone(sim.Types), sim.Target)

func cloudFault(d dice) action {
	return setFault(d, sim.Fault{
		Kind: oneOf(d, sim.FaultKinds...), Type: oneOf(d, append([]string{sim.Instance, sim.Instance}, ResourceTypes...)...),
		Operation: oneOf(d, "", sim.Create, sim.Create, sim.Observe, sim.Delete),
	})
}

func clusterFault(d dice) action {
	return setFault(d, oneOf(d, sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm}, sim.Fault{Kind: oneOf(d, sim.Deny, sim.Hang, sim.LoseReply), Type: sim.API}))
}

// nodelessVoter replaces a control-plane machine while API servers do not start.
func nodelessVoter(d dice) action {
	fault, n := setFault(d, sim.Fault{Kind: sim.Fail, Type: sim.APIServer}), d.IntN(6)
	return action{fmt.Sprintf("%s, and delete control-plane machine #%d", fault.text, n), func(w *World) {
		fault.do(w)
		if machines := List(w, func(m *v1alpha1.Machine) bool { return m.IsControlPlane() && !v1alpha1.Protected(m) }); machines != nil {
			w.Delete(machines[n%len(machines)])
		}
	}}
}

func setFault(d dice, fault sim.Fault) action {
	duration := d.duration(oneOf(d, 2*time.Second, 20*time.Second))
	return action{fmt.Sprintf("set the fault %q for %s", fault, duration), func(w *World) {
		w.SetFault(fault)
		w.timeline.after(duration, func() { w.ClearFault(fault) })
	}}
}

func removeResource(d dice) action {
	resourceType, n := oneOf(d, append([]string{sim.Instance, sim.Instance, sim.Instance, sim.Instance}, sim.Types...)...), d.IntN(6)
	return action{fmt.Sprintf("remove %s #%d by hand", resourceType, n), func(w *World) {
		made := slices.DeleteFunc(w.Resources(), func(r sim.Resource) bool { return r.Type != resourceType || r.Tags[sim.OwnerTag] == "" })
		if len(made) > 0 {
			w.RemoveByHand(made[n%len(made)].ID)
		}
	}}
}

func killKubelet(d dice) action {
	return onOne(d, "kill the kubelet of %s", func(w *World, machine *v1alpha1.Machine) {
		if machine.Status.NodeRef != nil {
			w.traceRefusal(w.Cloud.KillKubelet(machine.Status.Ledger.ID(provider.HostKey)))
		}
	})
}

func deleteNode(d dice) action {
	return onOne(d, "delete the Node of %s", func(w *World, machine *v1alpha1.Machine) {
		settings, err := w.Cloud.Settings()
		w.must(err)
		cluster := w.clusterWithID(machine.Status.Ledger.Cluster)
		if cluster != nil && !slices.Contains(settings.Faults, sim.Fault{Kind: sim.Hang, Type: sim.API}) {
			w.traceRefusal(w.Inside(cluster.DeepCopy()).DeleteNode(context.Background(), machine.Name))
		}
	})
}

func deleteKubeconfig(d dice) action {
	return onOne(d, "delete the kubeconfig of %s", func(w *World, cluster *v1alpha1.Cluster) {
		kubeconfig := NewSecret(secrets.KubeconfigName(cluster), "")
		if kubeconfig.Namespace = cluster.Namespace; w.API.Objects.Find(memapi.KeyOf(kubeconfig)) != nil {
			w.Delete(kubeconfig)
		}
	})
}
