# An emulated processor is so slow that it can carry one node, and would lose every leader election.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: demo}
spec:
  version: v1.34.3
  provider: {local: {isolated: true}}
  controlPlane:
    clusterConfiguration:
      controllerManager: {extraArgs: [{name: leader-elect, value: "false"}]}
      scheduler: {extraArgs: [{name: leader-elect, value: "false"}]}
