package lifecycle

import (
	"cmp"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// noteWrites remembers which versions of the object the reconcile has replaced. Another of
// one of them would repeat its calls, and then lose its write in a conflict.
func (s *Scope[T]) noteWrites() {
	versions := slices.DeleteFunc(s.versions, func(version string) bool { return version == s.Object.GetResourceVersion() })
	if len(versions) > 0 {
		remembered := s.memoryOf(s.Object)
		remembered.overwritten, remembered.overwrittenAt = versions, s.Clock.Now()
	}
}

// behind reports whether the cache has yet to show what the last reconcile wrote. It is believed again after a while, since an API can be rolled back.
func (e *Env) behind(cached client.Object) bool {
	remembered := e.memoryOf(cached)
	if slices.Contains(remembered.overwritten, cached.GetResourceVersion()) && e.Clock.Since(remembered.overwrittenAt) < Resync/2 {
		return true
	}
	remembered.overwritten = nil
	return false
}

// explainCollision takes AlreadyExists for a stale cache only for as long as a cache lags.
func (e *Env) explainCollision(obj client.Object, err error) error {
	remembered := e.memoryOf(obj)
	if _, waiting := errors.AsType[*Wait](err); waiting || !apierrors.IsAlreadyExists(err) {
		remembered.collidingSince = time.Time{}
		return err
	}
	remembered.collidingSince = cmp.Or(remembered.collidingSince, e.Clock.Now())
	lasted := e.Clock.Since(remembered.collidingSince)
	if lasted < PollInterval {
		return err
	}
	return Waitf(v1alpha1.NameTakenReason, "it cannot make what it needs: %v", err).Poll(min(lasted, Resync)).
		WithFix("if that object is another's, give this one another name. If it is left over, delete it.")
}
