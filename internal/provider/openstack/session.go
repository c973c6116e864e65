package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// service is one of OpenStack's.
type service struct {
	name string
	// catalogType is its type in the catalog, and role what its default policy asks of a project's users.
	catalogType, role string
}

var (
	keystone = service{"Keystone", "identity", "member"}
	neutron  = service{"Neutron", "network", "member"}
	nova     = service{"Nova", "compute", "member"}
	glance   = service{"Glance", "image", "member"}
	cinder   = service{"Cinder", "volumev3", "member"}
	octavia  = service{"Octavia", "load-balancer", "load-balancer_member"}
)

// session is one project and region, as one user.
type session struct {
	access    v1alpha1.Access
	settings  settings
	secretUID types.UID
	// broken is why no call can be made.
	broken error
	http   http.Client

	signingIn sync.Mutex
	login     atomic.Pointer[login]
	// doubted is set by a 401 or a 403. Services remember a token's roles for minutes, so the next try needs a new token.
	doubted atomic.Bool
	// refusal is repeated for a pause that grows, since Keystone may lock a user out after a few wrong passwords.
	refusal   error
	refusedAt time.Time
	pause     time.Duration

	consoles provider.Consoles
	listings resource.Listings
}

// login is what a token gives.
type login struct {
	client                               *gophercloud.ProviderClient
	user, projectID, projectName, region string
	roles                                []string
	endpoints                            map[string]string
	renewAt                              time.Time
}

func (l *login) account() string { return "project " + l.projectID + " in region " + l.region }

func (l *login) String() string {
	return fmt.Sprintf("user %s in project %s (%s), region %s, with the roles %s", l.user, l.projectName, l.projectID, l.region, strings.Join(l.roles, ", "))
}

func newSession(given provider.Credentials, wrap func(http.RoundTripper) http.RoundTripper) *session {
	s := &session{access: given.Access, listings: resource.Listings{Unfiltered: true}}
	if s.broken = given.CheckSecret("the key " + cloudsKey); s.broken != nil {
		return s
	}
	if given.Secret == nil {
		s.broken = engine.Errorf(v1alpha1.CredentialsInvalid, "it has no credentials").WithFix("set spec.provider.openstack.standalone.")
		return s
	}
	s.secretUID = given.Secret.UID
	var err error
	if s.settings, err = settingsIn(given.Secret.Data, given.Profile); err != nil {
		s.broken = s.invalidf("Secret %s cannot be used: %v", given.SecretName, err)
	}
	s.http.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.settings.tlsConfig(), MaxIdleConnsPerHost: 8, IdleConnTimeout: 4 * time.Second}
	if wrap != nil {
		s.http.Transport = wrap(s.http.Transport)
	}
	return s
}

// Stale is never true: a changed Secret makes another session.
func (*session) Stale() bool { return false }

func (s *session) invalidf(format string, args ...any) error {
	err := engine.Errorf(v1alpha1.CredentialsInvalid, format, args...)
	if s.access.SecretName == "" {
		return err.WithFix("correct your clouds.yaml or OS_* variables.")
	}
	return err.WithFix("correct %s in Secret %s.", cloudsKey, s.access.SecretName)
}

// identify signs in if need be, and returns the project and the region.
func (s *session) identify(ctx context.Context) (string, error) {
	if s.broken != nil {
		return "", s.broken
	}
	s.signingIn.Lock()
	defer s.signingIn.Unlock()
	if time.Since(s.refusedAt) < s.pause {
		return "", s.refusal
	}
	current := s.login.Load()
	if s.doubted.Swap(false) || current == nil || time.Now().After(current.renewAt) {
		var err error
		if current, err = s.signIn(ctx); err != nil {
			if s.doubted.Store(true); engine.ClassOf(err) == v1alpha1.CredentialsInvalid {
				s.refusal, s.refusedAt, s.pause = err, time.Now(), min(max(4*s.pause, 5*time.Second), 10*time.Minute)
			}
			return "", err
		}
		s.login.Store(current)
		s.pause = 0
	}
	return current.account(), nil
}

