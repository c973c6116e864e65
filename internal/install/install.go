package install

import (
	"cmp"
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
)

// Install applies everything, or brings it up to date.
func Install(ctx context.Context, c client.Client, settings Settings) error {
	controllers, err := settings.controllers()
	if err == nil {
		err = definitions.InstallCRDs(ctx, c)
	}
	if err == nil {
		err = definitions.Apply(ctx, c, definitions.Guards+"---\n"+controllers)
	}
	return err
}

// Await returns once all the pods are current and ready. Until then it reports each new reason why not.
func Await(ctx context.Context, c client.Reader, report func(string)) error {
	last := ""
	return wait.PollUntilContextCancel(ctx, time.Second/2, true, func(ctx context.Context) (bool, error) {
		var deployment appsv1.Deployment
		if err := c.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: Name}, &deployment); err != nil {
			return false, err
		}
		status, wanted := deployment.Status, *deployment.Spec.Replicas
		if status.ObservedGeneration == deployment.Generation && status.Replicas == wanted && status.UpdatedReplicas == wanted && status.AvailableReplicas == wanted {
			return true, nil
		}
		var pods corev1.PodList
		err := c.List(ctx, &pods, client.InNamespace(Namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels))
		if why := trouble(&deployment, pods.Items); why != "" && why != last {
			last = why
			report(why)
		}
		return false, err
	})
}

func trouble(deployment *appsv1.Deployment, pods []corev1.Pod) string {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			return condition.Message
		}
	}
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
				return fmt.Sprintf("pod %s: %s", pod.Name, waiting.Message)
			}
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Reason == corev1.PodReasonUnschedulable {
				return fmt.Sprintf("pod %s: %s", pod.Name, condition.Message)
			}
		}
	}
	return ""
}

// Uninstall removes what Install applied, save the namespace, where people may keep more.
// The caller has seen that there are no objects of Slipway's kinds.
func Uninstall(ctx context.Context, c client.Client) error {
	controllers, err := Settings{}.controllers()
	if err == nil {
		err = deleteAll(ctx, c, definitions.Guards)
	}
	// The CRDs go before the controllers, which an object that has slipped in would need.
	for _, kind := range kinds.Served {
		if err == nil {
			err = deleteCRD(ctx, c, kind)
		}
	}
	if err == nil {
		err = deleteAll(ctx, c, controllers)
	}
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(c.Delete(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: controller.LeaseNamespace, Name: controller.LeaseName}}))
}

func deleteAll(ctx context.Context, c client.Client, manifest string) error {
	objects, err := definitions.Decode(manifest)
	for _, obj := range objects {
		if err == nil && obj.GetKind() != "Namespace" {
			err = client.IgnoreNotFound(c.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		}
	}
	return err
}

// deleteCRD asks until the CRD is gone, since its guard stays in force for a moment after its own delete.
func deleteCRD(ctx context.Context, c client.Client, kind kinds.Kind) error {
	crd, last := definitions.CRD(kind)
	if last != nil {
		return last
	}
	err := wait.PollUntilContextTimeout(ctx, time.Second/4, time.Minute, true, func(ctx context.Context) (bool, error) {
		last = c.Delete(ctx, crd)
		return apierrors.IsNotFound(last), nil
	})
	if err != nil {
		return fmt.Errorf("CRD %s is still there, so run this again: %w", crd.Name, cmp.Or(last, err))
	}
	return nil
}
