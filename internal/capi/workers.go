package capi

import (
	"cmp"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
)

func (o *object) isControlPlaneMachine() bool {
	_, labelled := o.document.GetLabels()[controlPlaneLabel]
	return o.isKind("Machine") && labelled
}

// isWorkers reports whether o is worker machines that the user has asked for.
func (c *conversion) isWorkers(o *object) bool {
	return o.isKind("MachineDeployment", "MachinePool", "MachineSet", "Machine") && !o.isControlPlaneMachine() && !c.isGenerated(o)
}

// convertStray converts workers whose Cluster is not in the input.
func (c *conversion) convertStray(o *object) {
	s := &site{conversion: c, name: o.clusterName(), namespace: c.namespaceOf(o), infrastructure: newField(o, "", nil)}
	if s.name == "" {
		o.at("spec.clusterName").failf("it is missing: name the cluster")
	}
	s.convertWorkers(o)
	c.notef("Cluster %s is not in the input. Its machines wait for a Slipway cluster of that name.", s.name)
}

// maxPoolName is the schema's limit.
const maxPoolName = 16

// convertWorkers makes a pool of the Cluster where it can, and otherwise an object with the same name.
func (s *site) convertWorkers(o *object) {
	spec, name := o.use(), strings.TrimPrefix(o.name, s.name+"-")
	spec.at("clusterName").text()
	switch rolls := o.isKind("MachineDeployment", "MachinePool"); {
	case rolls && s.cluster != nil && len(name) <= maxPoolName:
		s.convertPool(o, name)
	case s.managed != nil && rolls:
		o.at("metadata.name").failf("on %s it becomes a pool, whose name may have %d characters after %s-: shorten it", s.managed.title, maxPoolName, s.name)
	case s.managed != nil:
		o.lose("on " + s.managed.title + ", Slipway has only managed node groups")
	case rolls:
		deployment := &v1alpha1.MachineDeployment{TypeMeta: typeOf("MachineDeployment"), ObjectMeta: s.memberMetadata(o)}
		deployment.Spec = v1alpha1.MachineDeploymentSpec{MachineSetSpec: s.setSpec(o), Strategy: strategy(spec), Paused: spec.at("paused").flag()}
		s.outputs = append(s.outputs, output{deployment, o})
	case o.kind == "MachineSet":
		s.outputs = append(s.outputs, output{&v1alpha1.MachineSet{TypeMeta: typeOf(o.kind), ObjectMeta: s.memberMetadata(o), Spec: s.setSpec(o)}, o})
	default:
		s.outputs = append(s.outputs, output{&v1alpha1.Machine{TypeMeta: typeOf(o.kind), ObjectMeta: s.memberMetadata(o), Spec: s.workerSpec(o, o.field)}, o})
	}
}

func (s *site) convertPool(o *object, name string) {
	spec := o.at("spec")
	machine := s.workerSpec(o, spec.at("template"))
	pool := v1alpha1.WorkerPool{Name: name, MachineSettings: machine.MachineSettings}
	s.convertSize(o, &pool)
	if machine.Version != s.cluster.Spec.Version {
		pool.Version = machine.Version
	}
	if s.managed == nil {
		pool.Strategy, pool.PoolPolicy = strategy(spec), s.poolPolicy(spec)
	}
	const ownSelector = "selectors and their labels, since a pool knows its machines"
	for key := range spec.at("selector.matchLabels").entries() {
		spec.at("template.metadata.labels").key(key).needless(ownSelector)
	}
	if spec.at("selector.matchLabels").present() {
		spec.at("selector").needless(ownSelector)
	}
	spec.at("paused").usual("false")
	s.cluster.Spec.Workers = append(s.cluster.Spec.Workers, pool)
}

func (s *site) memberMetadata(o *object) metav1.ObjectMeta {
	metadata := s.metadata(o)
	metadata.Labels[v1alpha1.ClusterNameLabel] = s.name
	s.regroupAutoscalerAnnotations(o, metadata.Annotations)
	return metadata
}

