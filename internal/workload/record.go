package workload

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
)

// RecordName is that of the Secret in kube-system that has a cluster's Record. The files of a spec may be private.
const RecordName = "slipway-cluster"

const recordKey = "record"

// Record is what a cluster knows of its own Cluster.
type Record struct {
	ID       string               `json:"id"`
	Name     string               `json:"name"`
	Labels   map[string]string    `json:"labels,omitempty"`
	Spec     v1alpha1.ClusterSpec `json:"spec"`
	Adoption *v1alpha1.Adoption   `json:"adoption,omitempty"`
	// Keyring lacks the key pairs of a rotation.
	Keyring bootstrap.Keyring `json:"keyring,omitzero"`
}

// WriteRecord replaces a cluster's record.
func WriteRecord(ctx context.Context, client kubernetes.Interface, record Record) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	secret := applycorev1.Secret(RecordName, metav1.NamespaceSystem).WithData(map[string][]byte{recordKey: text})
	_, err = client.CoreV1().Secrets(metav1.NamespaceSystem).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "slipway", Force: true})
	return err
}

// ReadRecord returns nil if the cluster has none.
func ReadRecord(ctx context.Context, client kubernetes.Interface) (*Record, error) {
	secret, err := client.CoreV1().Secrets(metav1.NamespaceSystem).Get(ctx, RecordName, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	var record Record
	if err := json.Unmarshal(secret.Data[recordKey], &record); err != nil {
		return nil, fmt.Errorf("the Secret kube-system/%s is damaged: %w", RecordName, err)
	}
	return &record, nil
}

// DeleteRecord is for a cluster that is handed back to the tool that made it.
func DeleteRecord(ctx context.Context, client kubernetes.Interface) error {
	return ignoreNotFound(client.CoreV1().Secrets(metav1.NamespaceSystem).Delete(ctx, RecordName, metav1.DeleteOptions{}))
}
