package aws

import (
	"context"
	"maps"
	"slices"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// kind is a type of resource.
type kind struct {
	Name string
	// actions are all that making, finding and deleting one takes.
	Requires []string
	// needs are the types that must outlive it. They order a delete that has no ledger.
	Needs []string
	// list may return more than the query asks for.
	List   func(*session, context.Context, query) ([]item, error)
	Remove func(*session, context.Context, engine.Ref, string) error
	// uniqueIDs are never used again, so one in the ledger is proof enough.
	UniqueIDs bool
	// contained resources are part of another, and go with it. Those that are untagged too are Slipway's if that is.
	Contained, Untagged bool
	// copied resources may have twins that users made, tags and all. Once its ID is known, such a one goes by that.
	ByID bool
}

func kinds() []kind {
	return []kind{
		vpcKind(), subnetKind(), internetGatewayKind(), addressKind(), natGatewayKind(), routeTableKind(), securityGroupKind(),
		roleKind(), profileKind(), targetGroupKind(), loadBalancerKind(), targetKind(), instanceKind(), secretKind(),
		controlPlaneKind(), nodeGroupKind(), addonKind(), accessEntryKind(), oidcKind(),
		classicBalancerKind(), interfaceKind(), volumeKind(),
	}
}

// item is a resource as AWS lists it.
type item struct {
	engine.Found
	Name, Location string
	// arn is set for a control plane, which is tagged by it.
	Handle  string
	Tags    tags
	Created time.Time
	// undying is true for what stays listed after its delete, in a state that holds nothing back.
	Undying bool
	// ended is true for an instance that is terminated, which AWS lists for another hour.
	Ended bool
}

// query selects resources: by ID, else by owner and key, else those of a cluster and its machines, else all that have an owner.
type query struct {
	ID      string
	Ref     engine.Ref
	Cluster string
}

// excludes reports whether a name that ends in its cluster's ID is not worth a call, for a service that lists no tags.
func (q query) excludes(name string) bool {
	return q.Cluster != "" && !provider.IsCloudName(name, q.Cluster)
}

// named returns the name to look up, for a service that cannot filter by tag. It is empty for a listing of all.
func (q query) named() string {
	if q.ID != "" {
		return q.ID
	}
	return q.Ref.Name
}

func filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

func (q query) filters(idFilter string) []ec2types.Filter {
	switch {
	case q.ID != "":
		return []ec2types.Filter{filter(idFilter, q.ID)}
	case q.Ref.Owner != "":
		return []ec2types.Filter{filter("tag:"+ownerTag, q.Ref.Owner), filter("tag:"+keyTag, q.Ref.Key)}
	case q.Cluster != "":
		return []ec2types.Filter{filter("tag:"+clusterTag, q.Cluster)}
	}
	return []ec2types.Filter{filter("tag-key", ownerTag)}
}

// listing makes a kind's list of a function that returns the SDK's own type.
func listing[T any](describe func(*session, context.Context, query) ([]T, error), itemOf func(T) item) func(*session, context.Context, query) ([]item, error) {
	return func(s *session, ctx context.Context, q query) ([]item, error) {
		described, err := describe(s, ctx, q)
		return each(described, itemOf), err
	}
}

// errNotVisible is for a resource that one call knows of, and the next does not yet.
var errNotVisible = engine.Errorf(v1alpha1.Pending, "AWS does not show it yet")

// one returns the only result of a look-up by ID.
func one[T any](results []T, err error) (only T, _ error) {
	if err == nil && len(results) != 1 {
		err = errNotVisible
	}
	if err != nil {
		return only, err
	}
	return results[0], nil
}

// driver is a kind in a session.
type driver struct {
	session *session
	kind
}

func (d driver) Observe(ctx context.Context, ref engine.Ref) ([]engine.Found, error) {
	byID := func(it item) bool { return it.ID == ref.ID || it.Name == ref.ID && !d.UniqueIDs }
	if ref.Untagged() || d.ByID && ref.ID != "" {
		return d.matching(ctx, query{ID: ref.ID, Ref: ref}, byID)
	}
	found, err := d.matching(ctx, query{Ref: ref}, func(it item) bool {
		return d.Untagged || it.Tags[ownerTag] == ref.Owner && it.Tags[keyTag] == ref.Key
	})
	if err == nil && found == nil && d.UniqueIDs && ref.ID != "" && !ref.Deleted {
		return d.matching(ctx, query{ID: ref.ID, Ref: ref}, byID) // Its tags may have been taken off.
	}
	return found, err
}

func (d driver) matching(ctx context.Context, q query, matches func(item) bool) (found []engine.Found, _ error) {
	items, err := d.List(d.session, ctx, q)
	for _, it := range items {
		// A machine's instance that has ended is shown, for the reason that it gives. Any other is made again.
		gone := it.ID == "" || it.Undying && q.Ref.Deleted || it.Ended && (q.Ref.Key != provider.HostKey || q.Ref.ID != it.ID)
		if !gone && matches(it) {
			found = append(found, it.Found)
		}
	}
	return found, d.session.explain(err)
}

func (d driver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	err := d.Remove(d.session, ctx, ref, id)
	if isNotFound(err) || err == errNotVisible { //nolint:errorlint // It is never wrapped.
		return engine.Errorf(v1alpha1.NotFound, "%s is not there", id)
	}
	if err = d.session.explain(err); engine.ClassOf(err) == v1alpha1.InUse {
		return d.session.nameBlockers(ctx, d.Name, ref, id, err)
	}
	return err
}

// The tags that Slipway puts on its resources.
const (
	ownerTag   = "slipway.dev/owner"
	keyTag     = "slipway.dev/key"
	clusterTag = "slipway.dev/cluster"
	// holderTag has a cluster's provider.Mark, and placementTag an instance's provider.Placement.
	holderTag    = "slipway.dev/holder"
	placementTag = "slipway.dev/placement"
	// createdTag is for the types whose age AWS does not tell, and regionTag for those that have no region.
	createdTag = "slipway.dev/created"
	regionTag  = "slipway.dev/region"
	// cloudTagPrefix and a cluster's cloud name mark what its own controllers may use, or have made.
	cloudTagPrefix = "kubernetes.io/cluster/"
)

type tags map[string]string

func (t tags) with(key, value string) tags {
	more := maps.Clone(t)
	more[key] = value
	return more
}

func (t tags) dated() tags { return t.with(createdTag, time.Now().UTC().Format(time.RFC3339)) }

// tagsAs returns tags in a service's own type, always in the same order.
func tagsAs[T any](t tags, tag func(key, value *string) T) []T {
	return each(slices.Sorted(maps.Keys(t)), func(key string) T { return tag(&key, new(t[key])) })
}

func tagsFrom[T any](list []T, split func(T) (key, value *string)) tags {
	t := tags{}
	for _, tag := range list {
		key, value := split(tag)
		t[text(key)] = text(value)
	}
	return t
}

func (t tags) forEC2() []ec2types.Tag {
	return tagsAs(t, func(key, value *string) ec2types.Tag { return ec2types.Tag{Key: key, Value: value} })
}

func (t tags) on(resourceType ec2types.ResourceType) []ec2types.TagSpecification {
	return []ec2types.TagSpecification{{ResourceType: resourceType, Tags: t.forEC2()}}
}

func ec2Tags(list []ec2types.Tag) tags {
	return tagsFrom(list, func(tag ec2types.Tag) (*string, *string) { return tag.Key, tag.Value })
}

func ec2Item(id *string, list []ec2types.Tag) item {
	it := item{Found: engine.Found{ID: text(id)}, Tags: ec2Tags(list)}
	it.Name = it.Tags["Name"]
	return it
}
