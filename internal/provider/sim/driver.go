package sim

import (
	"context"
	"maps"
	"time"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// driver finds, makes and deletes the resources of one type.
type driver struct {
	cloud        *Cloud
	resourceType string
	account      string
}

func (d driver) Observe(ctx context.Context, ref engine.Ref) (matches []engine.Found, err error) {
	err = d.cloud.send(ctx, Call{Operation: Observe, Type: d.resourceType, Ref: ref}, func(s *state, now time.Time, lag time.Duration) error {
		candidates := s.lookUp(taggedWith(ref.Owner, ref.Key))
		if ref.Borrowed || ref.Adopted {
			candidates = []*Resource{s.Resources[ref.ID]}
		}
		matches = nil
		for _, resource := range candidates {
			// A read may lag behind a create, but the two delays together stay within Settle.
			if resource.visible(now) && resource.in(d.account) && resource.Type == d.resourceType && !now.Before(resource.CreatedAt.Add(min(lag, Settle-lateness))) {
				matches = append(matches, resource.found(now))
			}
		}
		return nil
	})
	return matches, err
}

func (d driver) create(ctx context.Context, ref engine.Ref, resource Resource) (found engine.Found, err error) {
	resource.Type, resource.Name, resource.Account = d.resourceType, ref.Name, d.account
	tags := map[string]string{OwnerTag: ref.Owner, KeyTag: ref.Key}
	if ref.Cluster != "" {
		tags[ClusterTag] = ref.Cluster
	}
	maps.Copy(tags, resource.Tags)
	resource.Tags = tags
	err = d.cloud.send(ctx, Call{Operation: Create, Type: d.resourceType, Ref: ref}, func(s *state, now time.Time, delay time.Duration) error {
		if resource.Guest != nil {
			resource.Guest.Fails = s.Settings.failsKubeadm(ref.Cluster, resource.Guest.Version)
		}
		created, err := s.create(resource, now, delay)
		found = created.found(now)
		return err
	})
	return found, err
}

func (d driver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	return d.cloud.send(ctx, Call{Operation: Delete, Type: d.resourceType, Ref: ref, ID: id}, func(s *state, now time.Time, delay time.Duration) error {
		return s.delete(id, now, delay)
	})
}

func (r *Resource) found(now time.Time) engine.Found {
	found := engine.Found{ID: r.ID}
	if r.Address != "" {
		found.Outputs = map[string]string{provider.AddressOutput: r.Address}
	}
	switch {
	case !r.GoneAt.IsZero():
		found.Status, found.Detail = engine.Deleting, "it is being deleted"
	case now.Before(r.ReadyAt):
		found.Status, found.Detail = engine.Starting, "it is starting"
	}
	return found
}
