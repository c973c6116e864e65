# Kubernetes has no un-delete, so these deletes are refused when they are asked
# for. The embedded plane has the same rules in its admission.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-protect}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [slipway.dev], apiVersions: ["*"], operations: [DELETE], resources: [clusters, machines]}
  validations:
    - expression: oldObject.metadata.?annotations[?'slipway.dev/protect'].orValue('false') == 'false'
      message: "it is protected: remove its annotation slipway.dev/protect first"
      reason: Forbidden
    - expression: "!oldObject.?status.?protection.?cluster.orValue(false)"
      messageExpression: "'it is protected. First: slipway unprotect cluster ' + oldObject.metadata.name + ' -n ' + oldObject.metadata.namespace"
      reason: Forbidden
    - expression: size(oldObject.?status.?protection.?pools.orValue([])) == 0
      messageExpression: >-
        'it is protected. First: slipway unprotect cluster ' + oldObject.metadata.name +
        ' --pool ' + oldObject.status.protection.pools[0] + ' -n ' + oldObject.metadata.namespace
      reason: Forbidden
    - expression: oldObject.kind != 'Cluster' || oldObject.metadata.?annotations[?'slipway.dev/self-hosted'].orValue('') == ''
      messageExpression: >-
        'it manages itself, and could not finish its own delete. Use: slipway delete cluster ' +
        oldObject.metadata.name + ' -n ' + oldObject.metadata.namespace
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-protect}
spec: {policyName: slipway-protect, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-pool}
spec:
  failurePolicy: Ignore # Or no pool could be changed while Clusters cannot be read. The controllers check too.
  paramKind: {apiVersion: slipway.dev/v1alpha1, kind: Cluster}
  matchConstraints:
    resourceRules:
      - apiGroups: [slipway.dev]
        apiVersions: ["*"]
        operations: [UPDATE, DELETE]
        resources: [machinedeployments, machinedeployments/scale, machinesets, machinesets/scale]
  matchConditions:
    # A Scale leaves out a zero. A rollout marks the sets that it empties, and deletes only those that are empty.
    - name: removes-or-empties
      expression: >-
        request.operation == 'DELETE' ?
        request.resource.resource == 'machinedeployments' || oldObject.?spec.?replicas.orValue(0) > 0 :
        oldObject.?spec.?replicas.orValue(0) > 0 && object.?spec.?replicas.orValue(0) == 0 &&
        (request.kind.kind != 'MachineSet' || object.metadata.?annotations[?'slipway.dev/retired'].orValue('') == '')
  variables:
    # A Scale has no labels, so the name has to tell.
    - name: pools
      expression: >-
        params.?status.?protection.?pools.orValue([]).filter(pool, oldObject.metadata.name.matches(
        '^' + params.metadata.name + '-' + pool + (request.resource.resource == 'machinesets' ? '-[0-9a-f]{5}$' : '$')))
  validations:
    - expression: size(variables.pools) == 0
      messageExpression: >-
        'its pool is protected, so it cannot be removed or emptied. First: slipway unprotect cluster ' +
        params.metadata.name + ' --pool ' + variables.pools[0] + ' -n ' + params.metadata.namespace
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-pool}
spec:
  policyName: slipway-pool
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-control-plane}
spec:
  paramKind: {apiVersion: slipway.dev/v1alpha1, kind: Cluster}
  matchConstraints:
    resourceRules:
      - {apiGroups: [slipway.dev], apiVersions: ["*"], operations: [DELETE], resources: [controlplanes]}
  validations:
    - expression: >-
        params.metadata.name != oldObject.metadata.name ||
        has(params.metadata.deletionTimestamp) || has(namespaceObject.metadata.deletionTimestamp)
      message: "its cluster is alive: delete the Cluster instead"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-control-plane}
