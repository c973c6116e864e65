---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: {{json .Driver}}}
spec: {attachRequired: true, fsGroupPolicy: File}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{json .StorageClass}}
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: {{json .Driver}}
parameters: {{json .Parameters}}
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
---
apiVersion: v1
kind: Secret
metadata: {name: csi-node-config, namespace: kube-system}
data: {{json .NodeConfig}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: csi-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: csi-node, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "slipway:csi-controller"}
rules:
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [list, watch, create, update, patch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, volumeattributesclasses], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch, patch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments/status], verbs: [patch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots, volumesnapshotcontents], verbs: [get, list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "slipway:csi-node"}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes, volumeattachments], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "slipway:csi-controller"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "slipway:csi-controller"}
subjects: [{kind: ServiceAccount, name: csi-controller, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "slipway:csi-node"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "slipway:csi-node"}
subjects: [{kind: ServiceAccount, name: csi-node, namespace: kube-system}]
---
# It runs on a control-plane host's own network, so only those hosts need the right to make volumes.
apiVersion: apps/v1
kind: Deployment
metadata: {name: csi-controller, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: csi-controller}}
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}} # Two on one host would want the same ports.
  template:
    metadata:
      labels: {k8s-app: csi-controller}
      annotations: {slipway.dev/config: {{json .ConfigRevision}}}
    spec:
      serviceAccountName: csi-controller
      priorityClassName: system-cluster-critical
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
      containers:
        - name: driver
          image: {{json .DriverImage}}
          args: {{json .ProvisionerArgs}}
          env: [{name: CSI_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}{{range $name, $value := .ProvisionerEnv}}, {name: {{json $name}}, value: {{json $value}}}{{end}}]
          volumeMounts: [{name: socket, mountPath: /csi}, {name: config, mountPath: /etc/cloud, readOnly: true}]
        - name: provisioner
          image: {{json .Provisioner}}
          args: [--csi-address=/csi/csi.sock, --leader-election, --timeout=3m,{{if not .NoClaimNames}} --extra-create-metadata,{{end}} --default-fstype=ext4]
          volumeMounts: [{name: socket, mountPath: /csi}]
        - name: attacher
          image: registry.k8s.io/sig-storage/csi-attacher:v4.10.0
          args: [--csi-address=/csi/csi.sock, --leader-election, --timeout=6m]
          volumeMounts: [{name: socket, mountPath: /csi}]
        - name: resizer
          image: registry.k8s.io/sig-storage/csi-resizer:v1.14.0
          args: [--csi-address=/csi/csi.sock, --leader-election, --timeout=3m, --handle-volume-inuse-error=false]
          volumeMounts: [{name: socket, mountPath: /csi}]
      volumes: [{name: socket, emptyDir: {}}, {name: config, secret: {secretName: cloud-config}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: csi-node, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: csi-node}}
  template:
    metadata: {labels: {k8s-app: csi-node}}
    spec:
      serviceAccountName: csi-node
      priorityClassName: system-node-critical
      hostNetwork: {{json .NodesOnHostNetwork}}
      tolerations: [{operator: Exists}]
      containers:
        - name: driver
          image: {{json .DriverImage}}
          args: {{json .NodeArgs}}
          env: [{name: CSI_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}{{range $name, $value := .NodeEnv}}, {name: {{json $name}}, value: {{json $value}}}{{end}}]
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
            - {name: devices, mountPath: /dev, mountPropagation: HostToContainer}
            - {name: config, mountPath: /etc/cloud, readOnly: true}
        - name: registrar
          image: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0
          args: [--csi-address=/csi/csi.sock, {{json (print "--kubelet-registration-path=/var/lib/kubelet/plugins/" .Driver "/csi.sock")}}]
          volumeMounts: [{name: socket, mountPath: /csi}, {name: registration, mountPath: /registration}]
      volumes:
        - {name: socket, hostPath: {path: {{json (print "/var/lib/kubelet/plugins/" .Driver)}}, type: DirectoryOrCreate}}
        - {name: registration, hostPath: {path: /var/lib/kubelet/plugins_registry, type: Directory}}
        - {name: kubelet, hostPath: {path: /var/lib/kubelet, type: Directory}}
        - {name: devices, hostPath: {path: /dev, type: Directory}}
        - {name: config, secret: {secretName: csi-node-config}}
