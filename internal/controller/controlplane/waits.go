package controlplane

import (
	"fmt"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/workload"
)

// A wait gets its fix once it has lasted longer than it does when all is well.
const (
	// machinePatience is for a machine to come up, or to go.
	machinePatience = 10 * time.Minute
	// memberPatience counts from a machine's creation: its member cannot be asked until its kubelet has listed its pod.
	memberPatience = 5 * time.Minute
	// callPatience is for calls that fail.
	callPatience = time.Minute
)

func (s situation) joining(machine *v1alpha1.Machine) *lifecycle.Wait {
	return s.comingUp(machine, lifecycle.Waitf(v1alpha1.MachineJoiningReason, "Machine %s has not joined yet", machine.Name))
}

func (s situation) notReady(machine *v1alpha1.Machine) *lifecycle.Wait {
	return s.comingUp(machine, lifecycle.Waitf(v1alpha1.MachinesNotReadyReason, "Machine %s is not ready", machine.Name))
}

func (s situation) comingUp(machine *v1alpha1.Machine, wait *lifecycle.Wait) *lifecycle.Wait {
	fix := fmt.Sprintf("read `slipway logs machine %s`. Then correct the spec, or %s", reference(machine), replace(machine))
	return s.onMachine(machine, wait.Poll(2*lifecycle.PollInterval), machine.CreationTimestamp.Time, fix)
}

func (s situation) leaving(machine *v1alpha1.Machine) *lifecycle.Wait {
	wait := lifecycle.Waitf(v1alpha1.MachinesDeletingReason, "Machine %s must go first", machine.Name).Poll(5 * lifecycle.PollInterval)
	if machine.DeletionTimestamp == nil { // It was deleted just now.
		return wait
	}
	return s.onMachine(machine, wait, machine.DeletionTimestamp.Time, "see what holds it: slipway why machine "+reference(machine))
}

// onMachine gives a wait the machine's own fix, or else another once the wait is overdue.
func (s situation) onMachine(machine *v1alpha1.Machine, wait *lifecycle.Wait, since time.Time, fix string) *lifecycle.Wait {
	switch own := machine.Status.Waiting; {
	case own != nil && own.Fix != "" && machine.Status.ObservedGeneration == machine.Generation:
		wait.Message, wait.Fix = wait.Message+": "+own.Message, own.Fix
	case s.now.Sub(since) > machinePatience:
		wait.Fix = fix
	}
	return wait
}

// unhealthy is the wait for a member that does not serve, and that nothing clears away.
func (s situation) unhealthy(member workload.Member) *lifecycle.Wait {
	if member.Alarm != "" {
		return etcdUnhealthy("etcd member %s reports: %s", member, member.Alarm).
			WithFix("mend that with etcdctl in the member's pod, and end with `etcdctl alarm disarm`; or go back to a snapshot with `slipway etcd restore`.")
	}
	if err := s.members.CheckRemoval(&member); err != nil {
		return etcdUnhealthy("etcd member %s is not healthy, and cannot be removed: %v", member, err).
			WithFix("bring back the control-plane hosts that are down, and their kubelets; or go back to a snapshot with `slipway etcd restore`.")
	}
	machine := find(s.machines, func(m *v1alpha1.Machine) bool {
		own := s.members.Of(m)
		return own != nil && own.ID == member.ID
	})
	if machine == nil {
		return etcdUnhealthy("etcd member %s has no machine, and does not vote", member).
			WithFix("promote or remove it with etcdctl, in the pod of another member.")
	}
	wait := etcdUnhealthy("the etcd member of Machine %s is unhealthy or behind", machine.Name)
	if s.now.Sub(machine.CreationTimestamp.Time) > memberPatience {
		wait.Fix = "if it does not recover, " + replace(machine)
	}
	return wait
}

func etcdUnhealthy(format string, args ...any) *lifecycle.Wait {
	return lifecycle.Waitf(v1alpha1.EtcdUnhealthyReason, format, args...).Poll(2 * lifecycle.PollInterval)
}

// heldBy says what is not begun for the sake of a protected machine.
func heldBy(machine *v1alpha1.Machine, what string) *lifecycle.Wait {
	return lifecycle.Waitf(v1alpha1.ProtectedReason, "machine %s is protected, so %s", machine.Name, what).
		WithFix("to lift its protection: kubectl annotate machine.slipway.dev %s %s-", reference(machine), v1alpha1.ProtectAnnotation)
}

func replace(machine *v1alpha1.Machine) string {
	if v1alpha1.Protected(machine) {
		return fmt.Sprintf("remove its annotation %s and replace it: slipway delete machine %s", v1alpha1.ProtectAnnotation, reference(machine))
	}
	return "replace it: slipway delete machine " + reference(machine)
}

// reference names a machine on a command line.
func reference(machine *v1alpha1.Machine) string {
	return machine.Name + lifecycle.NamespaceFlag(machine)
}

func (w *work) restoreCommand() string {
	if w.cluster.Store() != nil {
		return "slipway etcd restore " + w.cluster.Name + " --from-store latest" + lifecycle.NamespaceFlag(w.cluster)
	}
	return "slipway etcd restore " + w.cluster.Name + " SNAPSHOT" + lifecycle.NamespaceFlag(w.cluster)
}

// ifItLasts gives a fix to a wait for calls that have kept failing.
func (w *work) ifItLasts(wait *lifecycle.Wait, fix string) *lifecycle.Wait {
	if last := w.Object.Status.Waiting; last != nil && last.Reason == wait.Reason && w.Clock.Since(last.Since.Time) >= callPatience {
		wait.Fix = fix
	}
	return wait
}
