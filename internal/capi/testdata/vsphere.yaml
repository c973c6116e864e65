# A cluster in the shape of the vSphere provider's default template.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: "${CLUSTER_NAME}"}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: site}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: site}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereCluster
metadata: {name: site}
spec:
  server: "${VSPHERE_SERVER:=https://vcenter.example.com/sdk}"
  thumbprint: "${VSPHERE_TLS_THUMBPRINT:=}"
  identityRef: {kind: Secret, name: login}
  controlPlaneEndpoint: {host: "${CONTROL_PLANE_ENDPOINT_IP:=192.0.2.9}", port: 6443}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData:
  username: "${VSPHERE_USERNAME:=clusters@vsphere.local}"
  password: "${VSPHERE_PASSWORD:=hunter2}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata: {name: nodes}
spec:
  template:
    spec:
      template: ubuntu
      cloneMode: linkedClone
      datacenter: DC0
      folder: kubernetes
      resourcePool: "*/Resources"
      storagePolicyName: ""
      numCPUs: 2
      memoryMiB: 8192
      diskGiB: 25
      dataDisks: [{name: images, sizeGiB: 5}]
      os: Linux
      powerOffMode: trySoft
      tagIDs: [billing]
      network:
        devices:
          - {networkName: VM Network, dhcp4: true}
          - {networkName: DC0_DVPG0, addressesFromPools: [{kind: InClusterIPPool, name: storage}]}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: site}
spec:
  version: "${KUBERNETES_VERSION}"
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: nodes}
  kubeadmConfigSpec:
    files:
      - {path: /etc/kubernetes/manifests/kube-vip.yaml, content: "kind: Pod"}
      - {path: /etc/motd, content: Welcome}
    preKubeadmCommands:
      - hostnamectl set-hostname "{{ ds.meta_data.hostname }}"
      - echo "::1 localhost6" >/etc/hosts
      - echo "127.0.0.1 {{ local_hostname }} localhost" >>/etc/hosts
      - echo ready >/run/ready
