// Package aws runs clusters on EC2 and on EKS. Each type of resource has a file,
// with how it is found, made and deleted. cluster.go, machine.go and eks.go
// declare which ones a cluster has, and search.go finds those that it made itself.
package aws

import (
	"context"
	"net/http"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Register adds the providers aws and eks to a registry. A nil transport is the SDK's own.
func Register(registry provider.Registry, transport http.RoundTripper) {
	sessions := &provider.Sessions[*session]{}
	registry["aws"] = selfManaged{account{name: "aws", sessions: sessions, transport: transport}}
	registry["eks"] = managed{account{name: "eks", sessions: sessions, transport: transport}}
}

// account is what the two providers have in common.
type account struct {
	*session
	name      string
	sessions  *provider.Sessions[*session]
	transport http.RoundTripper
}

func (a account) connect(credentials provider.Credentials) account {
	a.session = a.sessions.Get(credentials, func() *session { return newSession(credentials, a.transport) })
	return a
}

const callTimeout = 30 * time.Second

// Cloud implements provider.Provider.
func (a account) Cloud() engine.Cloud {
	drivers := map[string]engine.Driver{}
	for _, k := range kinds() {
		drivers[k.Name] = a.session.driver(k)
	}
	return engine.Cloud{
		Drivers: drivers, Account: a.identify, Search: a.search, GoWithCluster: []string{targetType, addonType, accessEntryType},
		// AWS names no limit for its eventual consistency. Seconds are the rule, and sweep finds what takes longer.
		CallTimeout: callTimeout, Settle: 30 * time.Second,
		// The interfaces of a balancer or of EKS can outlast it by many minutes.
		Linger: 10 * time.Minute,
		Poll:   3 * time.Second, Recheck: time.Minute,
	}
}

// Prepare implements provider.Provider. Hosts download their own release.
func (account) Prepare(v1alpha1.Version) *v1alpha1.Wait { return nil }

// Account returns the account of some credentials, as a ledger has it.
func Account(ctx context.Context, credentials provider.Credentials) (string, error) {
	return newSession(credentials, nil).identify(ctx)
}

// Examine returns who some credentials are, and the failures to list what the provider aws or eks makes. It changes nothing.
func Examine(ctx context.Context, providerName string, credentials provider.Credentials) (principal string, failures []error, _ error) {
	s := newSession(credentials, nil)
	if _, err := s.identify(ctx); err != nil {
		return "", nil, err
	}
	for _, k := range kinds() {
		if k.Contained || !slices.Contains(typesOf[providerName], k.Name) {
			continue
		}
		if _, err := s.listAll(ctx, k, query{}); err != nil && !slices.ContainsFunc(failures, func(other error) bool { return other.Error() == err.Error() }) {
			failures = append(failures, err)
		}
	}
	return s.caller.Load().arn, failures, nil
}
