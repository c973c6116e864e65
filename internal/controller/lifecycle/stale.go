package lifecycle

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// overwritten has the versions of an object that its last reconcile replaced. A reconcile
// over one of them would repeat its calls, and then lose its write in a conflict.
type overwritten struct {
	versions []string
	at       time.Time
}

// noteWrites remembers what the reconcile has replaced.
func (s *Scope[T]) noteWrites() {
	versions := slices.DeleteFunc(s.versions, func(version string) bool { return version == s.Object.GetResourceVersion() })
	if len(versions) > 0 {
		s.overwritten.Store(s.Object.GetUID(), overwritten{versions, s.Clock.Now()})
	}
}

// explainCollision takes AlreadyExists for a stale cache only for as long as a cache lags.
func (e *Env) explainCollision(obj client.Object, err error) error {
	if _, waiting := errors.AsType[*Wait](err); waiting || !apierrors.IsAlreadyExists(err) {
		e.collisions.Delete(obj.GetUID())
		return err
	}
	stored, _ := e.collisions.LoadOrStore(obj.GetUID(), e.Clock.Now())
	first, _ := stored.(time.Time)
	lasted := e.Clock.Since(first)
	if lasted < PollInterval {
		return err
	}
	return Waitf("NameTaken", "it cannot make what it needs: %v", err).Poll(min(lasted, Resync)).
		WithFix("if that object is another's, give this one another name. If it is left over, delete it.")
}

// behind reports whether the cache has yet to show what the last reconcile wrote. It is believed again after a while, since an API can be rolled back.
func (e *Env) behind(cached client.Object) bool {
	stored, _ := e.overwritten.Load(cached.GetUID())
	last, known := stored.(overwritten)
	if known && slices.Contains(last.versions, cached.GetResourceVersion()) && e.Clock.Since(last.at) < Resync/2 {
		return true
	}
	e.overwritten.Delete(cached.GetUID())
	return false
}
