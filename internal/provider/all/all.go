// Package all is the one list of Slipway's providers.
package all

import (
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/aws"
	"slipway.dev/slipway/internal/provider/local"
	"slipway.dev/slipway/internal/provider/openstack"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/internal/provider/ssh"
	"slipway.dev/slipway/internal/provider/vsphere"
)

// Providers has every provider.
var Providers = provider.Catalog{
	aws.Describe(),
	aws.DescribeEKS(),
	openstack.Describe(),
	vsphere.Describe(),
	ssh.Describe(),
	local.Describe(),
	sim.Describe(),
}

// Default is the provider of a command that names none.
var Default = local.Describe()
