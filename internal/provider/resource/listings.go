package resource

import (
	"maps"
	"sync"
	"time"
)

// Listings keeps a session's latest listing of each kind and cluster, for all of the cluster's machines. Its zero value is ready.
type Listings struct {
	// Unfiltered is for a cloud that cannot list by cluster. All clusters then share a listing.
	Unfiltered bool

	mutex  sync.Mutex
	latest map[listingKey]*listing
}

type listingKey struct{ kind, cluster string }

type listing struct {
	began time.Time
	// byOwner makes the calls when it is first asked, and others wait for that.
	byOwner func() map[string][]Item
}

// get returns a listing that is younger than maxAge, and when it began. One that failed is empty, and is not repeated any sooner.
func (l *Listings) get(kind, cluster string, now time.Time, maxAge time.Duration, list func(Query) ([]Item, error)) (map[string][]Item, time.Time) {
	if l.Unfiltered {
		cluster = ""
	}
	l.mutex.Lock()
	maps.DeleteFunc(l.latest, func(_ listingKey, old *listing) bool { return now.Sub(old.began).Abs() >= maxAge })
	current := l.latest[listingKey{kind, cluster}]
	if current == nil {
		current = &listing{began: now, byOwner: sync.OnceValue(func() map[string][]Item { return groupByOwner(list(Query{Cluster: cluster})) })}
		if l.latest == nil {
			l.latest = map[listingKey]*listing{}
		}
		l.latest[listingKey{kind, cluster}] = current
	}
	l.mutex.Unlock()
	return current.byOwner(), current.began
}

func groupByOwner(items []Item, err error) map[string][]Item {
	if err != nil {
		return nil // Each resource is then observed alone, which reports the error.
	}
	byOwner := map[string][]Item{}
	for _, it := range items {
		byOwner[it.Tags[OwnerTag]] = append(byOwner[it.Tags[OwnerTag]], it)
	}
	return byOwner
}
