package plane

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/kinds"
)

// usage follows the requests of users, as opposed to the plane's own.
type usage struct {
	mutex    sync.Mutex
	inFlight int
	last     time.Time
	closed   bool
}

func (u *usage) track(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if who, _ := request.UserFrom(r.Context()); who == nil || who.GetName() != userName {
			api.ServeHTTP(w, r)
			return
		}
		if !u.add(1) {
			// client-go tries again by itself, and a command then starts a new plane.
			w.Header().Set("Retry-After", "1")
			http.Error(w, "the plane is stopping", http.StatusTooManyRequests)
			return
		}
		defer u.add(-1)
		api.ServeHTTP(w, r)
	})
}

func (u *usage) add(requests int) (open bool) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.inFlight, u.last = u.inFlight+requests, time.Now()
	return !u.closed
}

// closeIfIdle turns users away from now on, if none has come for a while and
// the plane is empty. None can slip an object in between the two.
func (u *usage) closeIfIdle(after time.Duration, empty func() bool) bool {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.inFlight == 0 && time.Since(u.last) >= after {
		u.closed, u.last = empty(), time.Now()
	}
	return u.closed
}

func isEmpty(ctx context.Context, api client.Reader) bool {
	for _, kind := range kinds.Family {
		if list := kind.NewList(); api.List(ctx, list, client.Limit(1)) != nil || meta.LenList(list) > 0 {
			return false
		}
	}
	return true
}
