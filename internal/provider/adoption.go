package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
)

// Adopter is a Provider that can take over a cluster that another tool made.
type Adopter interface {
	Provider
	// Survey completes what is known of a cluster from the cloud, and changes nothing there.
	Survey(ctx context.Context, survey *Survey) error
	// Tag gives a ledger's adopted resources their owner's tags, and its host a placement. It can be repeated.
	Tag(ctx context.Context, ledger *v1alpha1.Ledger, placement string) error
	// Untag takes all of Slipway's tags off them, the holder's mark too. It can be repeated.
	Untag(ctx context.Context, ledger *v1alpha1.Ledger) error
}

// Survey is a cluster that another tool made. Cluster API's objects fill in a part of it, if there are any, and the provider the rest.
type Survey struct {
	// Origin tells the cluster from every other, for good. Its IDs are made from this, so that each try gives the same.
	Origin string
	// From says where it comes from, for people.
	From string
	// Name is what that tool and the cloud's controllers call it, and Namespace is Cluster API's.
	Name, Namespace string
	Created         time.Time
	// Record is the object in which Cluster API's provider has recorded the cluster's resources, or nil. Parts are the objects that it owns.
	Record json.RawMessage
	Parts  []json.RawMessage

	// Cluster has the spec that describes what runs. Members are the pools and machines that do not fit in it.
	Cluster *v1alpha1.Cluster
	Members []v1alpha1.Object
	// Secrets are those that the spec names.
	Secrets  []*corev1.Secret
	Keys     bootstrap.PKI
	Endpoint v1alpha1.APIEndpoint

	Hosts     []*RunningHost
	Resources Holdings
	// Needs has the types that must outlive each type. With an entry for engine.SearchType, the cluster gets a search.
	Needs map[string][]string
	// HostsNeed has the types that must outlive the hosts, if there is no search that stands between.
	HostsNeed []string
	// Owners has the IDs of Slipway's clusters that some of the resources are tagged with.
	Owners []string

	// Ending is true if it is being deleted, or has never come up.
	Ending bool
	// Obstacles say why Slipway could not run it, and so could only delete it.
	Obstacles []string
	Losses    []Loss
	// Differences say how the next machine will not be like the present ones, and Notes what else the user should know.
	Differences, Notes []string
}

// RunningHost is a machine of a Survey.
type RunningHost struct {
	// Name is for its Machine. Node is empty if it has not joined.
	Name, Node, ProviderID string
	ControlPlane           bool
	// Pool names its entry in spec.workers. If it has none, Member names its object in Survey.Members.
	Pool, Member  string
	Version       v1alpha1.Version
	FailureDomain string
	// Created is how old its certificates are.
	Created time.Time
	// Trouble says why Slipway would replace it.
	Trouble string
	// Record is the object in which Cluster API's provider has recorded the host's resources, or nil. Parts are the objects that it owns.
	Record    json.RawMessage
	Parts     []json.RawMessage
	Resources Holdings
}

// Loss is a setting that cannot be kept. It stops an adoption unless the user accepts it by its name.
type Loss struct{ Name, Why string }

// Lose records a Loss.
func (s *Survey) Lose(name, format string, args ...any) {
	if loss := (Loss{name, fmt.Sprintf(format, args...)}); !slices.Contains(s.Losses, loss) {
		s.Losses = append(s.Losses, loss)
	}
}

// Obstaclef records why Slipway could not run the cluster.
func (s *Survey) Obstaclef(format string, args ...any) {
	s.Obstacles = append(s.Obstacles, fmt.Sprintf(format, args...))
}

// Notef records what the user should know.
func (s *Survey) Notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// NoteOwner records the cluster that a resource is tagged with, if any.
func (s *Survey) NoteOwner(cluster string) {
	if cluster != "" && !slices.Contains(s.Owners, cluster) {
		s.Owners = append(s.Owners, cluster)
	}
}

// ID returns the ID that the cluster gets, or with a name that of one of its hosts.
func (s *Survey) ID(host string) string {
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(s.Origin+"\x00"+host)))
}

