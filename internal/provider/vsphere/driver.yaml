---
# The driver keeps its state in kinds of its own, which it defines.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "slipway:vsphere-csi-controller"}
rules:
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, create, update]}
  - {apiGroups: [cns.vmware.com], resources: ["*"], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "slipway:vsphere-csi-controller"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "slipway:vsphere-csi-controller"}
subjects: [{kind: ServiceAccount, name: csi-controller, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "slipway:vsphere-csi-node"}
rules: [{apiGroups: [cns.vmware.com], resources: [csinodetopologies], verbs: [get, watch, create, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "slipway:vsphere-csi-node"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "slipway:vsphere-csi-node"}
subjects: [{kind: ServiceAccount, name: csi-node, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "slipway:vsphere-csi-node", namespace: kube-system}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "slipway:vsphere-csi-node", namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "slipway:vsphere-csi-node"}
subjects: [{kind: ServiceAccount, name: csi-node, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: vsphere-csi-features, namespace: kube-system}
data: {trigger-csi-fullsync: "false"}
---
# The syncer answers each node's question for its topology, so no node takes volumes without it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: csi-syncer, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: csi-syncer}}
  template:
    metadata:
      labels: {k8s-app: csi-syncer}
      annotations: {slipway.dev/config: "%[2]s"}
    spec:
      serviceAccountName: csi-controller
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
      containers:
        - name: syncer
          image: %[1]s
          args: [--leader-election, --fss-name=vsphere-csi-features, --fss-namespace=kube-system]
          env: [{name: VSPHERE_CSI_CONFIG, value: /etc/cloud/csi.conf}, {name: CSI_NAMESPACE, value: kube-system}]
          volumeMounts: [{name: config, mountPath: /etc/cloud, readOnly: true}]
      volumes: [{name: config, secret: {secretName: cloud-config}}]
