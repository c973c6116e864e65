# The objects of a Cluster of Cluster API's OpenStack provider, as a template over the test's capo.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  finalizers: [cluster.cluster.x-k8s.io]
  {{- if .Deleting}}
  deletionTimestamp: "2026-01-01T00:00:00Z"
  {{- end}}
spec:
  controlPlaneEndpoint: {host: "{{.Address}}", port: 6443}
  clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop-control-plane}
status:
  conditions: [{type: ControlPlaneInitialized, status: "{{if .Servers}}True{{else}}False{{end}}"}]
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-cloud-config
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: shop, uid: none}]
data: {clouds.yaml: "{{.CloudsYAML}}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackCluster
metadata: {name: shop, {{template "member"}}, finalizers: [openstackcluster.infrastructure.cluster.x-k8s.io]}
spec:
  identityRef: {name: shop-cloud-config, cloudName: lab}
  apiServerLoadBalancer: {enabled: true}
  externalNetwork: {id: "{{.External}}"}
  managedSubnets: [{cidr: 10.6.0.0/24}]
  managedSecurityGroups: {allowAllInClusterTraffic: true}
status:
  {{- if .Network}}
  network: {id: "{{.Network}}", subnets: [{id: "{{.Subnet}}"}]}
  router: {id: "{{.Router}}"}
  controlPlaneSecurityGroup: {id: "{{index .Groups "controlplane"}}"}
  workerSecurityGroup: {id: "{{index .Groups "worker"}}"}
  apiServerLoadBalancer: {id: "{{.Balancer}}", ip: "{{.Address}}"}
  {{- end}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop-control-plane, {{template "member"}}}
spec:
  version: v1.33.4
  replicas: 1
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: shop}
  kubeadmConfigSpec:
    joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata: {name: shop, {{template "member"}}}
spec:
  template:
    spec: {flavor: "{{.Flavor}}", image: {filter: {name: "{{.Image}}"}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: shop-md-0, {{template "member"}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-md-0, {{template "member"}}}
spec:
  clusterName: shop
  replicas: 1
  template:
    spec:
      version: v1.33.4
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: shop}
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-md-0}}
{{- range $name, $id := .Servers}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: {{$name}}
  finalizers: [machine.cluster.x-k8s.io]
  labels:
    cluster.x-k8s.io/cluster-name: shop
    {{- if eq $name "shop-md-0-x"}}
    cluster.x-k8s.io/deployment-name: shop-md-0
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, name: shop-md-0, uid: none, controller: true}]
    {{- else}}
    cluster.x-k8s.io/control-plane: ""
  ownerReferences: [{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, name: shop-control-plane, uid: none, controller: true}]
    {{- end}}
spec:
  clusterName: shop
  version: v1.33.4
  providerID: openstack:///{{$id}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachine, name: {{$name}}}
status: {nodeRef: {name: {{$name}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachine
metadata:
  name: {{$name}}
  labels: {cluster.x-k8s.io/cluster-name: shop}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, name: {{$name}}, uid: none, controller: true}]
spec: {providerID: "openstack:///{{$id}}"}
status: {instanceID: {{$id}}}
{{- end}}
{{- with .Failed.Server}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachine
metadata: {name: shop-failed, {{template "member"}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenStackServer
metadata:
  name: shop-failed
  ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackMachine, name: shop-failed, uid: none}]
status: {instanceID: {{.}}, resources: {ports: [{id: {{$.Failed.Port}}}]}}
---
apiVersion: ipam.cluster.x-k8s.io/v1beta2
kind: IPAddressClaim
metadata:
  name: shop-failed-floating-ip-address
  labels: {cluster.x-k8s.io/cluster-name: shop}
  ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenStackServer, name: shop-failed, uid: none}]
{{- end}}
{{- define "member"}}labels: {cluster.x-k8s.io/cluster-name: shop}, ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: shop, uid: none}]{{end}}
