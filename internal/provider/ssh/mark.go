package ssh

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// A cluster owns nothing but its claims, so each carries a copy of its mark. A host that is silent
// is left out: a dead spare must not stop a cluster, and the others have the same copy as a rule.

// glance asks a host whose it is, which costs it far less than a survey. It does not wait for one that was silent last time.
func (s *session) glance(ctx context.Context, at server) *sighting {
	s.mutex.Lock()
	last := s.sightings[at]
	s.mutex.Unlock()
	if last != nil && last.err != nil {
		return s.recall(ctx, at)
	}
	limited, cancel := context.WithTimeout(ctx, 2*loginTimeout)
	defer cancel()
	f, err := s.ask(limited, at, callOf("print_claim"))
	seen := &sighting{f, err, time.Now()}
	if err != nil && ctx.Err() == nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.sightings[at] = seen
	}
	return seen
}

// marksOn returns the copy on each claimed host of a pool, by cluster ID. It fails only if no host answers.
func marksOn(ctx context.Context, pool []v1alpha1.SSHHost, see func(context.Context, server) *sighting) (map[string][]string, error) {
	var silence error
	claims, answered := map[string][]string{}, false
	for _, host := range survey(ctx, pool, see) {
		if host.err != nil {
			silence = cmp.Or(silence, host.err)
			continue
		}
		answered = true
		if cluster := host.claim.Cluster; cluster != "" {
			claims[cluster] = append(claims[cluster], host.mark)
		}
	}
	if !answered {
		return nil, silence
	}
	return claims, ctx.Err()
}

// latest returns the copy with the highest epoch. Of those, one that protects comes first, and any plane picks the same.
func latest(copies []string) string {
	if len(copies) == 0 {
		return ""
	}
	protection := map[bool]int{true: 1}
	return slices.MaxFunc(copies, func(a, b string) int {
		first, second := provider.ParseMark(a), provider.ParseMark(b)
		return cmp.Or(cmp.Compare(first.Holder.Epoch, second.Holder.Epoch),
			cmp.Compare(protection[first.Protected], protection[second.Protected]), strings.Compare(a, b))
	})
}

// ReadMark implements provider.Marker. If the copies differ, as they do when a host has just been claimed, the mark
// lacks the cluster's name. It then fences and protects as before, and its holder writes it again.
func (p *Provider) ReadMark(ctx context.Context, cluster *v1alpha1.Cluster) (string, error) {
	claims, err := marksOn(ctx, cluster.Spec.Provider.SSH.Hosts, p.session.glance)
	if err != nil {
		return "", err
	}
	copies := claims[cluster.Status.Ledger.Owner]
	text := latest(copies)
	if slices.ContainsFunc(copies, func(other string) bool { return other != text }) {
		mark := provider.ParseMark(text)
		text = provider.Mark{Holder: mark.Holder, Protected: mark.Protected}.String()
	}
	return text, nil
}

// WriteMark implements provider.Marker. One copy is enough, so that a host with a full disk stops nothing.
func (p *Provider) WriteMark(ctx context.Context, cluster *v1alpha1.Cluster, text string) error {
	var failure atomic.Pointer[error]
	id := cluster.Status.Ledger.Owner
	claims, err := marksOn(ctx, cluster.Spec.Provider.SSH.Hosts, func(ctx context.Context, at server) *sighting {
		host := p.session.glance(ctx, at)
		if host.err != nil || host.claim.Cluster != id || host.mark == text {
			return host
		}
		ctx, cancel := context.WithTimeout(ctx, 2*loginTimeout)
		defer cancel()
		f, err := p.session.ask(ctx, at, callOf("put_mark", host.claim.Owner, text))
		if err != nil {
			failure.Store(&err)
		}
		return &sighting{facts: f}
	})
	switch {
	case slices.Contains(claims[id], text):
		return nil
	case failure.Load() != nil:
		return *failure.Load()
	}
	return cmp.Or(err, provider.ErrNothingToMark)
}

// Marks implements provider.Marker.
func (p *Provider) Marks(ctx context.Context, around *v1alpha1.Cluster) (map[string]string, error) {
	claims, err := marksOn(ctx, around.Spec.Provider.SSH.Hosts, p.session.glance)
	marks := map[string]string{}
	for cluster, copies := range claims {
		if text := latest(copies); text != "" {
			marks[cluster] = text
		}
	}
	return marks, err
}
