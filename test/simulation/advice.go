package simulation

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/test/simulation/memapi"
)

// followAdvice is Settle with a user at hand, who mends only what Slipway must leave to a person.
func (w *World) followAdvice() {
	const attention = 2 * time.Second
	if len(w.planes) > 1 {
		w.Pass(2 * lifecycle.Resync) // A plane at rest takes this long to see that it has been superseded.
	}
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); {
		for _, plane := range w.planes {
			plane.releaseCopies()
			plane.clearUpAfterDrops()
			for _, obj := range memapi.All[v1alpha1.Object](plane.API.Objects) {
				plane.mend(obj)
			}
		}
		if w.Within(attention, w.settled) {
			return
		}
	}
	w.abortUnsettled()
}

func (w *World) mend(obj v1alpha1.Object) {
	if cluster, ok := obj.(*v1alpha1.Cluster); ok && cluster.Spec.Paused {
		cluster = cluster.DeepCopy()
		w.Edit(cluster, func() { cluster.Spec.Paused = false })
	}
	if cluster, ok := obj.(*v1alpha1.Cluster); ok && cluster.DeletionTimestamp != nil && !lifecycle.Abandoning(cluster) && w.mustBeAbandoned(cluster) {
		w.Annotate(cluster.DeepCopy(), v1alpha1.AbandonAnnotation, "true")
	}
	wait := obj.GetProgress().Waiting
	if wait != nil && wait.Reason == v1alpha1.TemplateInUseReason {
		for _, cluster := range List(w, func(c *v1alpha1.Cluster) bool { return c.Spec.Template == obj.GetName() }) {
			w.Edit(cluster, func() { cluster.Spec.Template = "" })
		}
	}
	if wait == nil || w.ending(obj) {
		return
	}
	switch rollout, isRollout := obj.(v1alpha1.Rollout); {
	case isRollout && strings.Contains(wait.Message, "cannot be downgraded"), wait.Reason == v1alpha1.TemplateNotFoundReason:
		w.tracef("ADVICE delete %s", memapi.KeyOf(obj))
		w.Delete(obj)
	case kinds.IsTask(obj) && wait.Fix != "" && wait.Reason != v1alpha1.StoreFailedReason && wait.Reason != v1alpha1.SnapshotFailedReason && wait.Reason != v1alpha1.PausedReason:
		w.tracef("ADVICE delete %s", memapi.KeyOf(obj))
		w.Delete(obj)
	case wait.Reason == v1alpha1.StoreFailedReason:
		w.createIfAllowed(storeSecret(obj.GetNamespace()))
	case wait.Reason == v1alpha1.RotationRefusedReason:
		cluster, _ := lifecycle.Copy(obj).(*v1alpha1.Cluster)
		w.Edit(cluster, func() { cluster.Spec.Rotation = v1alpha1.Rotation{} })
	case wait.Reason == v1alpha1.ChangingKeysReason && wait.Fix != "", wait.Reason == v1alpha1.KeepsFailingReason:
		_, command, _ := strings.Cut(wait.Fix, "slipway delete machine ")
		for _, machine := range List(w, func(m *v1alpha1.Machine) bool {
			return m.Namespace == obj.GetNamespace() && strings.HasPrefix(command+" ", m.Name+" ")
		}) {
			w.tracef("ADVICE delete %s", memapi.KeyOf(machine))
			w.Delete(machine)
		}
	case wait.Reason == v1alpha1.HaltedReason || wait.Reason == v1alpha1.CalledOffReason:
		w.tracef("ADVICE resume %s", memapi.KeyOf(obj))
		w.ResumeRollout(lifecycle.Copy(rollout))
	case wait.Reason == "ClusterNotFound" && w.audit.clusterOf(obj) == nil, wait.Reason == "ClusterReplaced", beyondRepair(obj),
		wait.Reason == "BootstrapFailed" && w.audit.clusterOf(obj) != nil && !w.audit.clusterOf(obj).Initialized():
		w.tracef("ADVICE delete %s", memapi.KeyOf(obj))
		w.Delete(obj)
	case wait.Reason == "MachineJoining" && strings.Contains(wait.Fix, "slipway delete machine") && w.lostQuorumUnseen(w.audit.clusterOf(obj)):
		for _, machine := range w.ControlPlanes(w.audit.clusterOf(obj)) {
			w.tracef("ADVICE delete %s", memapi.KeyOf(machine))
			w.Delete(machine)
		}
	case strings.Contains(wait.Fix, "slipway etcd restore") && obj.GetAnnotations()[v1alpha1.RestoreAnnotation] == "":
		clusters := List(w, func(cluster *v1alpha1.Cluster) bool { return memberOf(cluster, obj) })
		if len(clusters) == 1 && !w.ending(clusters[0]) && !w.hasQuorum(clusters[0].Status.Ledger.Owner) {
			w.tracef("ADVICE restore etcd of %s", memapi.KeyOf(obj))
			w.RestoreEtcd(clusters[0])
		}
	}
}

// lostQuorumUnseen is true for a cluster whose state is from before it came up, and whose etcd has since lost its quorum.
func (w *World) lostQuorumUnseen(cluster *v1alpha1.Cluster) bool {
	return cluster != nil && !cluster.Initialized() && w.audit.doubted(cluster) && !w.hasQuorum(cluster.Status.Ledger.Owner)
}

// mustBeAbandoned is true if an edit has taken that annotation since its machines were abandoned, and if its credentials have gone with its namespace.
func (w *World) mustBeAbandoned(cluster *v1alpha1.Cluster) bool {
	secret := NewSecret(cmp.Or(cluster.Status.Ledger.Access.SecretName, secretNameOf(cluster)), "")
	secret.Namespace = cluster.Namespace
	return cluster.Status.AbandonedMachines != nil || secret.Name != "" && !w.Refresh(secret) && w.ending(secret)
}

// beyondRepair is true for a cluster that has lost its address, and for an
// unhealthy machine that no parent replaces: it has none, or it is a first
// machine whose kubeadm failed, which is kept for its log.
func beyondRepair(obj v1alpha1.Object) bool {
	switch obj := obj.(type) {
	case *v1alpha1.Cluster:
		return obj.Status.Waiting.Reason == v1alpha1.ResourcesBlockedReason && slices.ContainsFunc(obj.Status.Ledger.Entries, isLost)
	case *v1alpha1.MachineSet: // It has the machines of a pool that the spec lacks, and heals none.
		return ptr.Deref(obj.Spec.Remediation.MaxInFlight, 1) == 0 && metav1.GetControllerOfNoCopy(obj) == nil && obj.Status.Waiting.Reason == "MachinesNotReady"
	case *v1alpha1.Machine:
		first := obj.Annotations[v1alpha1.InitAnnotation] != "" || obj.Annotations[v1alpha1.RestoreAnnotation] != ""
		failed := first && obj.Status.NodeRef == nil && !slices.ContainsFunc(obj.Status.Ledger.Entries, isLost)
		return metav1.GetControllerOfNoCopy(obj) == nil && family.Unhealthy(obj) || failed && (family.Unhealthy(obj) || obj.Status.Waiting.Reason == "BootstrapFailed")
	}
	return false
}

func isLost(entry v1alpha1.LedgerEntry) bool {
	return entry.Problem != nil && entry.Problem.Class == v1alpha1.Lost
}
