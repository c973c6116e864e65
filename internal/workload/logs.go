package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"slipway.dev/slipway/internal/bootstrap"
)

// Log returns the end of the log of one of a node's components, by way of the API and the node's kubelet.
// For all but a static pod it runs a pod of an image that has busybox.
func Log(ctx context.Context, client kubernetes.Interface, nodeName, component string, lines int, image string) (string, error) {
	pods := client.CoreV1().Pods(metav1.NamespaceSystem)
	if slices.Contains(bootstrap.StaticPods, component) {
		log, err := pods.GetLogs(component+"-"+nodeName, &corev1.PodLogOptions{TailLines: new(int64(lines))}).DoRaw(ctx)
		return string(log), err
	}
	pod, err := pods.Create(ctx, logReader(nodeName, image, bootstrap.LogScript(component, lines)), metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("making the pod that reads the log: %w", err)
	}
	name := pod.Name
	defer pods.Delete(context.WithoutCancel(ctx), name, *metav1.NewDeleteOptions(0)) //nolint:errcheck // It ends by itself.
	err = wait.PollUntilContextTimeout(ctx, time.Second/2, logReaderLife, true, func(ctx context.Context) (_ bool, err error) {
		pod, err = pods.Get(ctx, name, metav1.GetOptions{})
		return err == nil && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed), err
	})
	if err != nil {
		return "", fmt.Errorf("the pod that reads the log does not run: %w. If the node cannot pull %s, name another with --image", err, image)
	}
	log, err := pods.GetLogs(name, &corev1.PodLogOptions{}).DoRaw(ctx)
	if err == nil && pod.Status.Phase == corev1.PodFailed {
		why := cmp.Or(strings.TrimSpace(string(log)), pod.Status.Message)
		for _, container := range pod.Status.ContainerStatuses {
			if ended := container.State.Terminated; ended != nil {
				why = cmp.Or(why, ended.Message, fmt.Sprint("the pod that reads the log ended with status ", ended.ExitCode))
			}
		}
		return "", errors.New(why)
	}
	return string(log), err
}

const logReaderLife = time.Minute

func logReader(nodeName, image, script string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "slipway-log-reader-"},
		Spec: corev1.PodSpec{
			NodeName: nodeName, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, HostNetwork: true, HostPID: true,
			RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: new(int64(logReaderLife.Seconds())), AutomountServiceAccountToken: new(false),
			Volumes: []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}},
			Containers: []corev1.Container{{
				// The kubelet would take $( for a variable of the pod's.
				Name: "reader", Image: image, Command: []string{"busybox", "chroot", "/host", "/bin/bash", "-c", strings.ReplaceAll(script, "$", "$$")},
				SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(0))},
				VolumeMounts:    []corev1.VolumeMount{{Name: "host", MountPath: "/host", ReadOnly: true}},
			}},
		},
	}
}
