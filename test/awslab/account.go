// Package awslab is an AWS account on loopback: Moto, behind a layer that is as strict as AWS is.
//
// A call passes a proxy, a [wire.Tap] and the strict layer, in that order. The
// layer answers EC2's reads from a mirror of Moto's state, and all of EKS by itself.
package awslab

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"slipway.dev/slipway/test/wire"
)

// Access key IDs with a meaning. Any other key opens the account itself, and no signature is checked.
const (
	// OtherAccountKey opens another account, which starts empty.
	OtherAccountKey = "awslab-other-account"
	// InvalidKey is a key that AWS does not know.
	InvalidKey = "awslab-invalid"
	// InstanceKeyPrefix and an instance's ID are the key of its role, whose policies hold for it.
	InstanceKeyPrefix = "awslab-instance-"
	// userKey is the one in Env, for which the policy of Restrict holds.
	userKey = "awslab-user"
)

// OtherAccountID is the account that OtherAccountKey opens.
const OtherAccountID = "210987654321"

const (
	accountID = "123456789012"
	region    = "us-east-1"
	dummyKey  = "awslab"
)

// Account is a running test bed. Set its hooks before the calls that need them; they must not call the account.
type Account struct {
	// URL is the endpoint of every service. Calls to it pass the Tap.
	URL    string
	Region string
	ID     string
	Tap    *wire.Tap
	// BalancerAddress, if set, chooses a new load balancer's DNS name. An empty answer keeps the default.
	BalancerAddress func(name string) string
	// EKSEndpoint, if set, chooses a new EKS cluster's endpoint and authority. An empty URL keeps the defaults.
	EKSEndpoint func(name string) (url string, caPEM []byte)

	// Listens, if set, says whether an instance passes a target group's health check.
	Listens func(instanceID string) bool

	strict *strict
}

// Behaviour is what makes AWS awkward. The zero value has none of it.
type Behaviour struct {
	// PageSize cuts every paged answer into pages of at most this size.
	PageSize int
	// Lag is how long a new EC2 or IAM resource is unknown to other calls.
	Lag time.Duration
	// Transition is how long a resource takes to start, change or go.
	Transition time.Duration
	// Quota limits how many resources of a type may exist, besides those that an account starts with. Its keys are
	// the refusals' codes: VpcLimitExceeded, AddressLimitExceeded, NatGatewayLimitExceeded, InstanceLimitExceeded,
	// InternetGatewayLimitExceeded, SubnetLimitExceeded, RouteTableLimitExceeded, SecurityGroupLimitExceeded,
	// NetworkInterfaceLimitExceeded, VolumeLimitExceeded and TooManyLoadBalancers.
	Quota map[string]int
	// TargetDelay is how long a new target is initial. A network load balancer takes 90 to 180 seconds.
	TargetDelay time.Duration
	// ZonesWithout has, by zone, an instance type that it does not offer. FullZones offer all, and have no capacity.
	ZonesWithout map[string]string
	FullZones    []string
	// FreePlan refuses all but micro instances, and TagsInMetadata turns those on for a launch that does not say.
	FreePlan, TagsInMetadata bool
}

// Start runs an account until the test ends.
func Start(t testing.TB) *Account {
	t.Helper()
	account := &Account{Region: region, ID: accountID, Tap: &wire.Tap{}}
	account.strict = newStrict(account, startMoto(t))
	server := httptest.NewServer(proxy{wire.Transport{Tap: account.Tap, Dialect: Dialect{}, Next: account.strict}})
	t.Cleanup(server.Close)
	account.URL = server.URL
	return account
}

// Env returns the variables that point an SDK at the account, and at nothing else.
func (a *Account) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + a.URL,
		"AWS_ACCESS_KEY_ID=" + userKey,
		"AWS_SECRET_ACCESS_KEY=" + dummyKey,
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_REGION=" + a.Region,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Config is for a test's own calls. Its HTTP client goes around the Tap, so they are never refused by it or recorded.
func (a *Account) Config() aws.Config {
	return aws.Config{
		Region:           a.Region,
		BaseEndpoint:     aws.String(a.URL),
		Credentials:      credentials.NewStaticCredentialsProvider(dummyKey, dummyKey, ""),
		HTTPClient:       &http.Client{Transport: a.strict},
		RetryMaxAttempts: 1,
	}
}

// Behave replaces the account's behaviour. A lag or transition that has begun keeps its length.
func (a *Account) Behave(behaviour Behaviour) {
	a.strict.mutex.Lock()
	defer a.strict.mutex.Unlock()
	behaviour.Quota = maps.Clone(behaviour.Quota)
	a.strict.behaviour = behaviour
}

// SetConsole supplies an instance's console output. The function must not call the account.
func (a *Account) SetConsole(instanceID string, output func() []byte) {
	a.strict.consoles.Store(instanceID, output)
}

// proxy serves HTTP from a transport.
type proxy struct{ next http.RoundTripper }

func (p proxy) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	response, err := p.next.RoundTrip(request)
	if err != nil {
		panic(http.ErrAbortHandler) // This is how a handler drops its connection.
	}
	defer response.Body.Close()
	maps.Copy(writer.Header(), response.Header)
	writer.WriteHeader(response.StatusCode)
	_, _ = io.Copy(writer, response.Body) // The caller may have gone.
}