func (s *site) setSpec(o *object) v1alpha1.MachineSetSpec {
	spec := o.at("spec")
	template := v1alpha1.MachineTemplate{Spec: s.workerSpec(o, spec.at("template"))}
	dropBookkeeping(spec.at("template.metadata"))
	template.Metadata.Labels, template.Metadata.Annotations = usersOwn(spec.at("template.metadata.labels")), usersOwn(spec.at("template.metadata.annotations"))

	// The name keeps the selector from being empty, and from matching another's machines.
	selector := map[string]string{strings.ToLower(o.kind): o.name}
	maps.Copy(template.Metadata.Labels, selector)
	for key, value := range spec.at("selector.matchLabels").entries() {
		if _, kept := template.Metadata.Labels[key]; kept {
			selector[key] = value.text()
		} else if strings.Contains(key, "cluster.x-k8s.io/") {
			value.needless(bookkeepingMarks)
		}
	}
	return v1alpha1.MachineSetSpec{Replicas: s.ownReplicas(o), Selector: metav1.LabelSelector{MatchLabels: selector}, Template: template, PoolPolicy: s.poolPolicy(spec)}
}

// workerSpec takes a Machine, or the template in o.
func (s *site) workerSpec(o *object, machine *field) v1alpha1.MachineSpec {
	spec, implied := machine.at("spec"), map[string]string{}
	if label := map[string]string{"MachineDeployment": deploymentNameLabel, "MachineSet": setNameLabel}[o.kind]; label != "" {
		implied[label] = o.name
	}
	to := v1alpha1.MachineSpec{Version: s.version(spec.at("version")), MachineSettings: s.machineSettings(machine.at("metadata"), spec, implied)}
	o.at("spec.minReadySeconds").usual("0")
	if o.kind == "MachinePool" {
		o.at("spec.providerIDList").needless(serverState)
		s.convertZones(o.at("spec.failureDomains"), &to.MachineSettings)
	}

	switch ref := spec.at("bootstrap.configRef"); {
	case s.managed != nil:
		if ref.present() {
			s.managed.bootstrap(s, ref)
		}
	case ref.present():
		spec.at("bootstrap.dataSecretName").needless(serverState)
		if config := s.follow(ref, "KubeadmConfigTemplate", "KubeadmConfig"); config != nil {
			s.convertKubeadm(config.use(), &to.MachineSettings, false)
		}
	default:
		spec.at("bootstrap.dataSecretName").lose("that data would join the old cluster, so Slipway's own script is run")
	}
	return to
}

// convertZones carries a list of zones over if it has just one.
func (s *site) convertZones(zones *field, to *v1alpha1.MachineSettings) {
	if list := zones.list(); len(list) == 1 && cmp.Or(to.FailureDomain, list[0].peek()) == list[0].peek() {
		to.FailureDomain = s.failureDomain(list[0])
	} else if len(list) > 0 {
		zones.lose("a pool runs in one zone, or in all of the cluster's")
	}
}

func strategy(spec *field) v1alpha1.RollingUpdate {
	from := spec.at("rollout.strategy", "strategy")
	from.at("type").usual("RollingUpdate")
	limit := func(f *field, usual string) *intstr.IntOrString {
		switch {
		case !f.present() || f.is(usual):
			return nil
		case strings.HasSuffix(f.peek(), "%"):
			return new(intstr.FromString(f.text()))
		}
		return new(intstr.FromInt32(f.number()))
	}
	return v1alpha1.RollingUpdate{MaxSurge: limit(from.at("rollingUpdate.maxSurge"), "1"), MaxUnavailable: limit(from.at("rollingUpdate.maxUnavailable"), "0")}
}

func (s *site) poolPolicy(spec *field) (policy v1alpha1.PoolPolicy) {
	policy.DeletePolicy = spec.at("deletion.order", "strategy.rollingUpdate.deletePolicy", "deletePolicy").text()
	if limit := spec.at("remediation.maxInFlight", "strategy.remediation.maxInFlight"); strings.HasSuffix(limit.peek(), "%") {
		limit.lose("Slipway takes a number, not a percentage")
	} else {
		policy.Remediation.MaxInFlight = limit.optionalNumber()
	}
	if policy.DeletePolicy == "" || policy.Remediation.MaxInFlight == nil {
		s.notef("Unless a pool says otherwise, it shrinks by its newest machines, and replaces one unhealthy machine at a time.")
	}
	return policy
}
