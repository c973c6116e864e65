# A highly available cluster with most settings shown. It is simulated, so it needs no root.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: shop
spec:
  version: v1.34.3
  provider:
    sim: {}
  clusterNetwork:
    pods: {cidrBlocks: [10.32.0.0/14]}
  controlPlane:
    replicas: 3
    clusterConfiguration:
      apiServer:
        certSANs: [api.shop.example]
        extraArgs: [{name: event-ttl, value: 6h}]
  workers:
    - name: web
      replicas: 6
      strategy: {maxSurge: 25%, maxUnavailable: 1}
      remediation: {maxInFlight: 2}
      nodeLabels: {tier: web}
      deletion: {nodeDrainTimeoutSeconds: 900}
      bootstrap:
        kubeletConfiguration: {maxPods: 60}
        registryMirrors:
          - {registry: images.example, endpoints: ["https://mirror.example"]}
        files:
          - {path: /etc/motd, content: "This host is replaced, not repaired.\n"}
---
# A pool can also be an object of its own, for example in another team's files.
apiVersion: slipway.dev/v1alpha1
kind: MachineDeployment
metadata:
  name: shop-batch
  labels: {slipway.dev/cluster-name: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {pool: batch}
  template:
    metadata:
      labels: {pool: batch}
    spec:
      version: v1.34.3
      taints: [{key: batch, effect: NoSchedule}]
