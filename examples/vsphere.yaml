# A cluster on vSphere, over two compute clusters. First:
#   kubectl create secret generic vcenter --from-file=username --from-file=password --from-file=ca.crt --dry-run=client -o yaml | slipway apply -f -
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: on-vsphere
spec:
  version: v1.36.7
  provider:
    vsphere:
      server: vcenter.example.com
      credentials: {secretName: vcenter}
      datacenter: north
      endpoint: {virtualIP: 192.0.2.10}
      failureDomains:
        - {name: a, resourcePool: rack-a/Resources}
        - {name: b, resourcePool: rack-b/Resources}
  controlPlane:
    replicas: 3
    provider:
      vsphere:
        template: ubuntu-24.04
        folder: kubernetes
        storagePolicy: gold
        cpus: 4
        memoryMiB: 8192
        diskGiB: 40
        networks:
          - name: nodes
            static: {first: 192.0.2.11, last: 192.0.2.19, prefixLength: 24, gateway: 192.0.2.1, dnsServers: [192.0.2.53]}
  workers:
    - name: web
      replicas: 2
      provider:
        vsphere:
          libraryItem: images/ubuntu-24.04
          folder: kubernetes
          datastore: shared
          dataDisksGiB: [100]
          networks: [{name: nodes}]
