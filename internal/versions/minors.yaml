# What Slipway knows of each minor version of Kubernetes. docs/versions.md says how to add one.
default: 36
# A host keeps a containerd that is at least this new.
oldestContainerd: "2.2"
minors:
  - minor: 31
    patch: v1.31.14
    supportedUntil: "2025-11-11"
    standardSupport: {eks: "2025-11-26"}
    runtime: &runtime
      containerd: v2.3.7
      runc: v1.4.4
      cniPlugins: v1.9.1
    runsOnOldRuntime: true
    runsOnCgroupV1: true
    etcd: 3.5.24-0
    coreDNS: v1.11.3
    tags:
      provider-aws/aws-ebs-csi-driver: v1.63.1
      provider-aws/cloud-controller-manager: v1.31.9
      provider-os/openstack-cloud-controller-manager: v1.31.4
      provider-os/cinder-csi-plugin: v1.34.1
      cloud-pv-vsphere/cloud-provider-vsphere: v1.31.0
      sig-storage/csi-provisioner: v5.3.0
      networking/kube-network-policies: v0.8.0
  - minor: 32
    patch: v1.32.13
    supportedUntil: "2026-02-28"
    standardSupport: {eks: "2026-03-23"}
    runtime: *runtime
    runsOnOldRuntime: true
    runsOnCgroupV1: true
    etcd: 3.5.24-0
    coreDNS: v1.11.3
    tags:
      provider-aws/aws-ebs-csi-driver: v1.63.1
      provider-aws/cloud-controller-manager: v1.32.8
      provider-os/openstack-cloud-controller-manager: v1.32.1
      provider-os/cinder-csi-plugin: v1.34.1
      cloud-pv-vsphere/cloud-provider-vsphere: v1.32.1
      sig-storage/csi-provisioner: v5.3.0
      networking/kube-network-policies: v0.8.0
  - minor: 33
    patch: v1.33.13
    supportedUntil: "2026-06-28"
    standardSupport: {eks: "2026-07-29"}
    runtime: *runtime
    runsOnOldRuntime: true
    runsOnCgroupV1: true
    etcd: 3.5.24-0
    coreDNS: v1.12.0
    tags:
      provider-aws/aws-ebs-csi-driver: v1.63.1
      provider-aws/cloud-controller-manager: v1.33.4
      provider-os/openstack-cloud-controller-manager: v1.33.1
      provider-os/cinder-csi-plugin: v1.34.1
      cloud-pv-vsphere/cloud-provider-vsphere: v1.33.0
      sig-storage/csi-provisioner: v5.3.0
      networking/kube-network-policies: v0.8.0
  - minor: 34
    patch: v1.34.3
    supportedUntil: "2026-10-27"
    standardSupport: {eks: "2026-12-02"}
    runtime: *runtime
    runsOnOldRuntime: true
    runsOnCgroupV1: true
    etcd: 3.6.5-0
    coreDNS: v1.12.1
    tags:
      provider-aws/aws-ebs-csi-driver: v1.63.1
      provider-aws/cloud-controller-manager: v1.34.3
      provider-os/openstack-cloud-controller-manager: v1.34.1
      provider-os/cinder-csi-plugin: v1.34.1
      cloud-pv-vsphere/cloud-provider-vsphere: v1.34.0
      sig-storage/csi-provisioner: v6.3.0
      networking/kube-network-policies: v0.8.0
  - minor: 35
    patch: v1.35.11
    supportedUntil: "2027-02-28"
    standardSupport: {eks: "2027-03-27"}
    runtime: *runtime
    runsOnOldRuntime: true
    etcd: 3.6.6-0
    coreDNS: v1.13.1
    tags:
      provider-aws/aws-ebs-csi-driver: v1.63.1
      provider-aws/cloud-controller-manager: v1.35.2
      provider-os/openstack-cloud-controller-manager: v1.35.0
      provider-os/cinder-csi-plugin: v1.35.0
      cloud-pv-vsphere/cloud-provider-vsphere: v1.35.0
      sig-storage/csi-provisioner: v6.3.0
      networking/kube-network-policies: v0.8.0
  - minor: 36
    patch: v1.36.7
    supportedUntil: "2027-06-28"
    standardSupport: {eks: "2027-08-02"}
    runtime: *runtime
    # kubeadm's own, 3.6.8, is too old to be upgraded to the next minor's.
    etcd: 3.6.16-0
    pinEtcd: true
    coreDNS: v1.14.2
    tags:
      provider-aws/aws-ebs-csi-driver: v1.63.1
      provider-aws/cloud-controller-manager: v1.36.1
      provider-os/openstack-cloud-controller-manager: v1.36.0
      provider-os/cinder-csi-plugin: v1.36.0
      cloud-pv-vsphere/cloud-provider-vsphere: v1.36.0
      sig-storage/csi-provisioner: v6.3.0
      networking/kube-network-policies: v0.8.0
  - minor: 37
    patch: v1.37.2
    supportedUntil: "2027-10-28"
    runtime: *runtime
    etcd: 3.7.0-0
    coreDNS: v1.14.6
    tags:
      provider-aws/aws-ebs-csi-driver: v1.63.1
      provider-aws/cloud-controller-manager: v1.37.0
      provider-os/openstack-cloud-controller-manager: v1.37.1
      provider-os/cinder-csi-plugin: v1.37.1
      cloud-pv-vsphere/cloud-provider-vsphere: v1.36.0
      sig-storage/csi-provisioner: v6.3.0
      networking/kube-network-policies: v0.8.0
# The oldest etcd that may be upgraded to each minor version of etcd.
etcdUpgrades: {"3.6": 3.5.24, "3.7": 3.6.11}
