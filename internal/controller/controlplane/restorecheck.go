package controlplane

import (
	"errors"
	"io"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/store"
	"slipway.dev/slipway/internal/workload"
)

// RestoreTarget is what an etcd restore would replace. The controller checks it before it
// destroys anything, and a client can do the same before it asks a question or uploads a snapshot.
type RestoreTarget struct {
	Cluster      *v1alpha1.Cluster
	ControlPlane *v1alpha1.ControlPlane
	// Machines are the control plane's.
	Machines   []*v1alpha1.Machine
	SelfHosted bool
	// Authorities has the certificate of each CA that the cluster has had.
	Authorities [][]byte
}

// Check says why the target cannot be restored from any snapshot, or returns nil.
func (t RestoreTarget) Check() *lifecycle.Wait {
	name, status := t.Cluster.Name+lifecycle.NamespaceFlag(t.Cluster), &t.ControlPlane.Status
	// One that needs a person can be replaced, which is the way out if its snapshot does not start.
	if status.Restoring != "" && (status.Waiting == nil || status.Waiting.Fix == "") {
		return RestoreUnderWay(t.Cluster)
	}
	if t.Cluster.Spec.Paused {
		return lifecycle.Waitf(v1alpha1.PausedReason, "cluster %s is paused", t.Cluster.Name).WithFix("slipway resume cluster %s", name)
	}
	if t.SelfHosted {
		return lifecycle.Waitf(v1alpha1.SelfHostedReason, "a cluster that manages itself cannot rebuild its own control plane").
			WithFix("slipway move %s --to embedded", name)
	}
	if lost := t.Cluster.Status.Ledger.Lost(); lost != nil {
		return lifecycle.Waitf(v1alpha1.EndpointLostReason, "%s %s is lost, so a restored control plane could not be reached either", lost.Type, lost.Name).
			WithFix("create a new cluster.")
	}
	if machine := find(t.Machines, func(m *v1alpha1.Machine) bool { return v1alpha1.Protected(m) }); machine != nil {
		return heldBy(machine, "the control plane is not replaced")
	}
	return nil
}

// RestoreUnderWay is the refusal of the second of two restores.
func RestoreUnderWay(cluster *v1alpha1.Cluster) *lifecycle.Wait {
	return lifecycle.Waitf(v1alpha1.RestoreUnderWayReason, "another restore of cluster %s is under way", cluster.Name).
		WithFix("let it end first. To see how far it is: slipway why cluster %s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
}

// CheckSnapshot says why the target cannot be restored from the gzipped snapshot that open gives, or returns nil.
func (t RestoreTarget) CheckSnapshot(open func() (io.ReadCloser, error)) *lifecycle.Wait {
	var own bool
	gzipped, err := open()
	if err == nil {
		err = store.Unzip(gzipped, func(snapshot io.Reader) (err error) {
			own, err = workload.IsSnapshotOf(snapshot, t.Cluster.Status.Ledger.Owner, t.Authorities)
			return err
		})
	}
	switch {
	case errors.Is(err, store.ErrUnusable):
		return lifecycle.Waitf(v1alpha1.SnapshotDamagedReason, "%v", err).WithFix("use a whole copy of it, and the key that it was written with.")
	case err != nil:
		return snapshotMissing(err)
	case !own:
		return lifecycle.Waitf(v1alpha1.SnapshotOfAnotherClusterReason, "it is a snapshot of another cluster than %s: its nodes and tokens would not be trusted", t.Cluster.Name).
			WithFix("use one of this cluster's.")
	}
	return nil
}
