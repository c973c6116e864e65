package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// checkVolume has one pod write to a new volume, and another read that back.
func (r *run) checkVolume(ctx context.Context) (string, error) {
	class, err := r.defaultClass(ctx)
	if err != nil {
		return "", err
	}
	claims := r.client.CoreV1().PersistentVolumeClaims(r.namespace)
	claim, err := claims.Create(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	for _, step := range [][2]string{{"write", `echo "$1" >/data/proof`}, {"read", `[ "$(cat /data/proof)" = "$1" ]`}} {
		complaint, err := r.complete(ctx, r.podWithVolume(step[0], step[1], claim.Name))
		if err != nil {
			return "", r.explainVolume(context.WithoutCancel(ctx), class, claim.Name, err)
		} else if complaint != "" {
			return "", fmt.Errorf("a pod cannot %s a volume of %s: %s", step[0], class.Provisioner, complaint)
		}
	}
	return fmt.Sprintf("what one pod writes to a volume of class %s, the next reads", class.Name), nil
}

func (r *run) defaultClass(ctx context.Context) (storagev1.StorageClass, error) {
	classes, err := r.client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return storagev1.StorageClass{}, err
	}
	defaults := slices.DeleteFunc(classes.Items, func(class storagev1.StorageClass) bool {
		return class.Annotations["storageclass.kubernetes.io/is-default-class"] != "true"
	})
	switch {
	case len(defaults) > 0: // Of several, Kubernetes takes the newest.
		return slices.MaxFunc(defaults, func(a, b storagev1.StorageClass) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }), nil
	case r.VolumesOptional:
		return storagev1.StorageClass{}, skipped("the cluster has no default StorageClass")
	}
	return storagev1.StorageClass{}, errors.New("the cluster has no default StorageClass, so a claim that names none never binds")
}

// podWithVolume leaves the choice among the nodes to the scheduler, on whose word a driver may wait.
func (r *run) podWithVolume(name, script, claim string) *corev1.Pod {
	pod := r.pod(name, "", script, r.namespace)
	var terms []corev1.NodeSelectorTerm
	for _, node := range r.nodes {
		terms = append(terms, corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
		}})
	}
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}}
	pod.Spec.Volumes = []corev1.Volume{{Name: claim, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: claim, MountPath: "/data"}}
	return pod
}

// explainVolume tells a driver that makes no volume from one that does not mount it.
func (r *run) explainVolume(ctx context.Context, class storagev1.StorageClass, name string, cause error) error {
	claim, err := r.client.CoreV1().PersistentVolumeClaims(r.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || claim.Status.Phase == corev1.ClaimBound {
		return fmt.Errorf("the volume driver %s has made a volume, but %w", class.Provisioner, cause)
	}
	return fmt.Errorf("the volume driver %s makes no volume for the default class %s: %s", class.Provisioner, class.Name,
		cmp.Or(r.lastEvent(ctx, "PersistentVolumeClaim", name), cause.Error()))
}
