package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// catalog lets the clusters of a namespace share one list of its add-ons, in place of a watch on every Secret.
type catalog struct {
	mu          sync.Mutex
	byNamespace map[string]*listing
}

type listing struct {
	addons []*Addon
	// taken is when it was asked for, and expires when someone should ask again.
	taken, expires time.Time
	// seenBy has the UIDs of the clusters that have looked at it.
	seenBy sync.Map
}

func (l *listing) firstLookBy(cluster *v1alpha1.Cluster) bool {
	_, seen := l.seenBy.LoadOrStore(cluster.UID, true)
	return !seen
}

func newCatalog() *catalog { return &catalog{byNamespace: map[string]*listing{}} }

func (c *catalog) lookUp(ctx context.Context, s *scope) (*listing, error) {
	now := s.Clock.Now()
	if recent := c.recent(s.Object, now); recent != nil {
		return recent, nil
	}
	addons, err := listAddons(ctx, s.Live, s.Object.Namespace)
	if err != nil {
		return nil, err
	}
	fresh := &listing{addons: addons, taken: now, expires: now.Add(lifecycle.Resync)}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A namespace whose clusters are gone is forgotten.
	maps.DeleteFunc(c.byNamespace, func(_ string, old *listing) bool { return now.Sub(old.expires) > time.Minute })
	if other := c.byNamespace[s.Object.Namespace]; other != nil && other.taken.After(now) {
		return other, nil
	}
	c.byNamespace[s.Object.Namespace] = fresh
	return fresh, nil
}

// recent returns nil if it is the caller's turn to list. The others make do with the old list meanwhile.
func (c *catalog) recent(cluster *v1alpha1.Cluster, now time.Time) *listing {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.byNamespace[cluster.Namespace]
	// A cluster must not turn ready without the add-ons that were applied along with it. Its age is rounded to a second.
	if last == nil || last.taken.Before(cluster.CreationTimestamp.Add(time.Second)) || cluster.Status.ObservedGeneration != cluster.Generation {
		return nil
	}
	if !now.Before(last.expires) {
		last.expires = now.Add(lifecycle.Resync)
		return nil
	}
	return last
}

func listAddons(ctx context.Context, from client.Reader, namespace string) (addons []*Addon, _ error) {
	var configMaps corev1.ConfigMapList
	var secrets corev1.SecretList
	for _, list := range []client.ObjectList{&configMaps, &secrets} {
		if err := from.List(ctx, list, client.InNamespace(namespace), client.HasLabels{v1alpha1.AddonLabel}); err != nil {
			return nil, err
		}
	}
	for i := range configMaps.Items {
		addons = append(addons, AddonInConfigMap(&configMaps.Items[i]))
	}
	for i := range secrets.Items {
		addons = append(addons, AddonInSecret(&secrets.Items[i]))
	}
	slices.SortFunc(addons, func(a, b *Addon) int { return strings.Compare(a.name, b.name) })
	return addons, nil
}