func (s *session) signIn(ctx context.Context) (*login, error) {
	options := s.settings.authOptions()
	client, err := openstack.NewClient(options.IdentityEndpoint)
	if err != nil {
		return nil, s.invalidf("its auth_url is no URL")
	}
	client.HTTPClient = s.http
	client.UserAgent.Prepend("slipway")
	if _, err := options.ToTokenV3CreateMap(nil); err != nil {
		return nil, s.invalidf("the credentials are incomplete: %v", err)
	}
	result := tokens.Create(ctx, &gophercloud.ServiceClient{ProviderClient: client, Endpoint: client.IdentityBase + "v3/"}, &options)
	switch {
	case gophercloud.ResponseCodeIs(result.Err, http.StatusUnauthorized):
		return nil, s.invalidf("Keystone does not accept the credentials, or their user has no role in the project")
	case isNotFound(result.Err):
		return nil, s.invalidf("what answers at auth_url is not Keystone")
	case result.Err != nil:
		return nil, s.explain(keystone, "sign in", result.Err)
	}

	token, tokenErr := result.ExtractToken()
	user, userErr := result.ExtractUser()
	scope, scopeErr := result.ExtractProject()
	roles, rolesErr := result.ExtractRoles()
	catalog, catalogErr := result.ExtractServiceCatalog()
	if err := errors.Join(tokenErr, userErr, scopeErr, rolesErr, catalogErr); err != nil || user == nil {
		return nil, s.invalidf("what answers at auth_url is not Keystone")
	}
	if scope == nil {
		return nil, s.invalidf("the credentials name no project")
	}
	client.SetToken(token.ID)
	fresh := &login{
		client: client, user: user.Name, projectID: scope.ID, projectName: scope.Name, renewAt: time.Now().Add(time.Until(token.ExpiresAt) / 2),
		roles: slices.Sorted(slices.Values(resource.Map(roles, func(role tokens.Role) string { return role.Name }))),
	}
	return fresh, s.locate(fresh, catalog)
}

// locate reads the catalog itself, since gophercloud would call every service to ask for its versions.
func (s *session) locate(l *login, catalog *tokens.ServiceCatalog) error {
	byRegion := map[string]map[string]string{}
	var regions []string
	for _, entry := range catalog.Entries {
		for _, endpoint := range entry.Endpoints {
			region := cmp.Or(endpoint.RegionID, endpoint.Region)
			if endpoint.Interface != s.settings.endpointInterface() {
				continue
			}
			if byRegion[region] == nil {
				byRegion[region] = map[string]string{}
			}
			if byRegion[region][entry.Type] = gophercloud.NormalizeURL(endpoint.URL); entry.Type == neutron.catalogType {
				regions = append(regions, region)
			}
		}
	}
	if l.region = cmp.Or(s.access.Region, s.settings.RegionName); l.region == "" && len(regions) == 1 {
		l.region = regions[0]
	}
	if l.endpoints = byRegion[l.region]; !slices.Contains(regions, l.region) {
		return s.invalidf("region %q is not one of those with a %s endpoint of Neutron: [%s]", l.region, s.settings.endpointInterface(), strings.Join(regions, ", "))
	}
	l.endpoints[cinder.catalogType] = cmp.Or(l.endpoints[cinder.catalogType], l.endpoints["block-storage"])
	return nil
}

// has reports whether the catalog has a service. Like all that follows, it needs a sign-in first.
func (s *session) has(wanted service) bool { return s.login.Load().endpoints[wanted.catalogType] != "" }

func (s *session) projectID() string { return s.login.Load().projectID }

var versionSuffix = regexp.MustCompile(`v2(\.0)?/$`)

// client returns a client of a service. The calls of one that is missing fail, and explain says why.
func (s *session) client(wanted service) *gophercloud.ServiceClient {
	l := s.login.Load()
	client := &gophercloud.ServiceClient{ProviderClient: l.client, Endpoint: l.endpoints[wanted.catalogType], Type: wanted.catalogType}
	switch base := versionSuffix.ReplaceAllString(client.Endpoint, ""); wanted {
	case neutron, octavia:
		client.ResourceBase = base + "v2.0/"
	case glance:
		client.ResourceBase = base + "v2/"
	case nova:
		client.Microversion = "2.52" // The first that tags a server as it is made.
	}
	return client
}
