// Package aws runs clusters on EC2 and on EKS. Each type of resource has a file,
// with how it is found, made and deleted. cluster.go, machine.go and eks.go
// declare which ones a cluster has, and search.go finds those that it made itself.
package aws

import (
	"net/http"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Register adds the providers aws and eks to a registry. A nil transport is the SDK's own.
func Register(registry provider.Registry, transport http.RoundTripper) {
	registry["aws"], registry["eks"] = selfManaged{newAccount("aws", transport)}, managed{newAccount("eks", transport)}
}

// account is what the two providers have in common.
type account struct {
	*session
	name      string
	sessions  *provider.Sessions[*session]
	transport http.RoundTripper
}

func newAccount(name string, transport http.RoundTripper) account {
	return account{name: name, sessions: &provider.Sessions[*session]{}, transport: transport}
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
		drivers[k.Name] = a.driver(k)
	}
	return engine.Cloud{
		Drivers: drivers, Account: a.identify, Search: a.search, GoWithCluster: []string{targetType, classicTargetType, addonType, accessEntryType, podIdentityType, attachmentType},
		// AWS names no limit for its eventual consistency. Seconds are the rule, and sweep finds what takes longer.
		CallTimeout: callTimeout, Settle: 30 * time.Second,
		// The interfaces of a balancer or of EKS can outlast it by many minutes.
		Linger: 10 * time.Minute,
		Poll:   3 * time.Second, Recheck: time.Minute,
	}
}

// Prepare implements provider.Provider. Hosts download their own release.
func (account) Prepare(v1alpha1.Version) *v1alpha1.Wait { return nil }
