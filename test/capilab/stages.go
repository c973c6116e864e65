package capilab

import (
	"context"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/internal/capi"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/test/lab"
)

// Stages has management clusters that play one cluster each, so that several can have the same namespace and name.
type Stages struct {
	// Suite is the test that they last for.
	Suite testing.TB
	mutex sync.Mutex
	free  []*Management
}

// Play stores the objects of a Cluster shop until a test ends, and returns its adoption.
func (s *Stages) Play(t testing.TB, documents string) external.Adoption {
	m := s.take()
	m.Play(documents)
	source := &capi.Live{API: m.Client, Cluster: client.ObjectKey{Namespace: namespace, Name: "shop"}, Providers: all.Providers}
	t.Cleanup(func() {
		ctx := context.Background()
		for _, obj := range m.Objects() {
			obj.SetFinalizers(nil)
			lab.Check(t, m.Update(ctx, &obj))
			lab.Check(t, client.IgnoreNotFound(m.Delete(ctx, &obj)))
		}
		lab.Check(t, m.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(namespace)))
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.free = append(s.free, m)
	})
	return external.Adoption{Source: source, Accept: []string{"unconfirmed-pause"}}
}

func (s *Stages) take() (m *Management) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.free) == 0 {
		return Start(s.Suite)
	}
	m, s.free = s.free[0], s.free[1:]
	return m
}
