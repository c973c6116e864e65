package capi

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// importer converts the objects of one of Cluster API's providers. Each is in a file of its provider's name.
type importer struct {
	// clusterKinds are what a Cluster's infrastructureRef can name, and machineKinds what a machine's can.
	clusterKinds, machineKinds []string
	// convertProvider sets the cluster's provider from s.infrastructure, and reports whether it could.
	convertProvider func(s *site, controlPlaneRef *field) bool
	// convertMachine sets a machine's provider from the spec of one of the machineKinds.
	convertMachine func(s *site, spec *field, to *v1alpha1.MachineSettings)

	// The rest may be left out. finish comes after a cluster's workers.
	finish func(*site)
	// standing starts the paths in its cluster's spec that describe resources. An adoption leaves those as they are.
	standing []string
	// drivers has the workloads of its cloud controller and volume driver, as their projects name them.
	drivers []string
	// driverSources names the ConfigMaps and Secrets in which its templates have those.
	driverSources []string
	// ownSetup reports whether a file or a command of its templates does what Slipway does by itself.
	ownSetup func(s *site, item *field) bool
	// worksUnpatched is true if a class gives much the same cluster without its patches.
	worksUnpatched bool
	// noZones says why a failure domain is lost.
	noZones string
	// leftOut says why some kinds are not imported, and anyVersion has those whose API version does not matter.
	leftOut    map[string]string
	anyVersion []string
	// managed is set if the cloud runs the control plane and the nodes.
	managed *managedService
}

// managedService is a cloud's own Kubernetes.
type managedService struct {
	title string
	// classKind is the template of its cluster, and poolKind its node group.
	classKind, poolKind string
	// bootstrap accounts for a pool's bootstrap configuration.
	bootstrap func(s *site, ref *field)
}

// importers are by the name of Slipway's provider.
var importers = map[string]*importer{}

// available returns the importers in the order of their providers.
func (c *conversion) available() (found []*importer) {
	for _, d := range c.Providers {
		if importers[d.Name] != nil {
			found = append(found, importers[d.Name])
		}
	}
	return found
}

// importerWith returns the first that fits, or nil.
func (c *conversion) importerWith(fits func(*importer) bool) *importer {
	available := c.available()
	if i := slices.IndexFunc(available, fits); i >= 0 {
		return available[i]
	}
	return nil
}
