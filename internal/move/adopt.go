package move

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// Collect returns a cluster's bundle, whose Cluster is nil if the plane lacks it.
func Collect(ctx context.Context, p Plane, key client.ObjectKey) (*Bundle, error) {
	return collect(ctx, p.api, key)
}

// CheckAdmission finds what would refuse Admit.
func CheckAdmission(ctx context.Context, p Plane, b *Bundle) error {
	if err := p.Suits(ctx, b.Cluster, false); err != nil {
		return err
	}
	return p.checkRoom(ctx, b)
}

// Admit puts an adopted cluster in a plane. No controller acts on it until prepare has succeeded.
func Admit(ctx context.Context, p Plane, b *Bundle, prepare func(context.Context) error) error {
	c, next := newCopier(p), v1alpha1.Holder{Plane: p.ID, Epoch: 1}
	if err := c.copyInert(ctx, b, v1alpha1.Holder{Plane: v1alpha1.AdoptionHolder}, next); err != nil {
		return err
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	return c.activate(ctx, client.ObjectKeyFromObject(b.Cluster), next, false)
}

// Refusal is the error with which a last step calls a release off.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }

// ReleaseAfter is Release, with a last step that runs once the controllers have ended their calls.
func ReleaseAfter(ctx context.Context, p Plane, key client.ObjectKey, last func(context.Context, *Bundle) error) error {
	return release(ctx, p, key, func(ctx context.Context, _ *v1alpha1.Cluster) error {
		b, err := collect(ctx, p.api, key)
		if err != nil || b.Cluster == nil {
			return err
		}
		err = last(ctx, b)
		if _, refused := errors.AsType[Refusal](err); refused && p.Holds(b.Cluster) {
			return errors.Join(err, TakeOver(ctx, p, key))
		}
		return err
	})
}
