//go:build linux

// Package aws_test runs the providers aws and eks against Moto, behind a layer that is as strict as AWS.
package aws_test

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	awsprovider "slipway.dev/slipway/internal/provider/aws"
	"slipway.dev/slipway/test/awslab"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

var notIsolated error

func TestMain(m *testing.M) {
	if realRegion() == "" {
		notIsolated = lab.Isolate()
	}
	lab.Main(m)
}

// realRegion is where the conformance suite runs on a real account, with the SDK's usual credentials. That costs money.
func realRegion() string { return os.Getenv("SLIPWAY_TEST_AWS_REGION") }

// cloud is an account, for tests that run the controllers in their own process.
type cloud struct {
	*awslab.Account
	conformance.Bed
	t      testing.TB
	config aws.Config
	ec2    *ec2.Client
	// noticed has the spot instances that are about to be taken back.
	noticed sync.Map
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// newCloud returns an emulated account whose bed has a cluster with some provider settings.
func newCloud(t testing.TB, providerSettings string) *cloud {
	account := awslab.Start(t)
	for _, variable := range account.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	c := cloudAt(t, account.Config(), account.Tap, providerSettings)
	c.Account = account
	c.restrict()
	return c
}

// restrict leaves Slipway the rights that it asks for, and some that the docs tell users to add.
func (c *cloud) restrict(added ...string) {
	const start = `"Statement": [`
	statements := start
	for _, action := range added {
		statements += `{"Effect": "Allow", "Action": ["` + action + `"], "Resource": ["*"]},`
	}
	c.Restrict(strings.Replace(awsprovider.Policy(c.Cluster.Spec.Provider.Name()), start, statements, 1))
}

func cloudAt(t testing.TB, own aws.Config, tap *wire.Tap, providerSettings string) *cloud {
	return &cloud{t: t, config: own, ec2: ec2.NewFromConfig(own), Bed: conformance.Bed{
		Tap: tap, Cluster: clusterOf(t, strings.ReplaceAll(providerSettings, "REGION", own.Region)),
		Listing: func(ctx context.Context) ([]string, error) { return awslab.Listing(ctx, own) },
		Start: func() provider.Registry {
			registry := provider.Registry{}
			awsprovider.Register(registry, wire.Transport{Tap: tap, Dialect: awslab.Dialect{}, Next: roundTripper(own.HTTPClient.Do)})
			return registry
		},
	}}
}

func realCloud(t testing.TB, providerSettings string) *cloud {
	own, err := config.LoadDefaultConfig(t.Context(), config.WithRegion(realRegion()), config.WithHTTPClient(http.DefaultClient))
	lab.Check(t, err)
	c := cloudAt(t, own, &wire.Tap{}, providerSettings)
	c.RealTime = true
	return c
}

const (
	plainAWS = "aws: {region: REGION}"
	plainEKS = "eks: {region: REGION}"
)

func clusterOf(t testing.TB, providerSettings string) *v1alpha1.Cluster {
	var cluster v1alpha1.Cluster
	lab.Check(t, yaml.UnmarshalStrict([]byte(`{metadata: {name: shop}, spec: {version: v1.34.3, workers: [{name: web, replicas: 2}], provider: {`+providerSettings+`}}}`), &cluster))
	return &cluster
}

// user returns a user of the command whose shell has the account's variables. When the test ends, the account must be as it is now.
func (c *cloud) user() *lab.User {
	before, user := c.List(c.t), lab.NewUser(c.t)
	c.t.Cleanup(func() { c.AssertListing(c.t, before) })
	return user
}

func (c *cloud) deny(patterns ...string) {
	var rules []wire.Rule
	for _, pattern := range patterns {
		rules = append(rules, wire.Rule{Actions: pattern, Mishap: wire.Deny})
	}
	c.Bed.Tap.Set(rules...)
}

// count returns how many resources of a type the account has, besides those in another listing.
func (c *cloud) count(resourceType string, besides ...string) (count int) {
	for _, line := range c.List(c.t) {
		if strings.HasPrefix(line, resourceType+" ") && !slices.Contains(besides, line) {
			count++
		}
	}
	return count
}
