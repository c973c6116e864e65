package capi

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
)

// site is a cluster under conversion, with what its machines inherit.
type site struct {
	*conversion
	name, namespace string
	// cluster is nil for machines whose Cluster is not in the input.
	cluster *v1alpha1.Cluster
	// importer is empty for those machines.
	importer
	// infrastructure is the spec of the provider's cluster object.
	infrastructure *field
	// zones are those that machines are pinned to.
	zones []string
	// lostFiles has the paths that the latest bootstrap configuration could not carry over.
	lostFiles []string
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}

const newEndpoint = "the old API endpoint, since the new cluster gets its own"

func (c *conversion) convertCluster(o *object) {
	spec := o.use()
	infrastructure := spec.at("infrastructureRef")
	var from *class
	if topology := spec.at("topology"); topology.present() && infrastructure.present() {
		topology.lose("the objects that were made from this were imported")
	} else if topology.present() {
		if from = c.findClass(topology); from == nil {
			return
		}
		infrastructure = templateRef(from.spec.at("infrastructure"))
		kind := infrastructure.at("kind").peek()
		if classless := c.importerWith(func(i *importer) bool { return i.managed != nil && i.managed.classKind == kind }); classless != nil {
			infrastructure.failf("a class for %s cannot be filled in: %s", classless.managed.title, importMadeObjects)
			return
		}
		infrastructure = c.infrastructureOf(from)
	}
	cluster := &v1alpha1.Cluster{TypeMeta: typeOf("Cluster"), ObjectMeta: c.metadata(o)}
	s := &site{conversion: c, name: o.name, namespace: c.namespaceOf(o), cluster: cluster}
	if !s.convertInfrastructure(infrastructure, spec.at("controlPlaneRef")) {
		return
	}
	c.outputs = append(c.outputs, output{cluster, o})
	if from != nil {
		c.noteClass(from.spec.object, cluster)
	}
	cluster.Spec.Paused = spec.at("paused").flag()
	s.convertEndpoint(spec.at("controlPlaneEndpoint"))
	s.convertEndpoint(s.infrastructure.at("controlPlaneEndpoint"))
	s.convertNetwork(spec.at("clusterNetwork"))
	if from != nil {
		s.convertClass(from)
	} else if s.managed == nil {
		s.convertControlPlane(spec.at("controlPlaneRef"))
	}
	if s.managed == nil {
		c.notef("Slipway installs a pod network. To bring your own, set spec.clusterNetwork.cni to none.")
		c.notef("Slipway replaces unhealthy machines, with or without a MachineHealthCheck.")
	}
	for _, member := range s.members() {
		if c.isWorkers(member) {
			s.convertWorkers(member)
		}
	}
	if s.finish != nil {
		s.finish(s)
	}
	s.explainResourceSets()
}

func (s *site) members() []*object {
	return slices.DeleteFunc(slices.Clone(s.objects), func(o *object) bool { return o.clusterName() != s.name || s.namespaceOf(o) != s.namespace })
}

func (s *site) convertInfrastructure(ref, controlPlaneRef *field) (ok bool) {
	var kinds []string
	for _, each := range s.available() {
		kinds = append(kinds, each.clusterKinds...)
	}
	infrastructure := s.follow(ref, kinds...)
	if infrastructure == nil {
		return false
	}
	s.infrastructure, s.importer = infrastructure.use(), *s.importerWith(func(i *importer) bool { return slices.Contains(i.clusterKinds, infrastructure.kind) })
	return s.convertProvider(s, controlPlaneRef)
}

// convertEndpoint tells an endpoint that a controller has recorded from one that the user chose.
func (s *site) convertEndpoint(endpoint *field) {
	if host := endpoint.at("host"); host.fate == carried {
		return
	} else if endpoint.object.document.GetUID() != "" || !host.present() {
		endpoint.needless(newEndpoint)
	} else {
		endpoint.lose("Slipway makes the API's endpoint")
	}
}

func (s *site) convertNetwork(from *field) {
	to := &s.cluster.Spec.ClusterNetwork
	from.at("apiServerPort").usual("6443")
	to.Services.CIDRBlocks = ipv4Ranges(from.at("services.cidrBlocks"))
	if domain := from.at("serviceDomain"); !domain.is("cluster.local") && s.managed == nil {
		to.ServiceDomain = domain.text()
	}
	if s.managed != nil {
		from.at("pods").needless("the pods' range, since on " + s.managed.title + " they get their addresses from the VPC")
	} else {
		to.Pods.CIDRBlocks = ipv4Ranges(from.at("pods.cidrBlocks"))
	}
}

