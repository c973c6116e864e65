package check

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// ownLabel marks the namespace of a check.
	ownLabel = "slipway.dev/check"
	// abandonedAfter is the age at which one is taken to be left by a check that was killed.
	abandonedAfter = time.Hour
	// cleanupTimeout is the least time that it gets to go, however impatient the checks were.
	cleanupTimeout = 3 * time.Minute
)

func (r *run) makeNamespace(ctx context.Context) error {
	earlier, err := r.client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: ownLabel})
	if err != nil {
		return err
	}
	for _, namespace := range earlier.Items {
		if time.Since(namespace.CreationTimestamp.Time) > abandonedAfter {
			if _, err := r.remove(ctx, namespace.Name); err != nil {
				return err
			}
		}
	}
	made, err := r.client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "slipway-check-", Labels: map[string]string{ownLabel: "true"},
	}}, metav1.CreateOptions{})
	if err == nil {
		r.namespace = made.Name
	}
	return err
}

// remove starts the delete of a check's namespace, and returns its volumes. They go with it even if their class retains.
func (r *run) remove(ctx context.Context, namespace string) (volumes []string, _ error) {
	all, err := r.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, volume := range all.Items {
		// One that no driver made was there before, and has only been bound.
		if claim := volume.Spec.ClaimRef; claim == nil || claim.Namespace != namespace || volume.Annotations[provisionedBy] == "" {
			continue
		}
		volumes = append(volumes, volume.Name)
		if volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
			patch := []byte(`{"spec": {"persistentVolumeReclaimPolicy": "Delete"}}`)
			if _, err := r.client.CoreV1().PersistentVolumes().Patch(ctx, volume.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
				return nil, err
			}
		}
	}
	if err := r.client.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return nil, err
	}
	return volumes, nil
}

const provisionedBy = "pv.kubernetes.io/provisioned-by"

// cleanUp waits until all is gone. A Service goes only after its balancer, and a PersistentVolume after its disk.
func (r *run) cleanUp(ctx context.Context) (string, error) {
	return "namespace " + r.namespace + " and all that was made for it are gone", eventually(ctx, func(ctx context.Context) error {
		volumes, err := r.remove(ctx, r.namespace)
		if err != nil {
			return fmt.Errorf("namespace %s may be left: %w", r.namespace, err)
		}
		if _, err := r.client.CoreV1().Namespaces().Get(ctx, r.namespace, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s is still being deleted: kubectl describe namespace %[1]s", r.namespace)
		}
		if volumes != nil {
			return fmt.Errorf("PersistentVolume %s is still being deleted: kubectl describe pv %[1]s", volumes[0])
		}
		return nil
	})
}
