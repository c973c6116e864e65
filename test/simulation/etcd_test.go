package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

func (w *World) snapshotParts() (names []string) {
	for _, part := range List(w, func(s *corev1.Secret) bool { return strings.Contains(s.Name, "-snapshot-") }) {
		names = append(names, part.Name)
	}
	return names
}

func (w *World) nodeNames(t *testing.T, cluster *v1alpha1.Cluster) (names []string) {
	nodes, err := w.Inside(cluster).Nodes(t.Context())
	check(t, err)
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}

func (w *World) awaitRefusal(cluster *v1alpha1.Cluster, snapshot string) *v1alpha1.RefusedRestore {
	controlPlane := ControlPlaneOf(cluster)
	w.Await("the restore is refused", func() bool {
		w.Refresh(controlPlane)
		refused := controlPlane.Status.RefusedRestore
		return refused != nil && refused.Snapshot == snapshot && controlPlane.Annotations[v1alpha1.RestoreAnnotation] != snapshot
	})
	return controlPlane.Status.RefusedRestore
}

func TestRefusedRestoreDestroysNothingAndLeavesNothing(t *testing.T) {
	for reason, ask := range map[string]func(*World, *v1alpha1.Cluster) string{
		"Protected": func(w *World, cluster *v1alpha1.Cluster) string {
			w.Annotate(w.ControlPlanes(cluster)[2], v1alpha1.ProtectAnnotation, "true")
			return w.RestoreEtcdFrom(cluster, w.SnapshotEtcd(cluster))
		},
		"SnapshotMissing": func(w *World, cluster *v1alpha1.Cluster) string {
			w.Annotate(ControlPlaneOf(cluster), v1alpha1.RestoreAnnotation, "nowhere-1")
			return "nowhere-1"
		},
		"SnapshotDamaged": func(w *World, cluster *v1alpha1.Cluster) string {
			return w.RestoreEtcdFrom(cluster, w.SnapshotEtcd(cluster)[1:])
		},
		"SnapshotOfAnotherCluster": func(w *World, cluster *v1alpha1.Cluster) string {
			snapshot, err := w.Cloud.Snapshot("another")
			w.must(err)
			return w.RestoreEtcdFrom(cluster, snapshot)
		},
		"BootstrapFailed": func(w *World, cluster *v1alpha1.Cluster) string {
			w.addBadFlag(cluster)
			return w.RestoreEtcdFrom(cluster, w.SnapshotEtcd(cluster))
		},
	} {
		t.Run(reason, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(3, 0)
				before := w.ControlPlanes(cluster)
				equal(t, "the reason", w.awaitRefusal(cluster, ask(w, cluster)).Reason, reason)

				// With its cause gone, the request does not come true.
				w.Annotate(before[2], v1alpha1.ProtectAnnotation, "")
				w.takeBackBadFlag(cluster)
				w.Pass(time.Minute)
				w.Settle()
				equal(t, "machines", names(w.ControlPlanes(cluster)), names(before))
				equal(t, "parts left", w.snapshotParts(), nil)
			})
		})
	}
}

func TestSecondRestoreIsRefusedUnlessTheFirstIsStuck(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		snapshot, known, controlPlane := w.SnapshotEtcd(cluster), w.ControlPlanes(cluster), ControlPlaneOf(cluster)
		w.SetFault(sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm})
		first := w.RestoreEtcdFrom(cluster, snapshot)
		w.AwaitReason(controlPlane, "MachinesDeleting")
		equal(t, "the reason", w.awaitRefusal(cluster, w.RestoreEtcdFrom(cluster, snapshot)).Reason, "RestoreUnderWay")

		failed := w.newcomer(known)
		w.AwaitReason(failed, "BootstrapFailed")
		equal(t, "its snapshot", failed.Annotations[v1alpha1.RestoreAnnotation], first)
		w.Calm()
		w.Pass(time.Minute)
		w.RestoreEtcdFrom(cluster, snapshot)
		w.Settle()
		equal(t, "parts left", w.snapshotParts(), nil)
	})
}

func TestRestoredMachineThatFailsFollowsACorrectedSpec(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := w.running(1, 0)
		dud := w.addBadFlag(cluster)
		known := w.ControlPlanes(cluster)
		w.destroyHost(dud)
		w.AwaitReason(ControlPlaneOf(cluster), "APIUnreachable")
		w.RestoreEtcd(cluster)
		w.AwaitReason(w.newcomer(known), "BootstrapFailed")
		w.Calm()
		w.takeBackBadFlag(cluster)
		w.Settle()
	})
}

func TestPartsOfAnAbandonedUploadGo(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.Annotate(ControlPlaneOf(cluster), v1alpha1.SnapshotUploadAnnotation, time.Now().Format(time.RFC3339))
		w.Pass(4 * time.Minute)
		_, err := secrets.StoreSnapshot(t.Context(), w.user, cluster, "slow", make([]byte, 1<<20))
		check(t, err)
		w.Pass(4 * time.Minute)
		equal(t, "parts of an upload that may go on", len(w.snapshotParts()), 2)
		w.Pass(2 * time.Minute)
		equal(t, "parts left", w.snapshotParts(), nil)
	})
}

func TestNodesAgreeWithMachinesAfterARestore(t *testing.T) {
	for name, podRange := range map[string]string{"workers register again": "", "workers with pod ranges are replaced": "10.244.9.0/24"} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(3, 2)
				usersOwn := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "the-users-own"}, Spec: corev1.NodeSpec{PodCIDR: podRange}}
				check(t, w.Inside(cluster).CreateNode(t.Context(), usersOwn))
				snapshot := w.SnapshotEtcd(cluster)
				w.Edit(cluster, func() { cluster.Spec.Workers[0].Bootstrap.PreKubeadmCommands = []string{"true"} })
				w.Pass(time.Minute)
				w.Settle()
				workers := w.Workers(cluster)
				agree := func() {
					wanted := slices.Sorted(slices.Values(append(names(List(w, Every[*v1alpha1.Machine])), usersOwn.Name)))
					equal(t, "Nodes", w.nodeNames(t, cluster), wanted)
				}

				w.RestoreEtcdFrom(cluster, snapshot)
				// A reconcile that began before the restore may still write that the cluster is ready.
				takes(t, "showing the restore", 0, time.Second, func() {
					w.Await("the cluster is not ready", func() bool { return w.Refresh(cluster) && !v1alpha1.IsReady(cluster) })
				})
				w.OnChange = func(change memapi.Change) {
					if changed, ok := change.After.(*v1alpha1.Cluster); ok && v1alpha1.IsReady(changed) {
						agree()
					}
				}
				takes(t, "the rest of the restore", 0, time.Minute-time.Second, w.Settle)
				agree()
				equal(t, "the workers stayed", len(survivors(workers, w.Workers(cluster))) > 0, podRange == "")
			})
		})
	}
}
