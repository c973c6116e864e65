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
)

// kind is a type of resource.
type kind struct {
	Name     string
	Requires service
	// needs are the types that must outlive it. They order a delete that has no ledger.
	Needs []string
	// list may return more than the query asks for: servers ignore some filters, and Octavia drops all after a page.
	List   func(*session, context.Context, query) ([]item, error)
	Remove func(*session, context.Context, engine.Ref, string) error
	// unlisted resources are part of another, and have no mark. Their list returns just what is asked for.
	Untagged bool
	// byID kinds go by their ID once it is known: a user's copy has the same mark, or a listing hides some states.
	ByID bool
}

func kinds() []kind {
	return []kind{
		externalNetworkKind(), networkKind(), subnetKind(), routerKind(), routerInterfaceKind(), securityGroupKind(), portKind(),
		floatingIPKind(), attachmentKind(), addressHolderKind(), loadBalancerKind(), memberKind(), serverKind(), serverGroupKind(), volumeKind(),
	}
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

// item is a resource as OpenStack lists it.
type item struct {
	engine.Found
	Name    string
	mark    mark
	Created time.Time
	// tags are read only of what can carry a provider.Mark, and placement only of a server.
	Labels    []string
	placement string
}

func newItem(id, name, marked string, created time.Time) item {
	return item{Found: engine.Found{ID: id}, Name: name, mark: markIn(marked), Created: created}
}

// query selects resources: by ID, else by name, else by a ref's mark, else all of the project's.
type query struct {
	ID, Name string
	Ref      engine.Ref
}

// description is the filter for a mark. With no cluster known, the mark is not known whole.
func (q query) description() string {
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

func each[T, R any](values []T, convert func(T) R) (converted []R) {
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}

// listing makes a kind's list of a function that returns gophercloud's own type.
func listing[T any](list func(*session, context.Context, query) ([]T, error), itemOf func(T) item) func(*session, context.Context, query) ([]item, error) {
	return func(s *session, ctx context.Context, q query) ([]item, error) {
		listed, err := list(s, ctx, q)
		return each(listed, itemOf), err
	}
}

// driver is a kind in a session.
type driver struct {
	session *session
	kind
}

func (d driver) Observe(ctx context.Context, ref engine.Ref) (found []engine.Found, err error) {
	byID := func(it item) bool { return it.ID == ref.ID }
	switch {
	case d.Untagged:
		return d.matching(ctx, query{Ref: ref}, func(item) bool { return true })
	case ref.Borrowed:
		only, err := d.resolve(ctx, ref.ID)
		return []engine.Found{only.Found}, err
	case ref.Inside || d.ByID && ref.ID != "":
		found, err = d.matching(ctx, query{ID: ref.ID}, byID)
	default:
		found, err = d.matching(ctx, query{Ref: ref}, func(it item) bool { return it.mark.owner == ref.Owner && it.mark.key == ref.Key })
		if err == nil && found == nil && ref.ID != "" && !ref.Deleted {
			found, err = d.matching(ctx, query{ID: ref.ID}, byID) // Its mark may have been changed.
		}
	}
	if err == nil && found == nil && ref.ID != "" && !ref.Deleted && d.Requires == neutron {
		err = d.session.checkSight(ctx)
	}
	return found, err
}

func (d driver) matching(ctx context.Context, q query, matches func(item) bool) (found []engine.Found, _ error) {
	items, err := d.List(d.session, ctx, q)
	for _, it := range items {
		if matches(it) && !slices.ContainsFunc(found, func(other engine.Found) bool { return other.ID == it.ID }) {
			found = append(found, it.Found)
		}
	}
	return found, d.session.explain(d.Requires, "list "+d.Name+"s", err)
}

func (d driver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	err := d.Remove(d.session, ctx, ref, id)
	if isNotFound(err) && d.Requires == neutron {
		// Neutron hides what it forbids, so what cannot be deleted is "not found" too.
		if there, lookErr := d.Observe(ctx, ref); lookErr == nil && slices.ContainsFunc(there, func(found engine.Found) bool { return found.ID == id }) {
			return d.session.denial(neutron, "delete the "+d.Name, "it lists it, and answers the delete with 404")
		}
	}
	if err = d.session.explain(d.Requires, "delete the "+d.Name, err); engine.ClassOf(err) == v1alpha1.InUse && d.Requires == neutron {
		return d.session.nameBlockers(ctx, d.Name, ref, id, err)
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
	candidates, err := d.List(d.session, ctx, q)
	if err == nil && !slices.ContainsFunc(candidates, goesBy(nameOrID)) {
		candidates, err = d.List(d.session, ctx, query{})
	}
	if err != nil {
		return item{}, d.session.explain(d.Requires, "list "+d.Name+"s", err)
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
	names := each(candidates, func(it item) string { return fmt.Sprintf("%s (%s)", it.Name, it.ID) })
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
