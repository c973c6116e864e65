package workload

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
)

// NodeCache returns a Node as a watch last saw it, or nil. Of the status it has only the Ready condition, and it must not be changed.
type NodeCache func(name string) *corev1.Node

// essentials leaves out a Node's status but for its readiness, and so all that changes with a kubelet's heartbeat.
func essentials(obj any) (any, error) {
	node, ok := obj.(*corev1.Node)
	if !ok {
		return obj, nil
	}
	ready := ReadyCondition(node)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: node.Labels, Annotations: node.Annotations},
		Spec:       node.Spec,
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: ready.Type, Status: ready.Status, Message: ready.Message}}},
	}, nil
}

func (r *remote) WatchNodes(ctx context.Context, changed func(name string)) NodeCache {
	notify := func(obj any) {
		if name, err := cache.DeletionHandlingMetaNamespaceKeyFunc(obj); err == nil {
			changed(name)
		}
	}
	informer := cache.NewSharedInformer(cache.NewListWatchFromClient(r.watches.RESTClient(), "nodes", metav1.NamespaceAll, fields.Everything()), &corev1.Node{}, 0)
	// An informer that fails keeps its old Nodes. They are not shown until it has got past the version at which it failed.
	var failedAt atomic.Value
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(before, after any) {
		if !equality.Semantic.DeepEqual(withoutVersion(before), withoutVersion(after)) {
			notify(after)
		}
	}})
	utilruntime.Must(errors.Join(err, informer.SetTransform(essentials), // These fail only on an informer that has been started.
		informer.SetWatchErrorHandler(func(reflector *cache.Reflector, _ error) { failedAt.Store(reflector.LastSyncResourceVersion()) })))
	// The health probe reports an API that does not answer, so the informer need not.
	go informer.RunWithContext(logr.NewContext(ctx, logr.Discard()))
	return func(name string) *corev1.Node {
		if failedAt.Load() == informer.LastSyncResourceVersion() {
			return nil
		}
		stored, _, _ := informer.GetStore().GetByKey(name) // A store in memory cannot fail.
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
