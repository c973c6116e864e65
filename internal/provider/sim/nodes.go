package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"slipway.dev/slipway/internal/workload"
)

// reported returns a copy of a Node with the status that its kubelet would give it, or nil.
func (s *state) reported(cluster, name string, now time.Time) *corev1.Node {
	node := s.Nodes[cluster+"/"+name].DeepCopy()
	if node == nil {
		return nil
	}
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Message: "Kubelet stopped posting node status."}
	for _, instance := range s.lookUp(hostNamed(cluster, name)) {
		if instance.running(now) && !instance.Guest.KubeletDead {
			ready = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue}
		}
	}
	node.Status.Conditions = []corev1.NodeCondition{ready}
	return node
}

// images are most of the 5 KiB that a real Node has.
var images = func() (all []corev1.ContainerImage) {
	for i := range 35 {
		name := fmt.Sprint("sim.invalid/image-", i)
		all = append(all, corev1.ContainerImage{Names: []string{name + "@sha256:" + strings.Repeat("0", 64), name + ":latest"}})
	}
	return all
}()

// transmit encodes and decodes a Node of a real one's size, so that it costs its reader as much.
func transmit(node *corev1.Node) {
	if node == nil {
		return
	}
	sent := *node
	sent.Status.Images = images
	encoded, err := sent.Marshal()
	utilruntime.Must(err)
	utilruntime.Must(new(corev1.Node).Unmarshal(encoded))
}

type nodeWatch struct {
	ended   func() error
	changed func(name string)
}

// WatchNodes learns what other processes have done with this one's next call to the cloud.
func (k *kubernetes) WatchNodes(ctx context.Context, changed func(name string)) workload.NodeCache {
	c, watch := k.cloud, &nodeWatch{ctx.Err, changed}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.watches[k.cluster] = append(c.watches[k.cluster], watch)
	context.AfterFunc(ctx, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.watches[k.cluster] = slices.DeleteFunc(c.watches[k.cluster], func(other *nodeWatch) bool { return other == watch })
		if len(c.watches[k.cluster]) == 0 {
			delete(c.watches, k.cluster)
		}
	})
	return func(name string) *corev1.Node {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		return c.state.reported(k.cluster, name, c.Clock.Now())
	}
}

// notifyWatches tells of the Nodes that have changed since it was last called.
func (c *Cloud) notifyWatches() {
	for _, key := range c.state.changedNodes {
		cluster, name, _ := strings.Cut(key, "/")
		for _, watch := range c.watches[cluster] {
			if watch.ended() == nil {
				transmit(c.state.Nodes[key])
				watch.changed(name)
			}
		}
	}
	c.state.changedNodes = nil
}
