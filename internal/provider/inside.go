package provider

import (
	"cmp"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// SearchKey is the resource that stands for what a cluster makes for itself.
const SearchKey = "search"

// Search declares that a cluster may make resources for itself, which could hold others back.
func Search(holdsBack ...string) engine.Resource {
	return engine.Resource{Key: SearchKey, Type: engine.SearchType, Name: "for what the cluster made", DependsOn: holdsBack}
}

// ShortID is enough of an ID, at 49 bits, to make a name that nobody else has.
func ShortID(id string) string { return id[:min(len(id), 10)] }

// UniqueName returns a name of at most some length that ends in an ID.
func UniqueName(name, id string, limit int) string {
	suffix := "-" + ShortID(id)
	return strings.TrimRight(name[:min(len(name), limit-len(suffix))], "-") + suffix
}

// CloudName is what a cluster's own controllers call it, and mark their
// resources with. Unlike the Cluster's name, it proves whose those are, unless the cluster was adopted with it.
func CloudName(cluster *v1alpha1.Cluster) string {
	return cmp.Or(cluster.Status.Ledger.AdoptedName(), UniqueName(cluster.Name, cluster.Status.Ledger.Owner, 63))
}

// IsCloudName reports whether a name is the CloudName of the cluster with an ID.
func IsCloudName(name, id string) bool { return id != "" && strings.HasSuffix(name, "-"+ShortID(id)) }

// Findings collects the answer of a search.
type Findings struct {
	Ledger  *v1alpha1.Ledger
	Entries []v1alpha1.LedgerEntry

	// volumes and keysByID are indexes, made when they are first needed. The latter has the first indexed of the Entries.
	volumes  *volumeIndex
	keysByID map[string][]string
	indexed  int
}

// LastSeen returns what the cluster was last seen to have asked for, which may be nothing.
func (f *Findings) LastSeen() v1alpha1.Inventory {
	if f.Ledger.Inventory == nil {
		return v1alpha1.Inventory{}
	}
	return *f.Ledger.Inventory
}

// Declared reports whether the ledger knows an ID as Slipway's own, or as borrowed.
func (f *Findings) Declared(id string) bool {
	return slices.ContainsFunc(f.Ledger.Entries, func(entry v1alpha1.LedgerEntry) bool { return entry.ID == id && !entry.Inside })
}

// Add marks a resource to be deleted before those with some IDs, in the ledger or already found.
func (f *Findings) Add(resourceType, name, id string, uses ...string) *v1alpha1.LedgerEntry {
	entry := v1alpha1.LedgerEntry{Key: "inside/" + resourceType + "/" + id, Type: resourceType, Name: name, ID: id, State: v1alpha1.Created}
	for _, used := range uses {
		for _, key := range f.keysOf(used) {
			if !slices.Contains(entry.DependsOn, key) {
				entry.DependsOn = append(entry.DependsOn, key)
			}
		}
	}
	f.Entries = append(f.Entries, entry)
	return &f.Entries[len(f.Entries)-1]
}

// keysOf returns the keys of the entries that have an ID, in the ledger or already found.
func (f *Findings) keysOf(id string) []string {
	index := func(entries []v1alpha1.LedgerEntry) {
		for _, entry := range entries {
			if entry.ID != "" {
				f.keysByID[entry.ID] = append(f.keysByID[entry.ID], entry.Key)
			}
		}
	}
	if f.keysByID == nil {
		f.keysByID = map[string][]string{}
		index(f.Ledger.Entries)
	}
	index(f.Entries[f.indexed:])
	f.indexed = len(f.Entries)
	return f.keysByID[id]
}

// Keep lists a resource that stays.
func (f *Findings) Keep(resourceType, name, id, why string) {
	entry := f.Add(resourceType, name, id)
	entry.State, entry.Problem = v1alpha1.Kept, &v1alpha1.Problem{Class: v1alpha1.Pending, Message: why}
}

// SkipIfDenied passes on the error of one part of a search, unless that part was
// denied and nothing points to such a resource. Then it is listed as unchecked.
func (f *Findings) SkipIfDenied(resourceType string, err error, expected bool) error {
	if err == nil || expected || engine.ClassOf(err) != v1alpha1.Denied {
		return err
	}
	entry := f.Add(resourceType, "made by the cluster", "")
	entry.State = v1alpha1.Unchecked
	entry.Problem = &v1alpha1.Problem{Class: v1alpha1.Denied, Message: "there was no sign of any, but they could not be looked for: " + err.Error()}
	return nil
}

// Order gives resources that are known by their tags alone the dependencies that their types imply.
func Order(resources []Tagged, needs func(resourceType string) []string) {
	for i := range resources {
		resource := &resources[i]
		for _, other := range resources {
			if other.Owner == resource.Owner && slices.Contains(needs(resource.Type), other.Type) {
				resource.DependsOn = append(resource.DependsOn, other.Key)
			}
		}
	}
}