spec:
  policyName: slipway-control-plane
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-namespace}
spec:
  failurePolicy: Ignore # Or no namespace could be deleted once Slipway's CRDs are gone.
  paramKind: {apiVersion: slipway.dev/v1alpha1, kind: Cluster}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [namespaces]}
  validations:
    - expression: params.metadata.?annotations[?'slipway.dev/protect'].orValue('false') == 'false'
      messageExpression: "'cluster ' + params.metadata.name + ' in it is protected: remove its annotation slipway.dev/protect first'"
      reason: Forbidden
    - expression: "!params.?status.?protection.?cluster.orValue(false)"
      messageExpression: >-
        'cluster ' + params.metadata.name + ' in it is protected. First: slipway unprotect cluster ' +
        params.metadata.name + ' -n ' + params.metadata.namespace
      reason: Forbidden
    - expression: size(params.?status.?protection.?pools.orValue([])) == 0
      messageExpression: >-
        'cluster ' + params.metadata.name + ' in it is protected. First: slipway unprotect cluster ' +
        params.metadata.name + ' --pool ' + params.status.protection.pools[0] + ' -n ' + params.metadata.namespace
      reason: Forbidden
    - expression: params.metadata.?annotations[?'slipway.dev/self-hosted'].orValue('') == ''
      messageExpression: >-
        'cluster ' + params.metadata.name + ' in it manages itself, and could not finish its own delete. Use: slipway delete cluster ' +
        params.metadata.name + ' -n ' + params.metadata.namespace
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-namespace}
spec:
  policyName: slipway-namespace
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-crds}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [apiextensions.k8s.io], apiVersions: ["*"], operations: [DELETE], resources: [customresourcedefinitions]}
  validations:
    - expression: oldObject.spec.group != 'slipway.dev'
      message: "that would delete every cluster: if you mean it, first delete the ValidatingAdmissionPolicyBinding slipway-crds"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-crds}
spec: {policyName: slipway-crds, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-finalizer}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [slipway.dev], apiVersions: ["*"], operations: [UPDATE, DELETE], resources: [clusters, machines]}
  variables:
    - {name: finalized, expression: "'slipway.dev/teardown' in oldObject.metadata.?finalizers.orValue([])"}
    - {name: deleting, expression: has(oldObject.metadata.deletionTimestamp)}
  # kubectl replace drops the finalizer with the annotations.
  validations:
    - expression: >-
        request.operation != 'DELETE' || variables.finalized || variables.deleting || !oldObject.?status.?ledger.?entries.hasValue() ||
        oldObject.kind == 'Machine' && has(oldObject.status.ledger.cluster)
      message: "it has lost its finalizer, so its resources would be left behind. Try again once the controllers have put that back"
      reason: Forbidden
    - expression: >-
        request.operation != 'UPDATE' || !variables.finalized || !variables.deleting ||
        'slipway.dev/teardown' in object.metadata.?finalizers.orValue([]) ||
        object.metadata.?annotations[?'slipway.dev/id'].hasValue() || !oldObject.metadata.?annotations[?'slipway.dev/id'].hasValue()
      message: "it is being deleted, and without its finalizer its resources would be left behind: use kubectl apply, patch or edit"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-finalizer}
spec: {policyName: slipway-finalizer, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-template}
spec:
  failurePolicy: Ignore # The controllers check too.
  paramKind: {apiVersion: slipway.dev/v1alpha1, kind: Cluster}
  matchConstraints:
    resourceRules:
      - {apiGroups: [slipway.dev], apiVersions: ["*"], operations: [DELETE], resources: [clustertemplates]}
  validations:
    - expression: >-
        params.spec.?template.orValue('') != oldObject.metadata.name ||
        has(params.metadata.deletionTimestamp) || has(namespaceObject.metadata.deletionTimestamp)
      messageExpression: "'it is the template of ' + params.metadata.name + ': delete its clusters first, or remove their spec.template'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-template}
spec:
  policyName: slipway-template
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-ttl}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [slipway.dev], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [clusters]}
  validations:
    - expression: >-
        !has(object.spec.ttl) || object.metadata.?annotations[?'slipway.dev/protect'].orValue('false') == 'false' ||
        oldObject != null && has(oldObject.spec.ttl) && oldObject.metadata.?annotations[?'slipway.dev/protect'].orValue('false') != 'false'
      message: "a cluster cannot both be protected and delete itself: remove its ttl, or its protection"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-ttl}
spec: {policyName: slipway-ttl, validationActions: [Deny]}
