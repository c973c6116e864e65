package sim

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/internal/bootstrap"
)

// records is all that the cloud stores. The same type holds a change to it, in
// which nil deletes. A stored value is replaced, never modified.
type records struct {
	Serial    int64                `json:"serial,omitempty"`
	Settings  *Settings            `json:"settings,omitempty"`
	Resources map[string]*Resource `json:"resources,omitempty"`
	// Etcd is keyed by cluster ID; Nodes and Tokens by CLUSTER-ID/NAME.
	Etcd   map[string]*etcd        `json:"etcd,omitempty"`
	Nodes  map[string]*corev1.Node `json:"nodes,omitempty"`
	Tokens map[string]*time.Time   `json:"tokens,omitempty"`
}

// state is the records, an index of the resources, and the changes not yet stored.
type state struct {
	records
	index   map[indexKey]map[string]bool
	changes []records
	// changedNodes has the keys of those that the watches have yet to hear of.
	changedNodes []string
}

func newState() *state {
	return &state{index: map[indexKey]map[string]bool{}, records: records{
		Settings: &Settings{}, Resources: map[string]*Resource{}, Etcd: map[string]*etcd{},
		Nodes: map[string]*corev1.Node{}, Tokens: map[string]*time.Time{},
	}}
}

type indexKey struct{ by, first, second string }

var (
	beingDeleted = indexKey{by: "deleting"}
	marked       = indexKey{by: "mark"}
)

func taggedWith(owner, key string) indexKey   { return indexKey{"tags", owner, key} }
func usedBy(id string) indexKey               { return indexKey{"uses", id, ""} }
func inCluster(cluster string) indexKey       { return indexKey{"cluster", cluster, ""} }
func controlPlanesOf(cluster string) indexKey { return indexKey{"control plane", cluster, ""} }
func hostNamed(cluster, name string) indexKey { return indexKey{"host", cluster, name} }

func (r *Resource) indexKeys() []indexKey {
	if r == nil {
		return nil
	}
	cluster := r.Tags[ClusterTag]
	keys := []indexKey{taggedWith(r.Tags[OwnerTag], r.Tags[KeyTag]), inCluster(cluster)}
	for _, id := range r.Uses {
		keys = append(keys, usedBy(id))
	}
	if !r.FreedAt.IsZero() {
		keys = append(keys, beingDeleted)
	}
	if r.Tags[HolderTag] != "" {
		keys = append(keys, marked)
	}
	if r.Guest != nil {
		keys = append(keys, hostNamed(cluster, r.Name))
		if r.Guest.Role != "" && r.Guest.Role != bootstrap.JoinWorker {
			keys = append(keys, controlPlanesOf(cluster))
		}
	}
	return keys
}

// lookUp returns the resources under an index key, oldest first.
func (s *state) lookUp(key indexKey) (resources []*Resource) {
	if len(s.index[key]) == 0 {
		return nil
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.index[key]), compareIDs) {
		resources = append(resources, s.Resources[id])
	}
	return resources
}

func (s *state) apply(change records) {
	s.Serial = max(s.Serial, change.Serial)
	if change.Settings != nil {
		s.Settings = change.Settings
	}
	s.changedNodes = slices.AppendSeq(s.changedNodes, maps.Keys(change.Nodes))
	for id, resource := range change.Resources {
		if host := s.Resources[id]; host != nil && host.Guest != nil && host.Guest.Ran {
			s.changedNodes = append(s.changedNodes, host.Tags[ClusterTag]+"/"+host.Name)
		}
		for _, key := range s.Resources[id].indexKeys() {
			if delete(s.index[key], id); len(s.index[key]) == 0 {
				delete(s.index, key)
			}
		}
		for _, key := range resource.indexKeys() {
			if s.index[key] == nil {
				s.index[key] = map[string]bool{}
			}
			s.index[key][id] = true
		}
	}
	merge(s.Resources, change.Resources)
	merge(s.Etcd, change.Etcd)
	merge(s.Nodes, change.Nodes)
	merge(s.Tokens, change.Tokens)
}

func merge[T any](into, change map[string]*T) {
	for key, value := range change {
		if value == nil {
			delete(into, key)
		} else {
			into[key] = value
		}
	}
}

func (s *state) change(change records) {
	s.apply(change)
	s.changes = append(s.changes, change)
}

func (s *state) takeChanges() []records {
	changes := s.changes
	s.changes = nil
	return changes
}

func (s *state) nextSerial() int64 {
	s.change(records{Serial: s.Serial + 1})
	return s.Serial
}

func (s *state) putResource(id string, resource *Resource) {
	s.change(records{Resources: map[string]*Resource{id: resource}})
}

func (s *state) putEtcd(cluster string, members *etcd) {
	s.change(records{Etcd: map[string]*etcd{cluster: members}})
}

func (s *state) putNode(key string, node *corev1.Node) {
	s.change(records{Nodes: map[string]*corev1.Node{key: node}})
}

func (s *state) putToken(key string, expiry *time.Time) {
	s.change(records{Tokens: map[string]*time.Time{key: expiry}})
}

func (s *state) forgetCluster(cluster string) {
	s.putEtcd(cluster, nil)
	for _, key := range slices.Sorted(maps.Keys(s.Nodes)) {
		if strings.HasPrefix(key, cluster+"/") {
			s.putNode(key, nil)
		}
	}
	for key := range s.Tokens {
		if strings.HasPrefix(key, cluster+"/") {
			s.putToken(key, nil)
		}
	}
}
