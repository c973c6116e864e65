package controlplane

import (
	"bytes"
	"io"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/workload"
)

func TestConditionsOfARestore(t *testing.T) {
	var snapshot bytes.Buffer
	if err := workload.WriteSealed(&snapshot, []byte("a database that holds \x06ca.crt\x12\x07THE CA\n among much else")); err != nil {
		t.Fatal(err)
	}
	for want, edit := range map[string]func(*RestoreTarget){
		"":                         func(*RestoreTarget) {},
		"RestoreUnderWay":          func(r *RestoreTarget) { r.ControlPlane.Status.Restoring = "first-1" },
		"Paused":                   func(r *RestoreTarget) { r.Cluster.Spec.Paused = true },
		"SelfHosted":               func(r *RestoreTarget) { r.SelfHosted = true },
		"Protected":                func(r *RestoreTarget) { r.Machines = situationOf(3, "a, b, c protected").machines },
		"SnapshotOfAnotherCluster": func(r *RestoreTarget) { r.Authorities = r.Authorities[:1] },
		"EndpointLost": func(r *RestoreTarget) {
			r.Cluster.Status.Ledger.Entries = []v1alpha1.LedgerEntry{{State: v1alpha1.Created, Problem: &v1alpha1.Problem{Class: v1alpha1.Lost}}}
		},
	} {
		target := RestoreTarget{Cluster: &v1alpha1.Cluster{}, ControlPlane: &v1alpha1.ControlPlane{}, Authorities: [][]byte{[]byte("A LATER CA"), []byte("THE CA\n")}}
		edit(&target)
		refusal := target.Check()
		if refusal == nil {
			refusal = target.CheckSnapshot(func() (io.ReadCloser, error) {
				return io.NopCloser(bytes.NewReader(bootstrap.Compress(snapshot.Bytes()))), nil
			})
		}
		if (refusal == nil) != (want == "") || refusal != nil && (refusal.Reason != want || refusal.Fix == "") {
			t.Errorf("got the refusal %+v, want %q with a fix", refusal, want)
		}
	}
}
