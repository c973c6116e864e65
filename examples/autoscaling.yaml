# yaml-language-server: $schema=../docs/schema/slipway.json
# Two pools whose sizes are the cluster autoscaler's. The cluster is simulated.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: elastic
spec:
  version: v1.34.3
  provider:
    sim: {}
  workers:
    - name: web
      autoscaling: {minReplicas: 2, maxReplicas: 10}
    - name: batch
      autoscaling:
        minReplicas: 0
        maxReplicas: 20
        capacity: {cpus: 8, memoryMiB: 30000}
      nodeLabels: {tier: batch}
      taints: [{key: batch, effect: NoSchedule}]
