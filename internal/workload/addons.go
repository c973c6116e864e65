package workload

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/coredns/corefile-migration/migration"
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
	if err != nil {
		return ignoreNotFound(err)
	}
	running := tagOf(&dns.Spec.Template.Spec, "coredns")
	if !retag(&dns.Spec.Template.Spec, "coredns", coreDNSTag) {
		return nil
	}
	if err := r.upgradeCorefile(ctx, running, coreDNSTag); err != nil {
		return err
	}
	_, err = deployments.Update(ctx, dns, metav1.UpdateOptions{})
	return err
}

// upgradeCorefile keeps the old text beside the new, where kubeadm does.
func (r *remote) upgradeCorefile(ctx context.Context, from, to string) error {
	configMaps := r.client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	stored, err := configMaps.Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	old := stored.Data["Corefile"]
	migrated, err := migrateCorefile(old, from, to)
	if err != nil || migrated == old {
		return err
	}
	stored.Data["Corefile"], stored.Data["Corefile-backup"] = migrated, old
	_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	return err
}

// migrateCorefile changes a Corefile only if it has to, since that loses its comments.
// Between releases that CoreDNS's library does not know, the text stays as it is.
func migrateCorefile(corefile, from, to string) (string, error) {
	from, to = strings.TrimPrefix(from, "v"), strings.TrimPrefix(to, "v")
	if known := migration.ValidUpMigration(from, to) == nil; !known {
		return corefile, nil
	}
	notices, err := migration.Deprecated(from, to, corefile)
	if err == nil && slices.ContainsFunc(notices, func(n migration.Notice) bool {
		return n.Severity == migration.SevRemoved || n.Severity == migration.SevNewDefault
	}) {
		corefile, err = migration.Migrate(from, to, corefile, false)
	}
	if err != nil {
		return "", fmt.Errorf("the Corefile cannot be migrated from CoreDNS %s to %s: %w", from, to, err)
	}
	return corefile, nil
}

// tagOf returns the tag of the pod's image of a name.
func tagOf(pod *corev1.PodSpec, name string) string {
	for _, container := range pod.Containers {
		if repository, tag := splitImage(container.Image); path.Base(repository) == name {
			return tag
		}
	}
	return ""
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
