package workload

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

func (r *remote) podsOn(ctx context.Context, node *corev1.Node) ([]corev1.Pod, error) {
	onNode := fields.OneTermEqualSelector("spec.nodeName", node.Name).String()
	pods, err := r.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: onNode})
	if err != nil {
		return nil, err
	}
	return pods.Items, nil
}

// staysWithNode is true for the pods that would only come back: a DaemonSet's, and static ones.
func staysWithNode(pod *corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(pod)
	return static || owner != nil && owner.Kind == "DaemonSet"
}

func (r *remote) Evict(ctx context.Context, node *corev1.Node) ([]StayingPod, error) {
	pods, err := r.podsOn(ctx, node)
	if err != nil {
		return nil, err
	}
	// With no kubelet to stop them, evicted pods would be terminating for ever.
	kubeletAlive := ReadyCondition(node).Status != corev1.ConditionUnknown
	var staying []StayingPod
	for i := range pods {
		pod := &pods[i]
		if staysWithNode(pod) || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		name := pod.Namespace + "/" + pod.Name
		var err error
		if pod.DeletionTimestamp == nil {
			err = r.evict(ctx, pod)
		}
		refusal, answered := errors.AsType[*apierrors.StatusError](err)
		switch {
		case apierrors.IsNotFound(err):
		case answered:
			staying = append(staying, StayingPod{Name: name, Refusal: explain(refusal.ErrStatus)})
		case err != nil:
			return nil, err
		case kubeletAlive:
			staying = append(staying, StayingPod{Name: name})
		}
	}
	return staying, nil
}

func (r *remote) evict(ctx context.Context, pod *corev1.Pod) error {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}
	// A budget's refusal asks for a retry in ten seconds, and the client would sleep through them.
	return r.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").Body(eviction).MaxRetries(0).Do(ctx).Error()
}

// explain prefers the causes of a refusal, since they name the budget.
func explain(status metav1.Status) string {
	if status.Details == nil || len(status.Details.Causes) == 0 {
		return status.Message
	}
	var causes []string
	for _, cause := range status.Details.Causes {
		causes = append(causes, cause.Message)
	}
	return strings.Join(causes, "; ")
}

func (r *remote) AttachedVolumes(ctx context.Context, node *corev1.Node) ([]string, error) {
	attachments, err := r.client.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var attached []string
	for _, attachment := range attachments.Items {
		if volume := attachment.Spec.Source.PersistentVolumeName; attachment.Spec.NodeName == node.Name && volume != nil {
			attached = append(attached, *volume)
		}
	}
	if len(attached) == 0 {
		return nil, nil
	}
	kept, err := r.volumesOfStayingPods(ctx, node)
	return slices.DeleteFunc(attached, func(volume string) bool { return slices.Contains(kept, volume) }), err
}

func (r *remote) volumesOfStayingPods(ctx context.Context, node *corev1.Node) (volumes []string, _ error) {
	pods, err := r.podsOn(ctx, node)
	if err != nil {
		return nil, err
	}
	for i := range pods {
		for _, volume := range pods[i].Spec.Volumes {
			if volume.PersistentVolumeClaim == nil || !staysWithNode(&pods[i]) {
				continue
			}
			claim, err := r.client.CoreV1().PersistentVolumeClaims(pods[i].Namespace).Get(ctx, volume.PersistentVolumeClaim.ClaimName, metav1.GetOptions{})
			if err == nil {
				volumes = append(volumes, claim.Spec.VolumeName)
			} else if !apierrors.IsNotFound(err) {
				return nil, err
			}
		}
	}
	return volumes, nil
}
