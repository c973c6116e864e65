package workload

import (
	"context"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
)

// UpgradeAddons leaves alone an add-on that the user has removed, or replaced with an image of another name.
func (r *remote) UpgradeAddons(ctx context.Context, version v1alpha1.Version, nodeName string) error {
	node, err := r.client.CoreV1().Nodes().Get(ctx, nodeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	_, coreDNSTag := splitImage(node.Annotations[bootstrap.CoreDNSImageAnnotation])
	if coreDNSTag == "" {
		return fmt.Errorf("node %s has not yet said which CoreDNS goes with %s", nodeName, version)
	}

	daemonSets := r.client.AppsV1().DaemonSets(metav1.NamespaceSystem)
	proxy, err := daemonSets.Get(ctx, "kube-proxy", metav1.GetOptions{})
	if err == nil && retag(&proxy.Spec.Template.Spec, "kube-proxy", string(version)) {
		_, err = daemonSets.Update(ctx, proxy, metav1.UpdateOptions{})
	}
	if ignoreNotFound(err) != nil {
		return err
	}

	deployments := r.client.AppsV1().Deployments(metav1.NamespaceSystem)
	dns, err := deployments.Get(ctx, "coredns", metav1.GetOptions{})
	if err == nil && retag(&dns.Spec.Template.Spec, "coredns", coreDNSTag) {
		_, err = deployments.Update(ctx, dns, metav1.UpdateOptions{})
	}
	return ignoreNotFound(err)
}

// retag sets the tag of the pod's images of a name, and reports whether any changed.
func retag(pod *corev1.PodSpec, name, tag string) (changed bool) {
	for i := range pod.Containers {
		if repository, old := splitImage(pod.Containers[i].Image); path.Base(repository) == name && old != tag {
			pod.Containers[i].Image, changed = repository+":"+tag, true
		}
	}
	return changed
}

func splitImage(image string) (repository, tag string) {
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon], image[colon+1:]
	}
	return image, ""
}
