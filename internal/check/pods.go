package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	serverPort = 8080
	nobody     = 65534
)

// pullFailures are the reasons of a container that waits for its image in vain.
var pullFailures = []string{"ImagePullBackOff", "InvalidImageName"}

var serverLabels = map[string]string{"app": "server"}

// pod returns one that even the restricted Pod Security level admits. With no node, it is scheduled. Its arguments are $1 and on.
func (r *run) pod(name, node, script string, arguments ...string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{
		NodeName: node, RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)),
		AutomountServiceAccountToken: new(false), Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(nobody)), FSGroup: new(int64(nobody)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{{
			Name: "check", Image: r.Image, ImagePullPolicy: corev1.PullIfNotPresent, Command: append([]string{"sh", "-c", script, "check"}, arguments...),
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			SecurityContext:          &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}},
		}},
	}}
}

// start creates a pod, and waits until it is as far as a test asks.
func (r *run) start(ctx context.Context, pod *corev1.Pod, farEnough func(*corev1.Pod) bool) (current *corev1.Pod, _ error) {
	pods := r.client.CoreV1().Pods(r.namespace)
	// A new namespace takes no pod until it has its service account.
	err := eventually(ctx, func(ctx context.Context) error {
		_, err := pods.Create(ctx, pod, metav1.CreateOptions{})
		return client.IgnoreAlreadyExists(err)
	})
	if err != nil {
		return nil, err
	}
	err = eventually(ctx, func(ctx context.Context) (err error) {
		if current, err = pods.Get(ctx, pod.Name, metav1.GetOptions{}); err != nil || farEnough(current) {
			return err
		}
		if all := current.Status.ContainerStatuses; len(all) > 0 && all[0].State.Waiting != nil && slices.Contains(pullFailures, all[0].State.Waiting.Reason) {
			return final{fmt.Errorf("%s cannot pull %s, so name a busybox that it can with --image: %s", current.Spec.NodeName, r.Image, all[0].State.Waiting.Message)}
		}
		return fmt.Errorf("a pod does not run on %s: %s", cmp.Or(current.Spec.NodeName, "any node"), cmp.Or(r.lastEvent(ctx, "Pod", pod.Name), "it is "+string(current.Status.Phase)))
	})
	return current, err
}

// lastEvent returns the latest warning about an object, or else its latest event.
func (r *run) lastEvent(ctx context.Context, kind, name string) string {
	about := fields.Set{"involvedObject.kind": kind, "involvedObject.name": name}
	events, err := r.client.CoreV1().Events(r.namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String()})
	if err != nil || len(events.Items) == 0 {
		return ""
	}
	return slices.MaxFunc(events.Items, func(a, b corev1.Event) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), a.LastTimestamp.Compare(b.LastTimestamp.Time)) // Warning sorts after Normal.
	}).Message
}

// startServers runs a web server on each chosen node. Each answers with the namespace's name.
func (r *run) startServers(ctx context.Context) error {
	if r.nodes == nil {
		return errors.New("no node is ready and takes pods")
	}
	r.servers = make([]*corev1.Pod, len(r.nodes))
	var group errgroup.Group
	for i, node := range r.nodes {
		pod := r.pod(fmt.Sprintf("server-%d", i), node, `echo "$1" >/tmp/index.html && exec httpd -f -p "$2" -h /tmp`, r.namespace, strconv.Itoa(serverPort))
		pod.Labels = serverLabels
		pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{
			PeriodSeconds: 1, TimeoutSeconds: 5, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(serverPort)}},
		}
		group.Go(func() (err error) {
			r.servers[i], err = r.start(ctx, pod, func(pod *corev1.Pod) bool {
				return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready && pod.Status.PodIP != ""
			})
			return err
		})
	}
	return group.Wait()
}

// complete runs a pod to its end. If its script fails, it returns the last line that it printed.
func (r *run) complete(ctx context.Context, pod *corev1.Pod) (complaint string, _ error) {
	ended, err := r.start(ctx, pod, func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	})
	if err != nil || ended.Status.Phase == corev1.PodSucceeded {
		return "", err
	}
	complaint = ended.Status.Message
	if all := ended.Status.ContainerStatuses; len(all) > 0 && all[0].State.Terminated != nil {
		complaint = strings.TrimSpace(all[0].State.Terminated.Message)
	}
	return cmp.Or(complaint[strings.LastIndexByte(complaint, '\n')+1:], "it failed, and printed nothing"), nil
}

// probe runs a command, which finds its target in $target, for each of some targets. It is tried again for a while,
// since a new address takes a moment to be known everywhere. It passes if it prints what is expected.
func (r *run) probe(ctx context.Context, name, node, command, expected string, targets ...string) (complaint string, _ error) {
	const script = `expected=$1 until=$(($(date +%%s) + $2)); shift 2
for target; do
  until said=$(%s 2>&1); case $said in *"$expected"*) ;; *) false ;; esac; do
    if [ "$(date +%%s)" -ge "$until" ]; then echo "$target:" ${said:-no answer}; exit 1; fi
    sleep 1
  done
done`
	patience := strconv.Itoa(int(min(r.Timeout/4, 30*time.Second).Seconds()))
	return r.complete(ctx, r.pod(name, node, fmt.Sprintf(script, command), append([]string{expected, patience}, targets...)...))
}
