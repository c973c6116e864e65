# The objects of a Cluster of Cluster API's vSphere provider, as a template.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  finalizers: [cluster.cluster.x-k8s.io]
spec:
  controlPlaneEndpoint: {host: 127.0.0.1, port: 1}
  clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop-control-plane}
status:
  conditions: [{type: ControlPlaneInitialized, status: "True"}]
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-cloud-config
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: shop, uid: none}]
stringData: {username: "{{.User}}"}
data: {password: "{{.Password}}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereCluster
metadata: {name: shop, {{template "member"}}, finalizers: [vspherecluster.infrastructure.cluster.x-k8s.io]}
spec:
  identityRef: {kind: Secret, name: shop-cloud-config}
  server: "{{.Server}}"
  thumbprint: "{{.Thumbprint}}"
  controlPlaneEndpoint: {host: 127.0.0.1, port: 1}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop-control-plane, {{template "member"}}}
spec:
  version: v1.33.4
  replicas: 1
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: shop}
  kubeadmConfigSpec:
    joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachineTemplate
metadata: {name: shop, {{template "member"}}}
spec:
  template:
    spec: {template: ubuntu, datacenter: DC0, folder: kubernetes}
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
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: shop}
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-md-0}}
{{- range $name, $id := .Machines}}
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
  providerID: vsphere://{{$id}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachine, name: {{$name}}}
status: {nodeRef: {name: {{$name}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachine
metadata:
  name: {{$name}}
  labels: {cluster.x-k8s.io/cluster-name: shop}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, name: {{$name}}, uid: none, controller: true}]
spec: {providerID: "vsphere://{{$id}}"}
{{- end}}
{{- define "member"}}labels: {cluster.x-k8s.io/cluster-name: shop}, ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: shop, uid: none}]{{end}}
