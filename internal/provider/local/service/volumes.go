//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"
)

// VolumesPath is where every host of a cluster sees the folder of its volumes.
const VolumesPath = "/mnt/slipway-volumes"

const (
	provisionerName   = "slipway.dev/folder"
	storageClassName  = "standard"
	defaultAnnotation = "storageclass.kubernetes.io/is-default-class"
)

// offerStorageClass makes the class once, so that one which the user deletes stays gone. It is the default unless there is one.
func offerStorageClass(ctx context.Context, client kubernetes.Interface, dir string) error {
	present, err := client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	offered := filepath.Join(dir, ".offered")
	if _, missing := os.Stat(offered); err != nil || missing == nil {
		return err
	}
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: storageClassName}, Provisioner: provisionerName}
	if !slices.ContainsFunc(present.Items, func(other storagev1.StorageClass) bool { return other.Annotations[defaultAnnotation] == "true" }) {
		class.Annotations = map[string]string{defaultAnnotation: "true"}
	}
	if _, err := client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return os.WriteFile(offered, nil, 0o600)
}

func provideVolumes(ctx context.Context, client kubernetes.Interface, dir string) {
	controller.NewProvisionController(ctx, client, provisionerName, volumeFolders(dir), controller.LeaderElection(false)).Run(ctx)
}

// volumeFolders gives each volume a folder. Its size is not enforced.
type volumeFolders string

func (dir volumeFolders) Provision(_ context.Context, asked controller.ProvisionOptions) (*corev1.PersistentVolume, controller.ProvisioningState, error) {
	if claim := asked.PVC.Spec; claim.DataSource != nil || claim.DataSourceRef != nil || claim.Selector != nil {
		return nil, controller.ProvisioningFinished, errors.New("this class makes only empty volumes: remove the claim's dataSource or selector")
	}
	folder := filepath.Join(string(dir), asked.PVName)
	//nolint:gosec // A pod may run as anyone, and the folder above keeps this machine's users out.
	if err := cmp.Or(os.MkdirAll(folder, 0o700), os.Chmod(folder, 0o777)); err != nil {
		return nil, controller.ProvisioningFinished, err
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: asked.PVName},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes: asked.PVC.Spec.AccessModes, PersistentVolumeReclaimPolicy: *asked.StorageClass.ReclaimPolicy,
			Capacity: corev1.ResourceList{corev1.ResourceStorage: asked.PVC.Spec.Resources.Requests[corev1.ResourceStorage]},
			// With this type, a host that does not share the folder fails the pod, and makes no folder of its own.
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{
				Path: VolumesPath + "/" + asked.PVName, Type: new(corev1.HostPathDirectory),
			}},
		},
	}, controller.ProvisioningFinished, nil
}

// Delete goes by the volume's name, which unlike its path cannot lead out of the folder.
func (dir volumeFolders) Delete(_ context.Context, volume *corev1.PersistentVolume) error {
	return os.RemoveAll(filepath.Join(string(dir), volume.Name))
}
