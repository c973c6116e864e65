package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/kinds"
)

// mirror is a copy of the namespaces of some goals.
type mirror struct {
	cache.Cache
	kinds []kinds.Kind

	mutex sync.Mutex
	// last has the last version of each object that gave up a wait or a resource. Such an object is soon gone.
	last map[types.UID]v1alpha1.Object
}

// watch returns a mirror that stays current until ctx ends.
func (a *app) watch(ctx context.Context, goals []goal) (*mirror, error) {
	var namespaces []string
	watched := kinds.Family // An older plane serves no others.
	for _, g := range goals {
		namespaces = append(namespaces, g.of.GetNamespace())
		if _, isRollout := g.of.(v1alpha1.Rollout); isRollout || kinds.IsTask(g.of) {
			watched = kinds.All
		}
	}
	return a.watchKinds(ctx, namespaces, watched)
}

func (a *app) watchKinds(ctx context.Context, namespaces []string, watched []kinds.Kind) (_ *mirror, err error) {
	m := &mirror{kinds: watched, last: map[types.UID]v1alpha1.Object{}}
	options := cache.Options{Scheme: kinds.Scheme, Mapper: kinds.Mapper, DefaultNamespaces: map[string]cache.Config{}, DefaultTransform: cache.TransformStripManagedFields()}
	for _, namespace := range namespaces {
		options.DefaultNamespaces[namespace] = cache.Config{}
	}
	if m.Cache, err = cache.New(a.config, options); err != nil {
		return nil, err
	}
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: m.see, UpdateFunc: func(_, obj any) { m.see(obj) }, DeleteFunc: m.see}
	var filled []toolscache.DoneChecker
	for _, kind := range watched {
		informer, err := m.GetInformer(ctx, kind.New())
		if err == nil {
			_, err = informer.AddEventHandler(handler)
		}
		if err != nil {
			return nil, err
		}
		filled = append(filled, informer.HasSyncedChecker())
	}
	go m.Start(ctx) //nolint:errcheck // It fails only if it is started twice.
	syncing, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// WaitForCacheSync alone would poll.
	if !toolscache.WaitFor(syncing, "", filled...) || !m.WaitForCacheSync(syncing) {
		return nil, errors.New("the objects cannot be watched: check the connection, and the right to list and watch them")
	}
	return m, nil
}

func (m *mirror) see(changed any) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	obj, ok := changed.(v1alpha1.Object)
	if ok && (m.last[obj.GetUID()] != nil || timedOut(obj) != nil || slices.ContainsFunc(view.LedgerOf(obj).Entries, stays)) {
		m.last[obj.GetUID()] = obj
	}
}

func (m *mirror) remarkable() []v1alpha1.Object {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.SortedFunc(maps.Values(m.last), kinds.ByName)
}