// Has reports whether the survey has dealt with the resource of an ID.
func (s *Survey) Has(id string) bool {
	return s.Resources.Has(id) || slices.ContainsFunc(s.Hosts, func(host *RunningHost) bool { return host.Resources.Has(id) })
}

// Holdings are the resources that a cluster or a host comes with.
type Holdings []v1alpha1.LedgerEntry

// Has reports whether one has an ID.
func (h Holdings) Has(id string) bool {
	return slices.ContainsFunc(h, func(entry v1alpha1.LedgerEntry) bool { return entry.ID == id })
}

// Entry returns the one with a key, or nil.
func (h Holdings) Entry(key string) *v1alpha1.LedgerEntry {
	return (&v1alpha1.Ledger{Entries: h}).Entry(key)
}

// Own adds a resource that is proven to be the cluster's. One with no key gets one from its ID.
func (h *Holdings) Own(entry v1alpha1.LedgerEntry) {
	entry.State, entry.Adopted = v1alpha1.Created, true
	h.add(entry)
}

// Borrow adds a resource of the user's own.
func (h *Holdings) Borrow(entry v1alpha1.LedgerEntry) {
	entry.State = v1alpha1.Borrowed
	h.add(entry)
}

// Keep adds a resource that a delete will leave, and tell of.
func (h *Holdings) Keep(resourceType, name, id, why string) {
	h.add(v1alpha1.LedgerEntry{Type: resourceType, Name: name, ID: id, State: v1alpha1.Kept, Problem: &v1alpha1.Problem{Class: v1alpha1.Pending, Message: why}})
}

// SkipIfDenied passes on the error of a listing, unless it was denied. The type is then added as unchecked.
func (h *Holdings) SkipIfDenied(resourceType string, err error) error {
	if err == nil || engine.ClassOf(err) != v1alpha1.Denied {
		return err
	}
	h.add(v1alpha1.LedgerEntry{Type: resourceType, Name: "that was never recorded", State: v1alpha1.Unchecked, Problem: &v1alpha1.Problem{
		Class: v1alpha1.Denied, Message: "they could not be looked for: " + err.Error(),
	}})
	return nil
}

func (h *Holdings) add(entry v1alpha1.LedgerEntry) {
	entry.Key = cmp.Or(entry.Key, fmt.Sprintf("%s-%.5x", entry.Type, sha256.Sum256([]byte(entry.ID+entry.Name))))
	if entry.Name = cmp.Or(entry.Name, entry.ID); h.Entry(entry.Key) == nil {
		*h = append(*h, entry)
	}
}

// Recorded declares those of some keys that a cluster came with, so that their loss is noticed.
func Recorded(ledger *v1alpha1.Ledger, keys ...string) (resources []engine.Resource) {
	for _, borrowed := range ledger.Adoption.Borrowed {
		if slices.Contains(keys, borrowed.Key) {
			resources = append(resources, engine.Resource{Key: borrowed.Key, Type: borrowed.Type, Name: borrowed.ID, Borrow: borrowed.ID})
		}
	}
	for _, entry := range ledger.Entries {
		if entry.Adopted && slices.Contains(keys, entry.Key) {
			resources = append(resources, engine.Resource{Key: entry.Key, Type: entry.Type, Name: entry.Name, Location: entry.Location, Irreplaceable: true})
		}
	}
	return resources
}

// AdoptedHost declares the host that a machine came with.
func AdoptedHost(machine *v1alpha1.Machine, resourceType string) engine.Resource {
	return engine.Resource{Key: HostKey, Type: resourceType, Name: machine.Name, Irreplaceable: true}
}

// AdoptedEntries returns those that Tag and Untag are for.
func AdoptedEntries(ledger *v1alpha1.Ledger) []v1alpha1.LedgerEntry {
	return slices.DeleteFunc(slices.Clone(ledger.Entries), func(entry v1alpha1.LedgerEntry) bool { return !entry.Adopted || !entry.State.MayExist() })
}
