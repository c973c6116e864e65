# A running EKS cluster of Cluster API's, whose worker is a Machine. It is written from the provider's source, and no recording.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, finalizers: [cluster.cluster.x-k8s.io]}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSManagedCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: AWSManagedControlPlane, name: shop-control-plane}
status:
  conditions: [{type: ControlPlaneInitialized, status: "True"}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedCluster
metadata: {name: shop}
spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: shop-control-plane}
spec:
  region: REGION
  version: v1.33.0
  eksClusterName: default_shop
  roleName: ROLE
  network: {vpc: {id: VPC}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: shop-md-0
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: shop, uid: none}]
spec: {template: {spec: {instanceType: t3.medium}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: NodeadmConfigTemplate
metadata:
  name: shop-md-0
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: shop, uid: none}]
spec: {template: {}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-md-0}
spec:
  clusterName: shop
  replicas: 1
  template:
    spec:
      version: v1.33.0
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: shop-md-0}
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: NodeadmConfigTemplate, name: shop-md-0}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: shop-md-0-x
  labels: {cluster.x-k8s.io/cluster-name: shop, cluster.x-k8s.io/deployment-name: shop-md-0}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, name: shop-md-0, uid: none, controller: true}]
spec:
  clusterName: shop
  version: v1.33.0
  providerID: aws:///REGIONa/INSTANCE
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: shop-md-0-x}
status: {nodeRef: {name: shop-md-0-x}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: shop-md-0-x
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, name: shop-md-0-x, uid: none, controller: true}]
spec: {instanceID: INSTANCE}
