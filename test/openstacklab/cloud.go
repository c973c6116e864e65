// Package openstacklab gives the test suites real OpenStack services on loopback, as hack/openstack builds them.
package openstacklab

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
)

// What the cloud has from the start.
const (
	AuthURL         = "http://127.0.0.1:5000/v3"
	Region          = "RegionOne"
	ExternalNetwork = "public"
	Image           = "node"
	Flavor          = "small"
)

// The variables that say where the cloud is.
const (
	// RootVariable names the folder that was given to hack/openstack/build.sh.
	RootVariable = "SLIPWAY_OPENSTACK_ROOT"
	// RunningVariable, if set, makes Start use the cloud that already runs in this network namespace.
	RunningVariable = "SLIPWAY_OPENSTACK_RUNNING"
)

// ErrMissing says that this machine has no cloud to start.
var ErrMissing = errors.New("OpenStack's root file system is missing")

// ports has the port of each service, by the name that it has in actions.
var ports = map[string]string{
	"identity":      "5000",
	"compute":       "8774",
	"volume":        "8776",
	"placement":     "8778",
	"image":         "9292",
	"network":       "9696",
	"load-balancer": "9876",
}

// Cloud is a running OpenStack.
type Cloud struct {
	// Admin's clients see and may change every project.
	Admin Clients

	roleIDs map[string]string
	stop    func()
	log     log
}

// Start runs the services on 127.0.0.1 of this network namespace, and waits until
// they answer. Their ports are fixed, so a suite calls it once. It needs root.
func Start(ctx context.Context) (*Cloud, error) {
	cloud := &Cloud{stop: func() {}}
	if os.Getenv(RunningVariable) == "" {
		if err := cloud.launch(ctx); err != nil {
			return nil, err
		}
	}
	if err := cloud.signIn(ctx); err != nil {
		cloud.Stop()
		return nil, fmt.Errorf("signing in to OpenStack as its admin: %w", err)
	}
	// Octavia can hang for good if its first requests come at the same time.
	if _, err := (collection{"loadbalancer", cloud.Admin.LoadBalancer, "lbaas/loadbalancers", "loadbalancers"}).lines(ctx); err != nil {
		cloud.Stop()
		return nil, err
	}
	return cloud, nil
}

// Stop ends the services that Start ran, and waits until they are gone.
func (c *Cloud) Stop() { c.stop() }

// Log returns the errors of the services that Start ran.
func (c *Cloud) Log() string { return c.log.String() }

// Requests returns all that a service, such as "compute", has answered so far, to other
// services too. A line is "METHOD PATH STATUS PROJECT USER-AGENT", with "-" for no project.
func (c *Cloud) Requests(service string) ([]string, error) {
	text, err := control(context.Background(), http.MethodGet, service, "requests")
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), err
}

// UserData returns what a server was given to boot with.
func (c *Cloud) UserData(ctx context.Context, serverID string) ([]byte, error) {
	server, err := servers.Get(ctx, c.Admin.Compute, serverID).Extract()
	if err != nil || server.Userdata == nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(*server.Userdata)
}

// BreakServer puts a server into ERROR.
func (c *Cloud) BreakServer(ctx context.Context, id string) error {
	return servers.ResetState(ctx, c.Admin.Compute, id, servers.StateError).ExtractErr()
}

// BreakLoadBalancer sets a balancer's provisioning status to ERROR. Wait
// until it is ACTIVE first, or the change under way will set it again.
func (c *Cloud) BreakLoadBalancer(ctx context.Context, id string) error {
	_, err := control(ctx, http.MethodPost, "load-balancer", "break?"+id)
	return err
}

// control calls one of the paths that the lab adds to a service.
func control(ctx context.Context, method, service, path string) (string, error) {
	port, known := ports[service]
	if !known {
		return "", fmt.Errorf("the cloud has no service %q", service)
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1:"+port+"/lab/"+path, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s %s: %s: %s", method, request.URL, response.Status, body)
	}
	return string(body), err
}
