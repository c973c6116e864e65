# An EKS cluster with a fixed pool, an autoscaled one of spot instances, audit logs, and a role for one service account.
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: on-eks
spec:
  version: v1.36.7
  provider:
    eks:
      region: us-east-1
      logs: {types: [audit], retentionDays: 30}
      serviceAccounts:
        - name: shop/web
          policyARNs: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]
  workers:
    - name: web
      replicas: 3
      provider:
        eks:
          instanceType: m7g.large
    - name: batch
      autoscaling: {minReplicas: 1, maxReplicas: 20}
      provider:
        eks:
          spot: true
          instanceTypes: [m6i.large, m6a.large, m5.large]
