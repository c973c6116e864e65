package vsphere

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vmware/govmomi/fault"
	vimsession "github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// The keys of the Secret.
const (
	usernameKey = "username"
	passwordKey = "password"
	caKey       = "ca.crt"
	secretKeys  = "the keys " + usernameKey + " and " + passwordKey
)

const (
	callTimeout = time.Minute
	// idleLimit is well within the half hour after which a vCenter drops a session.
	idleLimit = 5 * time.Minute
	// refusalPause keeps a wrong password from locking its account, as five tries in three minutes do by default.
	refusalPause = time.Minute
)

// session is a vCenter as one user has it.
type session struct {
	access             v1alpha1.Access
	username, password string
	ca                 []byte
	secretUID          k8stypes.UID
	// broken says why it cannot even be tried.
	broken   error
	listings resource.Listings
	consoles provider.Consoles
	// instance is the vCenter's UUID, once a login has worked.
	instance atomic.Value
	// ruling keeps two machines from adding a rule each, since names of rules need not differ.
	ruling sync.Mutex
	// choosing spares its machines from picking the same address. What rules that out is the second look.
	choosing sync.Mutex

	mutex     sync.Mutex
	client    *vim25.Client
	idle      *time.Timer
	refusal   error
	refusedAt time.Time
}

// signedIn has the sessions that this process has to end. A vCenter allows only so many.
var signedIn sync.Map

func newSession(credentials provider.Credentials) *session {
	s := &session{access: credentials.Access, broken: credentials.CheckSecret(secretKeys)}
	if secret := credentials.Secret; secret != nil {
		// echo leaves a line break in a file that a Secret is made from.
		s.username, s.password = strings.TrimSpace(string(secret.Data[usernameKey])), strings.TrimRight(string(secret.Data[passwordKey]), "\r\n")
		s.ca, s.secretUID = secret.Data[caKey], secret.UID
	}
	if s.broken == nil && (s.username == "" || s.password == "") {
		s.broken = engine.Errorf(v1alpha1.CredentialsInvalid, "the Secret %s has no username, or no password", credentials.SecretName).WithFix("give it %s.", secretKeys)
	}
	return s
}

// Stale is for provider.Sessions. A session renews itself.
func (*session) Stale() bool { return false }

// connect returns a client that has logged in.
func (s *session) connect(ctx context.Context) (*vim25.Client, error) {
	if s.broken != nil {
		return nil, s.broken
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.client != nil {
		s.idle.Reset(idleLimit)
		return s.client, nil
	}
	if time.Since(s.refusedAt) < refusalPause {
		return nil, s.refusal
	}
	client, err := s.logIn(ctx)
	if fault.Is(err, &types.InvalidLogin{}) {
		s.refusal, s.refusedAt = err, time.Now()
	}
	if err != nil {
		return nil, err
	}
	s.client, s.idle = client, time.AfterFunc(idleLimit, s.logOut)
	s.instance.Store(client.ServiceContent.About.InstanceUuid)
	signedIn.Store(s, nil)
	return client, nil
}

func (s *session) logIn(ctx context.Context) (*vim25.Client, error) {
	trust, err := s.trust()
	if err != nil {
		return nil, err
	}
	transport := soap.NewClient(&url.URL{Scheme: "https", Host: s.access.Server, Path: vim25.Path}, false)
	transport.UserAgent = "slipway"
	// govmomi's own dialer has no timeout, and takes any public CA's word over a pin.
	transport.DefaultTransport().DialTLSContext, transport.DefaultTransport().TLSClientConfig = nil, trust
	transport.DefaultTransport().ResponseHeaderTimeout = callTimeout // Some of its calls take no context.
	client, err := vim25.NewClient(ctx, transport)
	if err != nil {
		return nil, err
	}
	if !client.IsVC() {
		return nil, engine.Errorf(v1alpha1.CredentialsInvalid, "%s is a single host, which cannot clone", s.access.Server).WithFix("name its vCenter.")
	}
	return client, vimsession.NewManager(client).Login(ctx, s.user())
}

func (s *session) user() *url.Userinfo { return url.UserPassword(s.username, s.password) }

func (s *session) trust() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if pin := s.access.Thumbprint; pin != "" {
		config.InsecureSkipVerify, config.VerifyConnection = true, func(state tls.ConnectionState) error {
			if shown := state.PeerCertificates[0]; !strings.EqualFold(pin, soap.ThumbprintSHA256(shown)) && !strings.EqualFold(pin, soap.ThumbprintSHA1(shown)) {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: errors.New("it does not have the pinned thumbprint")}
			}
			return nil
		}
	} else if len(s.ca) > 0 {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(s.ca) {
			return nil, engine.Errorf(v1alpha1.CredentialsInvalid, "%s of the Secret %s has no certificate", caKey, s.access.SecretName).WithFix("give it the vCenter's CA, in PEM.")
		}
	}
	return config, nil
}

// drop has the next call log in again, and returns the client that there was.
func (s *session) drop() (client *vim25.Client) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if client, s.client = s.client, nil; client != nil {
		s.idle.Stop()
		signedIn.Delete(s)
	}
	return client
}

func (s *session) logOut() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if client := s.drop(); client != nil {
		_ = vimsession.NewManager(client).Logout(ctx) // It ends by itself in time.
		client.CloseIdleConnections()
	}
}

func logOutAll() {
	var ending sync.WaitGroup
	for key := range signedIn.Range {
		if s, ok := key.(*session); ok {
			ending.Go(s.logOut)
		}
	}
	ending.Wait()
}

func (s *session) identify(ctx context.Context) (string, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return "", s.explain("log in", err)
	}
	return accountOf(client.ServiceContent.About.InstanceUuid), nil
}

func accountOf(instance string) string { return "vCenter " + instance }

func (s *session) signedInTo(account string) bool {
	instance, known := s.instance.Load().(string)
	return known && accountOf(instance) == account
}
