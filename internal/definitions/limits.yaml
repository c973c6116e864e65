# A Kubernetes API stores 1.5 MiB of an object, and its status and its delete need
# a part of that. An expression cannot measure a whole object, so this counts the
# files and commands. The controllers and the embedded plane count all.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-size}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [slipway.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [clusters, controlplanes, machinedeployments, machinesets, machines]
  matchConditions:
    # What was stored before there was a limit still gets its children, and can be moved and restored.
    - name: not-a-child
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.apiVersion.startsWith('slipway.dev/'))"
    - name: not-from-another-plane
      expression: oldObject != null || !object.metadata.?annotations[?'slipway.dev/created'].hasValue()
  variables:
    # The object's size, and then the size that it had.
    - name: sizes
      expression: >-
        [object, oldObject].map(o, o == null || !has(o.spec) ? 0 :
          ([o.spec, o.spec.?controlPlane.orValue({}), o.spec.?template.spec.orValue({})] + o.spec.?workers.orValue([])).map(settings,
            (settings.?bootstrap.files.orValue([]).map(file, int(size(file.content))) +
             (settings.?bootstrap.preKubeadmCommands.orValue([]) + settings.?bootstrap.postKubeadmCommands.orValue([])).map(command, int(size(command))) +
             [0]).sum()).sum())
  validations:
    - expression: variables.sizes[0] <= 512 * 1024 || variables.sizes[0] <= variables.sizes[1]
      messageExpression: >-
        'its files and commands take ' + string((variables.sizes[0] + 1023) / 1024) +
        ' KiB, and the limit is 512 KiB: have machines download large files with a preKubeadmCommand'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-size}
spec: {policyName: slipway-size, validationActions: [Deny]}
