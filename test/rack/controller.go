//go:build linux

package rack

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// isUninitialized finds the taint that keeps pods off a node until the cloud controller has found its instance.
func isUninitialized(taint corev1.Taint) bool {
	return taint.Key == "node.cloudprovider.kubernetes.io/uninitialized"
}

// InitializeNodes does for each new node what a cloud controller would, and notes its provider ID by its name.
func InitializeNodes(t testing.TB, api kubernetes.Interface, providerIDs map[string]string) error {
	nodes, err := api.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		if !slices.ContainsFunc(node.Spec.Taints, isUninitialized) {
			continue
		}
		providerIDs[node.Name], node.Spec.Taints = node.Spec.ProviderID, slices.DeleteFunc(node.Spec.Taints, isUninitialized)
		if _, err := api.CoreV1().Nodes().Update(t.Context(), &node, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return nil
}
