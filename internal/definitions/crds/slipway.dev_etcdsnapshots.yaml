---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: etcdsnapshots.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    kind: EtcdSnapshot
    listKind: EtcdSnapshotList
    plural: etcdsnapshots
    singular: etcdsnapshot
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .status.snapshot
      name: Snapshot
      type: string
    - jsonPath: .status.bytes
      name: Bytes
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.waiting.message
      name: Waiting
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: EtcdSnapshot saves a cluster to its store, once. Its delete leaves
          the snapshot there.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is what is asked for.
            properties:
              cluster:
                description: cluster names a Cluster of the same namespace that has
                  spec.backup.
                maxLength: 40
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              trigger:
                default: Manual
                description: trigger says why it is taken. Retention counts each kind
                  apart, and removes no Manual one.
                enum:
                - Manual
                - Scheduled
                - Upgrade
                - Rotation
                type: string
            required:
            - cluster
            type: object
          status:
            default: {}
            description: status says what has come of it.
            properties:
              bytes:
                description: bytes is its size there.
                format: int64
                type: integer
              clusterID:
                description: clusterID tells its cluster from a later one of that
                  name. The object goes when that cluster does.
                type: string
              conditions:
                description: conditions always include Ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              membership:
                description: |-
                  membership is recorded before anything is made for a Machine, MachineSet
                  or MachineDeployment, and never changes.
                properties:
                  clusterName:
                    description: clusterName is empty for an object that belongs to
                      no cluster.
                    type: string
                type: object
              observedGeneration:
                default: -1
                description: |-
                  observedGeneration is the generation that this status describes. It starts
                  at -1, because kstatus takes an object that has none for ready.
                format: int64
                type: integer
              snapshot:
                description: snapshot is its name in the store, once it has been read
                  back whole.
                type: string
              store:
                description: store is what the cluster's folder then had.
                properties:
                  lastGoodAt:
                    description: lastGoodAt is when the last snapshot that was read
                      back whole had been begun.
                    format: date-time
                    type: string
                  location:
                    description: location is the URL of the cluster's own folder in
                      the store.
                    type: string
                  snapshots:
                    description: snapshots has the names of the newest 100, the newest
                      first.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              waiting:
                description: waiting says what keeps the object from being ready,
                  or from being gone.
                properties:
                  fix:
                    description: fix says what the user can do. It is empty when waiting
                      is all that it takes.
                    type: string
                  log:
                    description: log is the end of the machine's log, where that explains
                      the wait.
                    type: string
                  message:
                    description: message says what is waited for.
                    type: string
                  reason:
                    description: reason is a CamelCase word for programs.
                    type: string
                  since:
                    description: since is when the object began to wait for this reason.
                    format: date-time
                    type: string
                required:
                - message
                - reason
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec
          message: cannot change; create a new EtcdSnapshot
          rule: self.spec == oldSelf.spec
    served: true
    storage: true
    subresources:
      status: {}
