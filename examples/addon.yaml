# An add-on: manifests for every cluster of its namespace that has the label env=dev. The cluster is simulated.
apiVersion: v1
kind: ConfigMap
metadata:
  name: team-spaces
  labels: {slipway.dev/addon: ""}
  annotations: {slipway.dev/cluster-selector: env=dev}
data:
  spaces.yaml: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: checkout}
    ---
    apiVersion: v1
    kind: ResourceQuota
    metadata: {name: pods, namespace: checkout}
    spec:
      hard: {pods: "50"}
---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: dev
  labels: {env: dev}
spec:
  version: v1.34.3
  provider:
    sim: {}
