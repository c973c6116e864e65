---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterrollouts.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    kind: ClusterRollout
    listKind: ClusterRolloutList
    plural: clusterrollouts
    singular: clusterrollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.total
      name: Clusters
      type: integer
    - jsonPath: .status.updated
      name: Updated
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
        description: ClusterRollout upgrades or restarts some clusters of its namespace,
          in waves. Its delete changes none of them.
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
            description: spec says what is done to which clusters.
            properties:
              restartedAt:
                description: restartedAt replaces each cluster's machines, unless
                  it was made or restarted since then.
                format: date-time
                type: string
              selector:
                description: selector chooses the clusters, once, when it begins.
                  An empty one chooses all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              version:
                description: version is set on each cluster that does not run a later
                  release.
                maxLength: 10
                type: string
                x-kubernetes-validations:
                - message: must be a v1 release of Kubernetes, v1.31.0 or later, written
                    like v1.34.3
                  rule: self.matches('^v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]{0,2})$')
              waves:
                default:
                  maxAtOnce: 1
                  progressDeadlineSeconds: 3600
                description: waves says how the change reaches the clusters.
                properties:
                  byLabel:
                    description: byLabel makes a wave of the clusters with each value
                      of a label. With none, each wave is maxAtOnce clusters, by name.
                    maxLength: 317
                    minLength: 1
                    type: string
                  calledOff:
                    description: calledOff stops the change whose status.revision
                      it has. The clusters that it has reached keep it.
                    maxLength: 16
                    type: string
                  maxAtOnce:
                    default: 1
                    description: maxAtOnce is how many clusters may be changing.
                    format: int32
                    minimum: 1
                    type: integer
                  order:
                    description: order has the label's values that go first. The rest
                      follow, numbers by size and words by the alphabet, and then
                      the clusters with no such label.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  progressDeadlineSeconds:
                    default: 3600
                    description: progressDeadlineSeconds fails a cluster that is not
                      ready, and has had no new machine become ready for so long.
                    format: int32
                    minimum: 1
                    type: integer
                  resumedAt:
                    description: resumedAt ends a halt whenever it is set to another
                      time.
                    format: date-time
                    type: string
                  skip:
                    description: skip names clusters that are left as they are, and
                      whose health is not looked at.
                    items:
                      maxLength: 40
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  soakSeconds:
                    description: soakSeconds is how long a wave must stay healthy
                      before the next begins.
                    format: int32
                    minimum: 0
                    type: integer
                  timeZone:
                    description: timeZone is that of the windows, such as Europe/Berlin.
                      It is UTC by default.
                    maxLength: 64
                    type: string
                  windows:
                    description: windows are when a cluster's turn may begin. One
                      that has begun goes on. With none, any time will do.
                    items:
                      description: MaintenanceWindow is a stretch of time that comes
                        again.
                      properties:
                        days:
                          description: days are those that it opens on. With none,
                            it opens every day.
                          items:
                            enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                            type: string
                          maxItems: 7
                          type: array
                          x-kubernetes-list-type: set
                        end:
                          description: 'end is when it closes: on the next day, unless
                            that is later than start.'
                          maxLength: 5
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time from 00:00 to 23:59
                            rule: self.matches('^([01][0-9]|2[0-3]):[0-5][0-9]$')
                        start:
                          description: start is when it opens.
                          maxLength: 5
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time from 00:00 to 23:59
                            rule: self.matches('^([01][0-9]|2[0-3]):[0-5][0-9]$')
                      required:
                      - end
                      - start
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - fieldPath: .order
                  message: it orders the values of a label; name that in byLabel
                  rule: has(self.byLabel) || !has(self.order)
            required:
            - selector
            type: object
            x-kubernetes-validations:
            - message: set one of version and restartedAt
              rule: has(self.version) != has(self.restartedAt)
          status:
            default: {}
            description: status says how far it has come.
            properties:
              clusters:
                description: clusters has each one's turn, in order. A turn is stored
                  before its cluster is changed.
                items:
                  description: Turn is one cluster's part in a rollout.
                  properties:
                    message:
                      description: message says why it has failed.
                      type: string
                    name:
                      description: name is the cluster's.
                      type: string
                    readyAt:
                      description: readyAt is when it was first ready with the change.
                      format: date-time
                      type: string
                    since:
                      description: since is when its turn began. It is missing if
                        the cluster needed no change.
                      format: date-time
                      type: string
                    state:
                      description: state says how far it has come.
                      enum:
                      - Pending
                      - Updating
                      - Updated
                      - Failed
                      - Skipped
                      type: string
                    uid:
                      description: uid tells it from a later one of that name.
                      type: string
                    wave:
                      description: wave counts from 1.
                      format: int32
                      type: integer
                  required:
                  - name
                  - state
                  - uid
                  - wave
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
              phase:
                description: phase is Progressing, Halted, CalledOff or Complete.
                type: string
              resumedAt:
                description: resumedAt is the last value of spec.waves.resumedAt that
                  was acted on.
                format: date-time
                type: string
              revision:
                description: revision identifies the change.
                type: string
              total:
                description: total counts the clusters.
                format: int32
                type: integer
              updated:
                description: updated counts those that have the change.
                format: int32
                type: integer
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
        - message: metadata.name must be at most 63 lower-case letters, digits and
            dashes
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
