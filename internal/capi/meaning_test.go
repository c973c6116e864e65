package capi

import (
	"strings"
	"testing"
)

const (
	ownVPC     = "region: ${AWS_REGION}\n  network: {vpc: {id: vpc-0a}, subnets: [{id: subnet-0a}, {id: subnet-0b}]}"
	autoscaled = `name: a-name-too-long-for-a-pool
  annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"}`
	ownedMachine = `---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: shop-web-x, labels: {cluster.x-k8s.io/deployment-name: shop-web}}
spec: {clusterName: shop, infrastructureRef: {kind: AWSMachineTemplate, name: large}}
---
apiVersion: addons`
)

func TestWhatWouldChangeItsMeaningIsReported(t *testing.T) {
	for _, c := range []struct{ sample, from, to, reports, lacks string }{
		{"eks", "{tier: batch}", `{node-role.kubernetes.io/worker: "yes"}`, "which does not start with this one", "node-role"},
		{"eks", "region: ${AWS_REGION}", ownVPC, "took those with no isPublic for private", "publicSubnets"},
		{"eks", "diskSize: 60", "amiType: AL2_x86_64\n  awsLaunchTemplate: {ami: {id: ami-0a}}", "spec.amiType: Slipway's node groups run", "amiType"},
		{"aws", `max-pods: "60"`, `node-ip: "::"`, "kubeletExtraArgs.node-ip: Slipway gives each node", "node-ip"},
		{"aws", `audit-log-maxage: "30"`, `bind-address: "::"`, "bind-address: Slipway's clusters are IPv4 only", "bind-address"},
		{"aws", "name: ${CLUSTER_NAME}-web", autoscaled, "spec.replicas: each apply would undo", "replicas: 2"},
		{"aws", "name: ${CLUSTER_NAME}-web", autoscaled, "min-size: it is 1, since", `min-size: "0"`},
		{"aws", "---\napiVersion: addons", ownedMachine, "whole objects", "shop-web-x"},
		{"aws", "replicas: ${WORKER", "replcas: ${WORKER", "spec.replcas: did you mean replicas?", "replicas: 2"},
		{"aws", "kind: MachineDeployment", "kind: MachineDeploymnt", "all of it: did you mean MachineDeployment?", "workers"},
		{"aws", "${KUBERNETES_VERSION}", "v1.35.0-rc.1", "only final releases, so the result has v1.35.0", "rc.1"},
		{"class", "${KUBERNETES_VERSION}", "v1.27.3", "spec.topology.version: it is too old to build", "v1.27"},
		{"classes/aws", "spec: {template: {spec: {}}}", "spec: {template: {spec: {network: {vpc: {id: vpc-0a}, subnets: [{id: subnet-0a}]}}}}", "load balancer is internal, since no subnet has isPublic", "publicSubnets"},
		{"aws", "kind: AWSCluster,", "kind: AWSCluster, namespace: team,", "import with -n team", "namespace"},
		{"aws", "{name: small}", "{name: small, labels: {helm.sh/chart: shop-1.0}}", "which chart an object is from:\n    metadata.labels.helm.sh/chart", "helm.sh"},
		{"aws", `echo "$${HOSTNAME}`, `tee -a /run/kubeadm/kubeadm.yaml "`, "it uses Cluster API's kubeadm file", "/run/kubeadm"},
		{"openstack", "${OPENSTACK_FAILURE_DOMAIN}", `""`, "Nova chooses the zone", "zones:"},
	} {
		result, err := importText(strings.Replace(sample(c.sample), c.from, c.to, 1))
		if err != nil || !strings.Contains(result.Report, c.reports) || strings.Contains(result.Manifests, c.lacks) {
			t.Errorf("with %s it gives %v:\n%s\n%s", c.to, err, result.Manifests, result.Report)
		}
	}
}

func TestWhatOnlyLooksHarmlessIsReported(t *testing.T) {
	const pool = `
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: web}
spec:
  clusterName: shop
  template:
    metadata: {annotations: {cluster.x-k8s.io/skip-remediation: "", machine.cluster.x-k8s.io/exclude-node-draining: ""}}
    spec: {infrastructureRef: {kind: DockerMachineTemplate, name: web}, bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: web}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerMachineTemplate, metadata: {name: web}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: web}
spec:
  template:
    spec:
      files: [{path: /etc/helpers.yaml, content: "{{ ds.meta_data.region }}"}]
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: {image-credential-provider-config: /etc/helpers.yaml}
          taints: [{key: node.cluster.x-k8s.io/uninitialized, effect: NoSchedule}, {key: node.cilium.io/agent-not-ready, effect: NoExecute}]
`
	result := must(importText(pool))
	for _, says := range []string{"skip-remediation", "exclude-node-draining", "image-credential-provider-config names a file that is not carried over"} {
		if !strings.Contains(result.Report, says) {
			t.Errorf("%q is not in:\n%s", says, result.Report)
		}
	}
	if made := result.Manifests; !strings.Contains(made, "startupTaints:") || strings.Contains(made, " taints:") || strings.Contains(made, "uninitialized") || strings.Contains(made, "helpers") {
		t.Errorf("the result is:\n%s", made)
	}
}
