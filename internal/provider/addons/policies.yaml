---
apiVersion: v1
kind: ServiceAccount
metadata: {name: network-policies, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "slipway:network-policies"}
rules:
  - {apiGroups: [""], resources: [pods, namespaces], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "slipway:network-policies"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "slipway:network-policies"}
subjects: [{kind: ServiceAccount, name: network-policies, namespace: kube-system}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network-policies, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: network-policies}}
  template:
    metadata: {labels: {k8s-app: network-policies}}
    spec:
      serviceAccountName: network-policies
      priorityClassName: system-node-critical
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers:
        - name: policies
          image: {{json .}}
          command: [/bin/netpol, --hostname-override=$(NODE_NAME), --metrics-bind-address=127.0.0.1:9080]
          env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          resources: {requests: {cpu: 50m, memory: 50Mi}}
          securityContext: {privileged: true}
          # The runtime tells it a new pod's address before the API can.
          volumeMounts:
            - {name: runtime, mountPath: /var/run/nri}
            - {name: namespaces, mountPath: /var/run/netns, mountPropagation: HostToContainer}
      volumes:
        - {name: runtime, hostPath: {path: /var/run/nri, type: DirectoryOrCreate}}
        - {name: namespaces, hostPath: {path: /var/run/netns, type: DirectoryOrCreate}}
