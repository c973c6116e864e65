package sim

import (
	"context"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// targetDriver registers instances with a load balancer. A registration is a
// field of its instance, and goes by that instance's ID.
type targetDriver struct {
	cloud   *Cloud
	account string
}

func (d targetDriver) Observe(ctx context.Context, ref engine.Ref) (matches []engine.Found, err error) {
	err = d.cloud.send(ctx, Call{Operation: Observe, Type: Target, Ref: ref}, func(s *state, now time.Time, _ time.Duration) error {
		matches = nil
		for _, instance := range s.lookUp(taggedWith(ref.Owner, provider.HostKey)) {
			if instance.visible(now) && instance.in(d.account) && instance.Balancer != "" {
				matches = append(matches, engine.Found{ID: instance.ID})
			}
		}
		return nil
	})
	return matches, err
}

func (d targetDriver) Delete(ctx context.Context, ref engine.Ref, id string) error {
	return d.set(ctx, Call{Operation: Delete, Type: Target, Ref: ref, ID: id}, "")
}

func (d targetDriver) set(ctx context.Context, call Call, balancer string) error {
	return d.cloud.send(ctx, call, func(s *state, now time.Time, _ time.Duration) error {
		if !s.Resources[call.ID].visible(now) {
			return engine.Errorf(v1alpha1.NotFound, "the simulated cloud has no instance %q", call.ID)
		}
		instance := *s.Resources[call.ID]
		instance.Balancer = balancer
		s.putResource(instance.ID, &instance)
		return nil
	})
}
