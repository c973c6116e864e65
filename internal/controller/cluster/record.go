package cluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/workload"
)

// keepRecord leaves the spec in the cluster itself, for a user who loses this plane. A failure holds nothing up.
func keepRecord(ctx context.Context, s *scope) {
	cluster := s.Object
	if !cluster.Status.Initialized || cluster.Status.Ledger.Unproven || cluster.Status.Ledger.DeleteOnly() || lifecycle.APIDown(cluster) || !s.RecordDue(cluster) {
		return
	}
	api, err := s.Workload(ctx, cluster)
	if inside, isReal := api.(workload.Real); isReal {
		record := recordOf(cluster)
		if record.Keyring, _, err = secrets.LoadKeyring(ctx, s.Live, cluster); err == nil {
			record.Keyring.Signing, record.Keyring.Trusted = nil, nil
			if record.Keyring.Phase != "" { // The record would be stored under the earlier key, or under none.
				record.Keyring.EncryptionKeys = nil
			}
			err = workload.WriteRecord(ctx, inside.Client(), record)
		}
	}
	if err != nil {
		log.FromContext(ctx).V(1).Info("Could not keep the spec in the cluster", "why", err.Error())
		return
	}
	s.NoteRecorded(cluster)
}

func recordOf(cluster *v1alpha1.Cluster) workload.Record {
	ledger := &cluster.Status.Ledger
	return workload.Record{ID: ledger.Owner, Name: cluster.Name, Labels: cluster.Labels, Spec: cluster.Spec, Adoption: ledger.Adoption}
}
