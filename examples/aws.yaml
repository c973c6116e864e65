# Three control-plane machines and two pools on EC2, with the controllers' own credentials.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: on-aws
spec:
  version: v1.36.7
  provider:
    aws:
      region: us-east-1
      network:
        natGateways: PerZone
      tags:
        team: platform
  controlPlane:
    replicas: 3
  workers:
    - name: web
      replicas: 3
      provider:
        aws:
          instanceType: m7g.large
          rootVolume: {sizeGiB: 80}
    - name: batch
      replicas: 2
      provider:
        aws:
          spot: true
