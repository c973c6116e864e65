package workload

import (
	"context"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
)

// NodeCache returns a Node as a watch last saw it, or nil. It has only what Essentials keeps, and must not be changed.
type NodeCache func(name string) *corev1.Node

// Essentials returns what Slipway reads of a Node. It leaves out all that changes with a kubelet's heartbeat.
func Essentials(node *corev1.Node) *corev1.Node {
	ready := ReadyCondition(node)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: node.Labels, Annotations: node.Annotations},
		Spec:       node.Spec,
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: ready.Type, Status: ready.Status, Message: ready.Message}}},
	}
}

func (r *remote) WatchNodes(ctx context.Context, changed func(name string)) NodeCache {
	notify := func(obj any) {
		if name, err := cache.DeletionHandlingMetaNamespaceKeyFunc(obj); err == nil {
			changed(name)
		}
	}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.watches.RESTClient(), "nodes", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Node{},
		Transform: func(obj any) (any, error) {
			if node, ok := obj.(*corev1.Node); ok {
				return Essentials(node), nil
			}
			return obj, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(before, after any) {
			if !equality.Semantic.DeepEqual(withoutVersion(before), withoutVersion(after)) {
				notify(after)
			}
		}},
	})
	// The health probe reports an API that does not answer, so the informer need not.
	go informer.RunWithContext(logr.NewContext(ctx, logr.Discard()))
	return func(name string) *corev1.Node {
		stored, _, _ := store.GetByKey(name) // A store in memory cannot fail.
		node, _ := stored.(*corev1.Node)
		return node
	}
}

func withoutVersion(obj any) (copied corev1.Node) {
	if node, ok := obj.(*corev1.Node); ok {
		copied = *node
	}
	copied.ResourceVersion = ""
	return copied
}
