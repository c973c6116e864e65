# Three control-plane machines behind Octavia. It needs the Secret on-openstack-cloud, with the key clouds.yaml.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: on-openstack
spec:
  version: v1.36.7
  provider:
    openstack:
      credentials:
        secretName: on-openstack-cloud
      externalNetwork: public
  controlPlane:
    replicas: 3
    provider:
      openstack:
        image: ubuntu-24.04
        flavor: m1.medium
        bootVolume: {sizeGiB: 40}
  workers:
    - name: web
      replicas: 3
      provider:
        openstack:
          image: ubuntu-24.04
          flavor: m1.large
