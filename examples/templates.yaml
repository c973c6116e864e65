# Three clusters from one template. They are simulated, so they need no root.
apiVersion: slipway.dev/v1alpha1
kind: ClusterTemplate
metadata:
  name: standard
spec:
  version: v1.34.3
  provider:
    sim: {}
  workers:
    - name: web
      replicas: 2
      nodeLabels: {tier: web}
  waves:
    byLabel: env
    order: [dev, staging, prod]
    maxAtOnce: 3
    soakSeconds: 1800
    timeZone: Europe/Berlin
    windows:
      - {days: [Tue, Wed, Thu], start: "09:00", end: "15:00"}
---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop-dev, labels: {env: dev}}
spec:
  template: standard
  ttl: 168h
---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop-staging, labels: {env: staging}}
spec:
  template: standard
---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop-prod, labels: {env: prod}}
spec:
  template: standard
  controlPlane: {replicas: 3}
  workers:
    - {name: web, replicas: 4}
    - {name: batch, replicas: 1}
