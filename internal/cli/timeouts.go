package cli

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
)

// timeouts collects the waits that machines give up while a command waits. Such a machine is soon gone, and its status with it.
type timeouts struct {
	// clusters are those of the command's goals. An empty name stands for the machines that belong to none.
	clusters map[view.Key]bool

	mutex    sync.Mutex
	messages map[string]string
}

func newTimeouts(goals []goal) *timeouts {
	t := &timeouts{clusters: map[view.Key]bool{}, messages: map[string]string{}}
	for _, g := range goals {
		t.clusters[clusterKeyOf(g.of)] = true
	}
	return t
}

func clusterKeyOf(obj v1alpha1.Object) view.Key {
	return view.Key{Namespace: obj.GetNamespace(), Name: v1alpha1.ClusterOf(obj)}
}

func (t *timeouts) note(obj v1alpha1.Object) {
	if condition := meta.FindStatusCondition(obj.GetProgress().Conditions, v1alpha1.TimedOutCondition); condition != nil && t.clusters[clusterKeyOf(obj)] {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.messages[obj.GetName()] = condition.Message
	}
}

func (a *app) sayTimeouts(t *timeouts) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, machine := range slices.Sorted(maps.Keys(t.messages)) {
		a.Sayf("Warning: machine %s: %s", machine, console.OneLine(t.messages[machine]))
	}
}

// awaitChange is await for a change that may delete machines.
func (a *app) awaitChange(ctx context.Context, f waitFlags, goals ...goal) error {
	givenUp := newTimeouts(goals)
	if len(goals) > 0 {
		goals[0].seen = givenUp.note
	}
	defer a.sayTimeouts(givenUp)
	return a.await(ctx, f, goals...)
}
