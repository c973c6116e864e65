package aws

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// A kind requires the IAM actions that making, finding and deleting one takes.
type (
	kind  = resource.Kind[*session, []string]
	item  = resource.Item
	query = resource.Query
)

func kinds() []kind {
	return []kind{
		vpcKind(), subnetKind(), internetGatewayKind(), addressKind(), natGatewayKind(), routeTableKind(), securityGroupKind(),
		roleKind(), attachmentKind(), profileKind(), targetGroupKind(), loadBalancerKind(), targetKind(), instanceKind(), secretKind(),
		controlPlaneKind(), nodeGroupKind(), addonKind(), accessEntryKind(), oidcKind(), launchTemplateKind(), podIdentityKind(), logGroupKind(),
		classicBalancerKind(), classicTargetKind(), interfaceKind(), volumeKind(),
	}
}

func kindOf(resourceType string) kind {
	all := kinds()
	return all[slices.IndexFunc(all, func(k kind) bool { return k.Name == resourceType })]
}

// excludes reports whether a name that ends in its cluster's ID is not worth a call, for a service that lists no tags.
func excludes(q query, name string) bool {
	return q.Cluster != "" && name != q.CloudName && !provider.IsCloudName(name, q.Cluster)
}

// nameIn returns the name to look up, for a service that cannot filter by tag. It is empty for a listing of all.
func nameIn(q query) string {
	if q.ID != "" {
		return q.ID
	}
	return q.Ref.Name
}

func filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

func filtersOf(q query, idFilter string) []ec2types.Filter {
	switch {
	case q.ID != "":
		return []ec2types.Filter{filter(idFilter, q.ID)}
	case q.Ref.Owner != "":
		return []ec2types.Filter{filter("tag:"+resource.OwnerTag, q.Ref.Owner), filter("tag:"+resource.KeyTag, q.Ref.Key)}
	case q.Cluster != "":
		return []ec2types.Filter{filter("tag:"+resource.ClusterTag, q.Cluster)}
	}
	return []ec2types.Filter{filter("tag-key", resource.OwnerTag)}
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

type driver struct {
	resource.Driver[*session, []string]
}

func (s *session) driver(k kind) driver {
	return driver{resource.Driver[*session, []string]{Kind: k, Session: s, Explain: s.explain, Listings: &s.listings}}
}

func (d driver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	err := d.Remove(d.Session, ctx, ref, id)
	if isNotFound(err) || err == errNotVisible { //nolint:errorlint // It is never wrapped.
		return engine.Errorf(v1alpha1.NotFound, "%s is not there", id)
	}
	if err = d.Session.explain(err); engine.ClassOf(err) == v1alpha1.InUse {
		return d.Session.nameBlockers(ctx, d.Name, ref, id, err)
	}
	return err
}

// The tags that Slipway puts on its resources, besides those that all clouds have.
const (
	// holderTag has a cluster's provider.Mark.
	holderTag = "slipway.dev/holder"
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
	return resource.Map(slices.Sorted(maps.Keys(t)), func(key string) T { return tag(&key, new(t[key])) })
}

func tagsFrom[T any](list []T, split func(T) (key, value *string)) tags {
	t := tags{}
	for _, tag := range list {
		key, value := split(tag)
		t[text(key)] = text(value)
	}
	return t
}

func (t tags) hasKeyUnder(prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t)), func(key string) bool { return strings.HasPrefix(key, prefix) })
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
