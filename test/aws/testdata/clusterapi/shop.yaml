apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  clusterNetwork: {pods: {cidrBlocks: [10.244.0.0/16]}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop-control-plane}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata: {name: shop}
spec:
  region: us-east-1
  sshKeyName: ""
  network: {vpc: {availabilityZoneUsageLimit: 2}}
  controlPlaneLoadBalancer: {loadBalancerType: BALANCER}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop-control-plane}
spec:
  replicas: 1
  version: v1.33.4
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: shop-control-plane}
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager: {extraArgs: [{name: cloud-provider, value: external}]}
    initConfiguration:
      nodeRegistration: &node
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
    joinConfiguration:
      nodeRegistration: *node
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: shop-control-plane}
spec:
  template:
    spec:
      instanceType: t3.large
      ami: {id: IMAGE}
      iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
      cloudInit: {insecureSkipSecretsManager: true}
      uncompressedUserData: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-md-0}
spec:
  clusterName: shop
  replicas: 1
  selector: {matchLabels: {}}
  template:
    spec:
      clusterName: shop
      version: v1.33.4
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-md-0}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: shop-md-0}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: shop-md-0}
spec:
  template:
    spec:
      instanceType: t3.large
      ami: {id: IMAGE}
      iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
      cloudInit: {insecureSkipSecretsManager: true}
      uncompressedUserData: false
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: shop-md-0}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs: [{name: cloud-provider, value: external}]
