package workload

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// Drivers says how a cloud's own controllers show in a cluster.
type Drivers struct {
	// VolumeID returns the cloud's ID of a PersistentVolume, or "" if that is not the cloud's.
	VolumeID func(*corev1.PersistentVolumeSource) string
	// KeepAddressAnnotation, if there is one, is how a Service asks that its address outlive it.
	KeepAddressAnnotation string
}

func (r *remote) Inventory(ctx context.Context, drivers Drivers) (*v1alpha1.Inventory, error) {
	services, err := r.client.CoreV1().Services("").List(ctx, metav1.ListOptions{FieldSelector: "spec.type=LoadBalancer"})
	if err != nil {
		return nil, err
	}
	volumes, err := r.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	inventory := &v1alpha1.Inventory{}
	for _, service := range services.Items {
		item := v1alpha1.InventoryService{
			Name:        service.Namespace + "/" + service.Name,
			KeepAddress: service.Annotations[drivers.KeepAddressAnnotation] == "true",
		}
		if ingress := service.Status.LoadBalancer.Ingress; len(ingress) > 0 {
			item.Address = cmp.Or(ingress[0].Hostname, ingress[0].IP)
		}
		inventory.Services = append(inventory.Services, item)
	}
	for _, volume := range volumes.Items {
		if drivers.VolumeID == nil {
			break
		}
		if id := drivers.VolumeID(&volume.Spec.PersistentVolumeSource); id != "" {
			retain := volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete
			inventory.Volumes = append(inventory.Volumes, v1alpha1.InventoryVolume{Name: volume.Name, ID: id, Retain: retain})
		}
	}
	return inventory, nil
}
