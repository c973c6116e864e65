# A cluster on hosts that you have. First:
#   kubectl create secret generic rack-key --from-file=ssh-privatekey=KEY --dry-run=client -o yaml | slipway apply -f -
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: rack
spec:
  version: v1.36.7
  provider:
    ssh:
      secretName: rack-key
      user: admin
      jumpHost: {address: gate.example.com}
      endpoint: {virtualIP: 192.0.2.10}
      hosts: # One more than there are machines, for rollouts.
        - address: 192.0.2.11
          hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHeix8odKKPfBwWpoqgDYltWANKGgTTpoTxJLdFqK/SF
        - address: 192.0.2.12
        - address: 192.0.2.13
        - address: 192.0.2.14
        - {address: 192.0.2.21, port: 2222, labels: {disk: large}}
  controlPlane:
    replicas: 3
  workers:
    - name: storage
      replicas: 1
      provider:
        ssh:
          hostLabels: {disk: large}
