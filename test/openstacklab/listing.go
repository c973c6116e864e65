package openstacklab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2"
)

// resource is what a listing shows of a resource of any type.
type resource struct {
	ID          string     `json:"id"`
	Name        string     `json:"name"`
	Description string     `json:"description"`
	PortID      string     `json:"port_id"`
	Rules       []resource `json:"security_group_rules"`
	// Members are objects in a pool, and IDs in a server group.
	Members []json.RawMessage `json:"members"`
}

// collection is where a service lists the resources of one type.
type collection struct {
	kind   string
	client *gophercloud.ServiceClient
	path   string
	key    string
}

// Listing returns the project's resources, sorted, each as `TYPE ID "NAME" "DESCRIPTION"`. A floating IP's line ends
// with "on PORT" if it is on one. The types are network, subnet, router, port, floatingip, security-group,
// security-group-rule, loadbalancer, listener, pool, member, healthmonitor, server-group, server and volume.
func (p *Project) Listing(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	collections := []collection{
		{"network", p.Network, "networks?project_id=" + p.ID, "networks"},
		{"subnet", p.Network, "subnets?project_id=" + p.ID, "subnets"},
		{"router", p.Network, "routers", "routers"},
		{"port", p.Network, "ports", "ports"},
		{"floatingip", p.Network, "floatingips", "floatingips"},
		{"security-group", p.Network, "security-groups", "security_groups"},
		{"loadbalancer", p.LoadBalancer, "lbaas/loadbalancers", "loadbalancers"},
		{"listener", p.LoadBalancer, "lbaas/listeners", "listeners"},
		{"pool", p.LoadBalancer, "lbaas/pools", "pools"},
		{"healthmonitor", p.LoadBalancer, "lbaas/healthmonitors", "healthmonitors"},
		{"server-group", p.Compute, "os-server-groups", "server_groups"},
		{"server", p.Compute, "servers/detail", "servers"},
		{"volume", p.Volume, "volumes/detail", "volumes"},
	}
	lines, failures := make([][]string, len(collections)), make([]error, len(collections))
	var readers sync.WaitGroup
	for i, collection := range collections {
		readers.Go(func() { lines[i], failures[i] = collection.lines(ctx) })
	}
	readers.Wait()
	return slices.Sorted(slices.Values(slices.Concat(lines...))), errors.Join(failures...)
}

func (c collection) lines(ctx context.Context) (lines []string, err error) {
	resources, err := c.read(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", c.key, err)
	}
	for _, found := range resources {
		lines = append(lines, found.line(c.kind))
		for _, rule := range found.Rules {
			lines = append(lines, rule.line("security-group-rule"))
		}
		if c.kind == "pool" && len(found.Members) > 0 {
			more, err := collection{"member", c.client, "lbaas/pools/" + found.ID + "/members", "members"}.lines(ctx)
			if err != nil {
				return nil, err
			}
			lines = append(lines, more...)
		}
	}
	return lines, nil
}

// pageSize is the most that a service returns at once, as in hack/openstack.
const pageSize = 5

// read follows no links: server groups have none, and Octavia's lose the filters.
func (c collection) read(ctx context.Context) (all []resource, err error) {
	first, separator := c.client.ResourceBaseURL()+c.path, "?"
	if strings.Contains(first, "?") {
		separator = "&"
	}
	for url := first; ; {
		var body map[string]json.RawMessage
		if _, err := c.client.Get(ctx, url, &body, nil); err != nil { //nolint:bodyclose // Get closes a body that it decodes.
			return nil, err
		}
		var page []resource
		if err := json.Unmarshal(body[c.key], &page); err != nil {
			return nil, err
		}
		switch all = append(all, page...); {
		case len(page) < pageSize:
			return all, nil
		case c.kind == "server-group":
			url = fmt.Sprint(first, separator, "offset=", len(all))
		default:
			url = first + separator + "marker=" + all[len(all)-1].ID
		}
	}
}

func (r resource) line(kind string) string {
	line := fmt.Sprintf("%s %s %q %q", kind, r.ID, r.Name, r.Description)
	if r.PortID != "" {
		line += " on " + r.PortID
	}
	return line
}
