# The smallest useful cluster: one control-plane machine and two workers, on this machine.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: demo
spec:
  version: v1.36.7
  provider:
    local: {}
  workers:
    - name: workers
      replicas: 2
