package openstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// nameBlockers says which ports keep a resource of Neutron in use. If that cannot be found out, the refusal stands.
func (s *session) nameBlockers(ctx context.Context, resourceType string, ref engine.Ref, id string, refusal error) error {
	options, known := map[string]ports.ListOpts{
		networkType:         {NetworkID: id},
		subnetType:          {FixedIPs: []ports.FixedIPOpts{{SubnetID: id}}},
		routerType:          {DeviceID: id},
		securityGroupType:   {SecurityGroups: []string{id}},
		routerInterfaceType: {NetworkID: ref.Outputs[networkOutput]},
	}[resourceType]
	if !known || resourceType == routerInterfaceType && options.NetworkID == "" {
		return refusal
	}
	blockers, _ := s.portsWith(ctx, options)
	// Neutron's own go with what they serve.
	blockers = slices.DeleteFunc(blockers, func(port ports.Port) bool {
		return port.ID == id || slices.Contains([]string{"network:dhcp", "network:distributed", "network:router_gateway"}, port.DeviceOwner)
	})
	if len(blockers) == 0 {
		return refusal
	}
	const shown = 5
	names := resource.Map(blockers[:min(len(blockers), shown)], describePort)
	if len(blockers) > shown {
		names = append(names, fmt.Sprintf("%d more", len(blockers)-shown))
	}
	return engine.Errorf(v1alpha1.InUse, "it is in use by %s", strings.Join(names, ", ")).
		WithFix("nothing shows that to be the cluster's, so it is left alone. Unless it is on its way out, delete or move it.")
}

func describePort(port ports.Port) string {
	description := "port " + port.ID + " (" + cmp.Or(port.Name, "no name") + ")"
	if port.DeviceID != "" {
		description += " of " + port.DeviceOwner + " " + port.DeviceID
	}
	return description
}
