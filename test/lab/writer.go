package lab

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// KeepWriting writes to a cluster five times a second. Stop checks that each write that was acknowledged is there, and returns how many failed.
func KeepWriting(t testing.TB, api kubernetes.Interface) (stop func() (failed int)) {
	configMaps := api.CoreV1().ConfigMaps(metav1.NamespaceDefault)
	writing, cancel := context.WithCancel(t.Context())
	var acknowledged []string
	var failures int
	var writer sync.WaitGroup
	writer.Go(func() {
		for ; writing.Err() == nil; time.Sleep(time.Second / 5) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			if made, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "write-"}}, metav1.CreateOptions{}); err == nil {
				acknowledged = append(acknowledged, made.Name)
			} else {
				failures++
			}
			cancel()
		}
	})
	return func() int {
		t.Helper()
		cancel()
		writer.Wait()
		var stored *corev1.ConfigMapList
		Eventually(t, func() (err error) {
			stored, err = configMaps.List(t.Context(), metav1.ListOptions{})
			return err
		})
		for _, name := range acknowledged {
			if !slices.ContainsFunc(stored.Items, func(item corev1.ConfigMap) bool { return item.Name == name }) {
				t.Errorf("the acknowledged %s is lost", name)
			}
		}
		if t.Logf("%d writes were acknowledged, and %d failed", len(acknowledged), failures); acknowledged == nil {
			t.Error("no write got through")
		}
		return failures
	}
}

// Lives returns a line for each Node and container of a cluster, which changes if that is restarted or replaced.
func Lives(t testing.TB, api kubernetes.Interface) (lines []string) {
	for _, node := range Must(api.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})).Items {
		lines = append(lines, fmt.Sprint(node.Name, " ", node.UID, " ", node.Spec.Unschedulable))
	}
	for _, pod := range Must(api.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})).Items {
		for _, container := range pod.Status.ContainerStatuses {
			lines = append(lines, fmt.Sprint(pod.Name, " ", pod.UID, " ", container.ContainerID, " ", container.RestartCount))
		}
	}
	return lines
}

// AwaitPods waits until all of a cluster's are ready.
func AwaitPods(t testing.TB, api kubernetes.Interface) {
	Eventually(t, func() error {
		time.Sleep(time.Second)
		pods, err := api.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if statuses := pod.Status.ContainerStatuses; len(statuses) == 0 || !statuses[0].Ready {
				return fmt.Errorf("pod %s is not ready: %v", pod.Name, pod.Status)
			}
		}
		return nil
	})
}