func ipv4Ranges(blocks *field) (ranges []string) {
	for _, block := range blocks.list() {
		if strings.Contains(block.peek(), ":") {
			block.lose("Slipway's clusters are IPv4 only")
		} else {
			ranges = append(ranges, block.text())
		}
	}
	return ranges
}

func (s *site) convertControlPlane(ref *field) {
	if !ref.present() {
		s.convertControlPlaneMachines(ref)
		return
	}
	o := s.follow(ref, "KubeadmControlPlane")
	if o == nil {
		return
	}
	template := o.use().at("machineTemplate")
	machine := template
	if inner := template.at("spec"); inner.present() { // v1beta2.
		machine = inner
	}
	s.convertKubeadmControlPlane(o.use(), template.at("metadata"), machine)
}

func (s *site) convertKubeadmControlPlane(spec, metadata, machine *field) {
	to := &v1alpha1.ControlPlaneSettings{Replicas: spec.at("replicas").optionalNumber()}
	s.cluster.Spec.Version, s.cluster.Spec.ControlPlane = s.version(spec.at("version")), to
	to.MachineSettings = s.machineSettings(metadata, machine, map[string]string{controlPlaneLabel: "", controlPlaneLabel + "-name": spec.object.name})
	s.convertKubeadm(spec.at("kubeadmConfigSpec"), &to.MachineSettings, true)
	to.ClusterConfiguration = s.clusterConfiguration(spec.at("kubeadmConfigSpec.clusterConfiguration"))
	strategy := spec.at("rollout.strategy", "rolloutStrategy")
	strategy.at("type").usual("RollingUpdate")
	strategy.at("rollingUpdate.maxSurge").usual("1")
}

// convertControlPlaneMachines is for a cluster whose control plane is single Machines.
func (s *site) convertControlPlaneMachines(ref *field) {
	machines := slices.DeleteFunc(s.members(), func(o *object) bool { return !o.isControlPlaneMachine() })
	if len(machines) == 0 {
		ref.failf("the cluster has no control plane: it needs a KubeadmControlPlane, or Machines with the label %s", controlPlaneLabel)
		return
	}
	first := machines[0]
	for _, other := range machines[1:] {
		other.lose("it is counted, but all control-plane machines get the settings of " + first.name)
	}
	spec, to := first.use(), &v1alpha1.ControlPlaneSettings{Replicas: new(int32(len(machines)))} //nolint:gosec // A file cannot hold that many.
	s.cluster.Spec.Version, s.cluster.Spec.ControlPlane = s.version(spec.at("version")), to
	to.MachineSettings = s.machineSettings(first.at("metadata"), spec, nil)
	if config := s.follow(spec.at("bootstrap.configRef"), "KubeadmConfig"); config != nil {
		s.convertKubeadm(config.use(), &to.MachineSettings, true)
		to.ClusterConfiguration = s.clusterConfiguration(config.use().at("clusterConfiguration"))
	}
}

// version adds what may be left out: the v, and for a managed cluster the patch release.
// For a release that cannot be built, it takes the nearest that can.
func (s *site) version(f *field) v1alpha1.Version {
	if !f.present() {
		return ""
	}
	given := "v" + strings.TrimPrefix(f.text(), "v")
	if s.cluster != nil && s.cluster.Spec.Provider.Managed() && strings.Count(given, ".") == 1 {
		given += ".0"
	}
	parsed, err := version.ParseSemantic(given)
	if err != nil {
		return v1alpha1.Version(given) // The schema says what is wrong.
	}
	release := v1alpha1.Version(fmt.Sprintf("v%d.%d.%d", parsed.Major(), parsed.Minor(), parsed.Patch()))
	if oldest := versions.All()[0]; parsed.Major() == 1 && release.Minor() < oldest.Minor {
		f.lose(fmt.Sprintf("it is too old to build, so the result has %s, the oldest that Slipway can: choose a current one", oldest.Patch))
		return oldest.Patch
	}
	if string(release) != given {
		f.lose("Slipway builds only final releases, so the result has " + string(release))
	}
	return release
}
