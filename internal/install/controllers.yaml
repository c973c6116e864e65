apiVersion: v1
kind: Namespace
metadata:
  name: slipway-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: slipway, namespace: slipway-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway}
rules:
- apiGroups: [slipway.dev]
  resources: [clusters]
  verbs: [get, list, watch, update, patch, delete] # Only at the end of a ttl.
- apiGroups: [slipway.dev]
  resources: [clustertemplates, clusterrollouts]
  verbs: [get, list, watch, update, patch]
- apiGroups: [slipway.dev]
  resources: [records]
  verbs: [get, list, create, update, patch, delete]
- apiGroups: [slipway.dev]
  resources: [controlplanes, machinedeployments, machinesets, machines, etcdsnapshots, etcdrestores]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [slipway.dev]
  resources: [clusters/status, controlplanes/status, machinedeployments/status, machinesets/status, machines/status,
    clustertemplates/status, clusterrollouts/status, etcdsnapshots/status, etcdrestores/status,
    clusters/finalizers, controlplanes/finalizers, machinedeployments/finalizers, machinesets/finalizers, machines/finalizers]
  verbs: [update, patch]
- apiGroups: [""] # Keys, kubeconfigs, credentials and add-ons.
  resources: [secrets]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [""] # Add-ons.
  resources: [configmaps]
  verbs: [get, list, watch]
- apiGroups: [""] # Whether a namespace is being deleted, and which host the controllers run on.
  resources: [namespaces, nodes]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [apiextensions.k8s.io] # Whether they are being deleted.
  resources: [customresourcedefinitions]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: slipway}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: slipway}
subjects: [{kind: ServiceAccount, name: slipway, namespace: slipway-system}]
---
# The lease is where controllers that run outside the cluster look for it too.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: slipway, namespace: kube-system}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [slipway], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: slipway, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: slipway}
subjects: [{kind: ServiceAccount, name: slipway, namespace: slipway-system}]
---
# GKE admits pods of this class only to a namespace that has a quota for them.
apiVersion: v1
kind: ResourceQuota
metadata: {name: slipway, namespace: slipway-system}
spec:
  hard: {pods: "20"}
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: slipway, namespace: slipway-system}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: slipway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: slipway}
    spec:
      serviceAccountName: slipway
      priorityClassName: system-cluster-critical
      dnsPolicy: Default # They heal the cluster, so they must not need its DNS.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      # On two nodes if there are two that take pods, and else both on the one.
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels: {app.kubernetes.io/name: slipway}
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      containers:
      - name: slipway
        image: {{json .Image}}
        imagePullPolicy: IfNotPresent
        args: {{json .Arguments}}
        env:
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: SLIPWAY_CONTROLLER_IMAGE, value: {{json .Image}}}
        - {name: SLIPWAY_HOME, value: /tmp/state}
        - {name: SLIPWAY_CACHE, value: /tmp/cache}
{{- with .Endpoint.Host}}
        # The kubernetes Service would go on sending calls to a host that has just been deleted.
        - {name: KUBERNETES_SERVICE_HOST, value: {{json .}}}
        - {name: KUBERNETES_SERVICE_PORT, value: "{{$.Endpoint.Port}}"}
{{- end}}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        livenessProbe: {httpGet: {path: /healthz, port: probes}, timeoutSeconds: 5, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: probes}, timeoutSeconds: 5, periodSeconds: 3}
        resources:
          requests: {cpu: 50m, memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: slipway, namespace: slipway-system}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: slipway}
---
apiVersion: v1
kind: Service
metadata:
  name: slipway-metrics
  namespace: slipway-system
  labels: {app.kubernetes.io/name: slipway}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: slipway}
  ports: [{name: metrics, port: 8080, targetPort: metrics}]
