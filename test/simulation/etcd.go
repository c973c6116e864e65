package simulation

import (
	"context"
	"fmt"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/secrets"
)

// SnapshotEtcd returns a snapshot of a cluster as it is now, or as it was when its API last answered.
func (w *World) SnapshotEtcd(cluster *v1alpha1.Cluster) []byte {
	w.Refresh(cluster)
	snapshot, err := w.Cloud.Snapshot(cluster.Status.Ledger.Owner)
	w.must(err)
	return snapshot
}

// RestoreEtcd asks for a restore from a snapshot that lacks nothing.
func (w *World) RestoreEtcd(cluster *v1alpha1.Cluster) {
	w.RestoreEtcdFrom(cluster, w.SnapshotEtcd(cluster))
}

// RestoreEtcdFrom asks for a restore as a user of kubectl would, with no check, and returns the snapshot's name.
func (w *World) RestoreEtcdFrom(cluster *v1alpha1.Cluster, snapshot []byte) string {
	w.Refresh(cluster)
	name, err := secrets.StoreSnapshot(context.Background(), w.user, cluster, fmt.Sprintf("%08x", w.chance.Uint32()), bootstrap.Compress(snapshot))
	w.must(err)
	w.Annotate(ControlPlaneOf(cluster), v1alpha1.RestoreAnnotation, name)
	return name
}

// restoreOldSnapshot goes back to a snapshot that has the Node of a machine that is gone, and lacks that of its successor.
func restoreOldSnapshot(d dice) action {
	age := d.duration(6 * time.Second)
	return onOne(d, "take an etcd snapshot, delete %s, and restore the snapshot after "+age.String(), func(w *World, machine *v1alpha1.Machine) {
		id := machine.Status.Ledger.Cluster
		cluster := w.clusterWithID(id)
		if cluster == nil || !cluster.Initialized() || v1alpha1.Protected(machine) {
			return
		}
		snapshot := w.SnapshotEtcd(cluster.DeepCopy())
		w.Delete(machine)
		w.timeline.after(age, func() {
			if cluster := w.clusterWithID(id); cluster != nil && !w.ending(cluster) && w.Refresh(ControlPlaneOf(cluster)) {
				w.RestoreEtcdFrom(cluster.DeepCopy(), snapshot)
			}
		})
	})
}
