package external

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"

	"slipway.dev/slipway/internal/bootstrap"
)

// keyReaderLife ends the pod if this command is killed.
const keyReaderLife = 5 * time.Minute

// readKeys runs a pod on a control-plane node. The keys come by exec, so they reach no log.
func readKeys(ctx context.Context, admin *rest.Config, image string) (bootstrap.PKI, error) {
	inside, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return nil, err
	}
	pods := inside.CoreV1().Pods(metav1.NamespaceSystem)
	pod, err := pods.Create(ctx, keyReader(image), metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("making the pod that reads the keys: %w", err)
	}
	// Those of a run that was killed go too.
	defer pods.DeleteCollection(context.WithoutCancel(ctx), *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: keyReaderLabel}) //nolint:errcheck // It ends by itself.
	err = wait.PollUntilContextTimeout(ctx, time.Second/2, keyReaderLife/2, true, func(ctx context.Context) (bool, error) {
		latest, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		return err == nil && latest.Status.Phase == corev1.PodRunning, err
	})
	if err != nil {
		return nil, fmt.Errorf("the pod that reads the keys does not start: %w. If the nodes cannot pull %s, name another with --image", err, image)
	}
	return bootstrap.ReadPKI(func(path string) ([]byte, error) {
		request := inside.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
			VersionedParams(&corev1.PodExecOptions{Command: []string{"cat", path}, Stdout: true}, scheme.ParameterCodec)
		executor, err := remotecommand.NewSPDYExecutor(admin, http.MethodPost, request.URL())
		if err != nil {
			return nil, err
		}
		var content bytes.Buffer
		err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &content})
		return content.Bytes(), err
	})
}

const keyReaderLabel = "slipway.dev/key-reader"

func keyReader(image string) *corev1.Pod {
	seconds := int64(keyReaderLife.Seconds())
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "slipway-key-reader-", Labels: map[string]string{keyReaderLabel: ""}},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{bootstrap.ControlPlaneRole: ""}, Tolerations: []corev1.Toleration{{Key: bootstrap.ControlPlaneRole, Operator: corev1.TolerationOpExists}},
			HostNetwork: true, RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: &seconds, AutomountServiceAccountToken: new(false),
			Volumes: []corev1.Volume{{Name: "keys", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: bootstrap.PKIDir}}}},
			Containers: []corev1.Container{{
				Name: "reader", Image: image, Command: []string{"sleep", fmt.Sprint(seconds)},
				SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(0))},
				VolumeMounts:    []corev1.VolumeMount{{Name: "keys", MountPath: bootstrap.PKIDir, ReadOnly: true}},
			}},
		},
	}
}
