package openstack

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2/pagination"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// A kind requires a service of the catalog. Servers ignore some of a query's filters, and Octavia drops all after a page.
type (
	kind  = resource.Kind[*session, service]
	item  = resource.Item
	query = resource.Query
)

func kinds() []kind {
	return []kind{
		externalNetworkKind(), networkKind(), subnetKind(), routerKind(), routerInterfaceKind(), securityGroupKind(), portKind(),
		floatingIPKind(), attachmentKind(), addressHolderKind(), loadBalancerKind(), memberKind(), serverKind(), serverGroupKind(), volumeKind(),
	}
}

func kindOf(resourceType string) kind {
	all := kinds()
	return all[slices.IndexFunc(all, func(k kind) bool { return k.Name == resourceType })]
}

// mark says whose a resource is. Names are not unique, and most creates take
// no tags, so it goes where each create call has room: as a rule, the description.
type mark struct{ owner, key, cluster string }

func markOf(ref engine.Ref) mark { return mark{ref.Owner, ref.Key, ref.Cluster} }

func (m mark) String() string { return "slipway.dev:" + m.owner + ":" + m.key + ":" + m.cluster }

var markPattern = regexp.MustCompile(`(?:^| )slipway\.dev:([a-z0-9]{20}):([-a-z0-9]+):([a-z0-9]{20})?$`)

func markIn(text string) mark {
	if parts := markPattern.FindStringSubmatch(text); parts != nil {
		return mark{parts[1], parts[2], parts[3]}
	}
	return mark{}
}

func newItem(id, name, marked string, created time.Time) item {
	m := markIn(marked)
	tags := map[string]string{resource.OwnerTag: m.owner, resource.KeyTag: m.key, resource.ClusterTag: m.cluster}
	if parts := adoptedPattern.FindStringSubmatch(marked); parts != nil {
		tags[resource.AdoptedTag] = parts[1]
	}
	return item{Found: engine.Found{ID: id}, Name: name, Tags: tags, Created: created}
}

// descriptionOf returns the filter for a mark. With no cluster known, the mark is not known whole.
func descriptionOf(q query) string {
	if q.ID != "" || q.Name != "" || q.Ref.Cluster == "" {
		return ""
	}
	return markOf(q.Ref).String()
}

// project keeps an admin's listing to its own project. What is borrowed may be shared from another.
func (s *session) project(q query) string {
	if q.ID != "" || q.Name != "" {
		return ""
	}
	return s.projectID()
}

// collect reads every page of a listing.
func collect[T any](ctx context.Context, pager pagination.Pager, extract func(pagination.Page) ([]T, error)) (all []T, _ error) {
	err := pager.EachPage(ctx, func(_ context.Context, page pagination.Page) (bool, error) {
		items, err := extract(page)
		all = append(all, items...)
		return true, err
	})
	return all, err
}

type driver struct {
	resource.Driver[*session, service]
}

func (s *session) driver(k kind) driver {
	k.UniqueIDs = true
	explain := func(err error) error { return s.explain(k.Requires, "list "+k.Name+"s", err) }
	return driver{resource.Driver[*session, service]{Kind: k, Session: s, Explain: explain, Listings: &s.listings}}
}

func (d driver) Observe(ctx context.Context, ref engine.Ref) ([]engine.Found, error) {
	switch {
	case d.Untagged:
		return d.Find(ctx, query{Ref: ref})
	case ref.Borrowed:
		only, err := d.resolve(ctx, ref.ID)
		return []engine.Found{only.Found}, err
	}
	found, err := d.Driver.Observe(ctx, ref)
	if err == nil && found == nil && ref.ID != "" && !ref.Deleted && d.Requires == neutron {
		err = d.Session.checkSight(ctx)
	}
	return found, err
}

func (d driver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	err := d.Remove(d.Session, ctx, ref, id)
	if isNotFound(err) && d.Requires == neutron {
		// Neutron hides what it forbids, so what cannot be deleted is "not found" too.
		if there, lookErr := d.Observe(ctx, ref); lookErr == nil && slices.ContainsFunc(there, func(found engine.Found) bool { return found.ID == id }) {
			return d.Session.denial(neutron, "delete the "+d.Name, "it lists it, and answers the delete with 404")
		}
	}
	if err = d.Session.explain(d.Requires, "delete the "+d.Name, err); engine.ClassOf(err) == v1alpha1.InUse && d.Requires == neutron {
		return d.Session.nameBlockers(ctx, d.Name, ref, id, err)
	}
	return err
}

var uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// resolve returns the one resource that a name or an ID of the user's stands for.
func (d driver) resolve(ctx context.Context, nameOrID string) (item, error) {
	q := query{Name: nameOrID}
	if uuidPattern.MatchString(nameOrID) {
		q = query{ID: nameOrID}
	}
	candidates, err := d.List(d.Session, ctx, q)
	if err == nil && !slices.ContainsFunc(candidates, goesBy(nameOrID)) {
		candidates, err = d.List(d.Session, ctx, query{})
	}
	if err != nil {
		return item{}, d.Explain(err)
	}
	return choose(d.Name, nameOrID, candidates)
}

func goesBy(nameOrID string) func(item) bool {
	return func(it item) bool { return it.ID == nameOrID || it.Name == nameOrID }
}

// choose returns the one candidate with a name or an ID, or an error that lists those to choose from.
func choose(resourceType, nameOrID string, candidates []item) (item, error) {
	matches := slices.DeleteFunc(slices.Clone(candidates), func(it item) bool { return !goesBy(nameOrID)(it) })
	switch len(matches) {
	case 0:
		return item{}, engine.Errorf(v1alpha1.NotFound, "there is no %s %q; there %s", resourceType, nameOrID, choices(candidates)).
			WithFix("correct the name in the spec, or create that %s.", resourceType)
	case 1:
		return matches[0], nil
	}
	return item{}, engine.Errorf(v1alpha1.Invalid, "the name %q fits more than one %s; there %s", nameOrID, resourceType, choices(matches)).
		WithFix("name the %s by its ID.", resourceType)
}

func choices(candidates []item) string {
	const shown = 12
	names := resource.Map(candidates, func(it item) string { return fmt.Sprintf("%s (%s)", it.Name, it.ID) })
	switch slices.Sort(names); {
	case len(names) == 0:
		return "is none at all"
	case len(names) == 1:
		return "is " + names[0]
	case len(names) > shown:
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return "are " + strings.Join(names, ", ")
}
