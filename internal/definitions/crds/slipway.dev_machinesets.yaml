---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: machinesets.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    kind: MachineSet
    listKind: MachineSetList
    plural: machinesets
    shortNames:
    - ms
    singular: machineset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.slipway\.dev/cluster-name
      name: Cluster
      type: string
    - jsonPath: .spec.template.spec.version
      name: Version
      type: string
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready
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
        description: MachineSet keeps a number of like Machines running.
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
            description: spec is the set that is wanted.
            properties:
              deletePolicy:
                default: Newest
                description: deletePolicy picks the machines to go at a scale-down,
                  after those that are marked or unhealthy.
                enum:
                - Newest
                - Oldest
                - Random
                type: string
              remediation:
                default: {}
                description: remediation limits the replacement of unhealthy machines.
                properties:
                  maxInFlight:
                    default: 1
                    description: maxInFlight is how many are replaced at once. Zero
                      turns healing off.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              replicas:
                default: 1
                description: replicas is the number of machines.
                format: int32
                maximum: 10000
                minimum: 0
                type: integer
              selector:
                description: selector picks the machines, among those of the same
                  cluster. It must match the template's labels.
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
              template:
                description: template describes the machines.
                properties:
                  metadata:
                    description: metadata is put on each Machine.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: annotations are kept on each Machine. One that
                          is removed from a Machine, as a hook is by its owner, stays
                          off.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: labels are kept on each Machine.
                        type: object
                    type: object
                  spec:
                    default: {}
                    description: spec is the spec of each Machine.
                    properties:
                      bootstrap:
                        description: bootstrap says how the machine is set up at its
                          first boot.
                        properties:
                          dataSecretName:
                            description: |-
                              dataSecretName names a Secret of yours whose key "value" is run in place
                              of Slipway's kubeadm script. A machine with no cluster needs one.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          downloadMirror:
                            description: |-
                              downloadMirror is where a cloud's machine gets Kubernetes and the container runtime.
                              What is published at https://HOST/PATH is asked for at MIRROR/HOST/PATH.
                            pattern: ^https?://[!-~]+$
                            type: string
                          files:
                            description: files are written before any command runs.
                            items:
                              description: File is a file to write on a machine.
                              properties:
                                content:
                                  description: content is the file's text. It travels
                                    in user data, so it should hold no secret.
                                  type: string
                                contentFrom:
                                  description: contentFrom is read when a machine
                                    is made, and reaches it as the cluster's keys
                                    do, where no pod can read it.
                                  properties:
                                    secret:
                                      description: secret is in the machine's namespace.
                                      properties:
                                        key:
                                          description: key is the value's.
                                          maxLength: 253
                                          pattern: ^[-._a-zA-Z0-9]+$
                                          type: string
                                        name:
                                          description: name is the Secret's.
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                  required:
                                  - secret
                                  type: object
                                path:
                                  description: path is absolute.
                                  pattern: ^/[^\x00]*[^/\x00]$
                                  type: string
                                permissions:
                                  description: permissions are in octal. They are
                                    "0644" by default, and "0600" with contentFrom.
                                  pattern: ^0?[0-7]{3}$
                                  type: string
                              required:
                              - path
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .content
                                message: set either content or contentFrom
                                rule: 'has(self.contentFrom) ? !has(self.content)
                                  || size(self.content) == 0 : has(self.content)'
                            maxItems: 100
                            type: array
                            x-kubernetes-list-map-keys:
                            - path
                            x-kubernetes-list-type: map
                          kubeletConfiguration:
                            description: kubeletConfiguration is merged into the kubelet's
                              configuration file.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          kubeletExtraArgs:
                            description: kubeletExtraArgs are added to the kubelet's
                              command line.
                            items:
                              description: Arg is a command-line flag.
                              properties:
                                name:
                                  description: name has no leading dashes.
                                  pattern: ^[a-zA-Z0-9][-a-zA-Z0-9_.]*$
                                  type: string
                                value:
                                  description: value is the flag's value.
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 100
                            type: array
                            x-kubernetes-list-type: atomic
                          postKubeadmCommands:
                            description: postKubeadmCommands are run by bash, as root,
                              after kubeadm.
                            items:
                              type: string
                            maxItems: 100
                            type: array
                            x-kubernetes-list-type: atomic
                          preKubeadmCommands:
                            description: preKubeadmCommands are run by bash, as root,
                              before kubeadm.
                            items:
                              type: string
                            maxItems: 100
                            type: array
                            x-kubernetes-list-type: atomic
                          proxy:
                            description: proxy is used to download Kubernetes and
                              to pull images.
                            properties:
                              httpProxy:
                                description: httpProxy is a URL.
                                pattern: ^(https?|socks5)://[!-~]+$
                                type: string
                              httpsProxy:
                                description: httpsProxy is a URL.
                                pattern: ^(https?|socks5)://[!-~]+$
                                type: string
                              noProxy:
                                description: noProxy lists hosts, domains and ranges
                                  to reach directly. The cluster's own are added.
                                items:
                                  pattern: ^[-a-zA-Z0-9.:/*_]+$
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          registryMirrors:
                            description: registryMirrors are tried before the registries
                              that they stand for.
                            items:
                              description: RegistryMirror names the mirrors of one
                                image registry.
                              properties:
                                endpoints:
                                  description: endpoints are URLs, tried in order.
                                  items:
                                    pattern: ^https?://[!-~]+$
                                    type: string
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                                registry:
                                  description: registry is a host name, with a port
                                    if it has one.
                                  pattern: ^[a-z0-9][-a-z0-9.]*(:[0-9]+)?$
                                  type: string
                              required:
                              - endpoints
                              - registry
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-map-keys:
                            - registry
                            x-kubernetes-list-type: map
                          startupTaints:
                            description: startupTaints are on the Node when it registers.
                              Unlike taints, they are not put back once something
                              removes them.
                            items:
                              description: Taint is a taint of a Node.
                              properties:
                                effect:
                                  description: effect is what happens to pods that
                                    do not tolerate the taint.
                                  enum:
                                  - NoSchedule
                                  - PreferNoSchedule
                                  - NoExecute
                                  type: string
                                key:
                                  description: key is a label key.
                                  maxLength: 317
                                  pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-zA-Z0-9]([-a-zA-Z0-9_.]{0,61}[a-zA-Z0-9])?$
                                  type: string
                                value:
                                  description: value may be empty.
                                  maxLength: 63
                                  pattern: ^([a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?)?$
                                  type: string
                              required:
                              - effect
                              - key
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-map-keys:
                            - key
                            - effect
                            x-kubernetes-list-type: map
                        type: object
                      deletion:
                        default: {}
                        description: deletion limits the waits of a delete.
                        properties:
                          apiUnreachableTimeoutSeconds:
                            default: 120
                            description: apiUnreachableTimeoutSeconds is how long
                              the cluster's API may not answer before a drain is given
                              up.
                            format: int32
                            minimum: 0
                            type: integer
                          hookTimeoutSeconds:
                            description: hookTimeoutSeconds limits the wait for pre-drain
                              hooks, and that for pre-terminate hooks.
                            format: int32
                            minimum: 0
                            type: integer
                          nodeDeletionTimeoutSeconds:
                            default: 10
                            description: nodeDeletionTimeoutSeconds limits the tries
                              to delete the Node, once the host is gone.
                            format: int32
                            minimum: 0
                            type: integer
                          nodeDrainTimeoutSeconds:
                            description: |-
                              nodeDrainTimeoutSeconds limits the eviction of pods. By default a
                              PodDisruptionBudget is respected for as long as it takes.
                            format: int32
                            minimum: 0
                            type: integer
                          nodeVolumeDetachTimeoutSeconds:
                            default: 300
                            description: nodeVolumeDetachTimeoutSeconds limits the
                              wait for volumes to detach.
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                      failureDomain:
                        description: failureDomain is the zone to run in. By default
                          machines are spread over the cluster's.
                        maxLength: 63
                        type: string
                      healthCheck:
                        default: {}
                        description: healthCheck says when the machine counts as unhealthy.
                        properties:
                          nodeNotReadyTimeoutSeconds:
                            default: 300
                            description: nodeNotReadyTimeoutSeconds is how long a
                              Node that has joined may stay not ready.
                            format: int32
                            minimum: 0
                            type: integer
                          nodeStartupTimeoutSeconds:
                            default: 600
                            description: nodeStartupTimeoutSeconds is how long the
                              Node may take to join.
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                      nodeLabels:
                        additionalProperties:
                          description: LabelValue is the value of a label or a taint.
                          maxLength: 63
                          pattern: ^([a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?)?$
                          type: string
                        description: nodeLabels are kept on the Node.
                        maxProperties: 64
                        type: object
                      provider:
                        description: provider holds the provider's settings.
                        properties:
                          aws:
                            description: aws is an EC2 instance.
                            properties:
                              image:
                                description: image is by default Canonical's latest
                                  Ubuntu 24.04. It must be Debian or Ubuntu, with
                                  cloud-init.
                                properties:
                                  id:
                                    description: id is such as ami-0123456789abcdef0.
                                    maxLength: 40
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be an ID, such as ami-0123456789abcdef0
                                        or subnet-0123456789abcdef0
                                      rule: self.matches('^[a-z]+-[0-9a-f]+$')
                                  name:
                                    description: name may have * as a wildcard. The
                                      newest match for the instance type's architecture
                                      is used.
                                    maxLength: 128
                                    type: string
                                  owner:
                                    description: owner is an account ID, or self.
                                    pattern: ^([0-9]{12}|self)$
                                    type: string
                                type: object
                                x-kubernetes-validations:
                                - message: set id, or name and owner, but not both
                                  rule: '!has(self.id) || !(has(self.name) || has(self.owner))'
                                - message: 'set both name and owner: anyone can publish
                                    an image of any name'
                                  rule: has(self.name) == has(self.owner)
                              instanceProfile:
                                description: instanceProfile is a profile of your
                                  own, in place of the cluster's.
                                maxLength: 128
                                pattern: ^[-a-zA-Z0-9+=,.@_]+$
                                type: string
                              instanceType:
                                description: instanceType is t3.medium by default.
                                maxLength: 63
                                pattern: ^[-a-z0-9]+[.][-a-z0-9]+$
                                type: string
                              metadataHopLimit:
                                description: metadataHopLimit is 1 by default, which
                                  keeps pods with a network of their own from the
                                  instance's role. IMDSv2 is always required.
                                format: int32
                                maximum: 64
                                minimum: 1
                                type: integer
                              rootVolume:
                                description: rootVolume is by default 40 GiB of gp3.
                                properties:
                                  iops:
                                    description: iops is for gp3, io1 and io2.
                                    format: int32
                                    minimum: 100
                                    type: integer
                                  kmsKey:
                                    description: kmsKey encrypts it, in place of the
                                      account's default key.
                                    maxLength: 2048
                                    type: string
                                  sizeGiB:
                                    description: sizeGiB is 40 by default.
                                    format: int32
                                    maximum: 65536
                                    minimum: 8
                                    type: integer
                                  type:
                                    description: type is gp3 by default.
                                    enum:
                                    - gp3
                                    - gp2
                                    - io1
                                    - io2
                                    - st1
                                    - sc1
                                    type: string
                                type: object
                              securityGroups:
                                description: securityGroups are groups of your own,
                                  besides the cluster's.
                                items:
                                  description: EC2ID is the ID of an EC2 resource,
                                    such as subnet-0123456789abcdef0.
                                  maxLength: 40
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be an ID, such as ami-0123456789abcdef0
                                      or subnet-0123456789abcdef0
                                    rule: self.matches('^[a-z]+-[0-9a-f]+$')
                                maxItems: 10
                                type: array
                                x-kubernetes-list-type: set
                              spot:
                                description: spot asks for a spot instance. When AWS
                                  gives notice that it takes one back, that is drained
                                  and replaced.
                                type: boolean
                              sshKey:
                                description: sshKey names an EC2 key pair.
                                maxLength: 255
                                type: string
                              standalone:
                                description: standalone places a machine that belongs
                                  to no cluster.
                                properties:
                                  credentials:
                                    description: credentials are by default those
                                      that the AWS SDK finds where the controllers
                                      run.
                                    properties:
                                      externalID:
                                        description: externalID is given when the
                                          role is assumed.
                                        maxLength: 1224
                                        type: string
                                      profile:
                                        description: profile names a profile of the
                                          AWS configuration files where the controllers
                                          run.
                                        maxLength: 253
                                        type: string
                                      roleARN:
                                        description: roleARN is a role to assume with
                                          those credentials.
                                        maxLength: 600
                                        pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                                        type: string
                                      secretName:
                                        description: secretName names a Secret with
                                          the keys AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY
                                          and perhaps AWS_SESSION_TOKEN.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    type: object
                                    x-kubernetes-validations:
                                    - message: set secretName or profile, not both
                                      rule: '!has(self.secretName) || !has(self.profile)'
                                    - message: externalID is for assuming a role;
                                        set roleARN too
                                      rule: '!has(self.externalID) || has(self.roleARN)'
                                  region:
                                    description: region is a name such as eu-west-1.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be an AWS region, such as eu-west-1
                                      rule: self.matches('^[a-z]+(-[a-z]+)+-[0-9]+$')
                                    - message: cannot change; create a new one
                                      rule: self == oldSelf
                                  subnet:
                                    description: subnet is where it runs.
                                    maxLength: 40
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be an ID, such as ami-0123456789abcdef0
                                        or subnet-0123456789abcdef0
                                      rule: self.matches('^[a-z]+-[0-9a-f]+$')
                                required:
                                - region
                                - subnet
                                type: object
                              volumes:
                                description: volumes are attached too, unformatted.
                                  Like the root volume, they are encrypted, and go
                                  with the instance.
                                items:
                                  description: AWSDataVolume is an EBS volume besides
                                    the root volume.
                                  properties:
                                    device:
                                      description: device is a name such as /dev/sdf.
                                      pattern: ^/dev/(sd|xvd)[b-z][a-z]?$
                                      type: string
                                    iops:
                                      description: iops is for gp3, io1 and io2.
                                      format: int32
                                      minimum: 100
                                      type: integer
                                    kmsKey:
                                      description: kmsKey encrypts it, in place of
                                        the account's default key.
                                      maxLength: 2048
                                      type: string
                                    sizeGiB:
                                      description: sizeGiB is 40 by default.
                                      format: int32
                                      maximum: 65536
                                      minimum: 8
                                      type: integer
                                    type:
                                      description: type is gp3 by default.
                                      enum:
                                      - gp3
                                      - gp2
                                      - io1
                                      - io2
                                      - st1
                                      - sc1
                                      type: string
                                  required:
                                  - device
                                  type: object
                                maxItems: 16
                                type: array
                                x-kubernetes-list-map-keys:
                                - device
                                x-kubernetes-list-type: map
                            type: object
                          eks:
                            description: eks is the nodes of a managed node group.
                              It is for the pools of a Cluster only.
                            properties:
                              amiType:
                                description: amiType is such as BOTTLEROCKET_x86_64.
                                  By default it is Amazon Linux 2023, for the instance
                                  type's architecture.
                                pattern: ^[a-zA-Z0-9_]+$
                                type: string
                              diskKMSKey:
                                description: diskKMSKey encrypts the disks, in place
                                  of the account's default key. Its policy must let
                                  Auto Scaling use it.
                                maxLength: 2048
                                type: string
                              diskSizeGiB:
                                description: diskSizeGiB is 40 by default.
                                format: int32
                                maximum: 16384
                                minimum: 20
                                type: integer
                              image:
                                description: image is an AMI of your own, built on
                                  EKS's Amazon Linux 2023. Its nodes are upgraded
                                  by naming another.
                                maxLength: 40
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ID, such as ami-0123456789abcdef0
                                    or subnet-0123456789abcdef0
                                  rule: self.matches('^[a-z]+-[0-9a-f]+$')
                              instanceType:
                                description: instanceType is t3.medium by default.
                                maxLength: 63
                                pattern: ^[-a-z0-9]+[.][-a-z0-9]+$
                                type: string
                              instanceTypes:
                                description: instanceTypes are several of one architecture,
                                  in place of instanceType. Spot capacity is easier
                                  to get with more.
                                items:
                                  description: AWSInstanceType is a name such as m7g.large.
                                  maxLength: 63
                                  pattern: ^[-a-z0-9]+[.][-a-z0-9]+$
                                  type: string
                                maxItems: 20
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              metadataHopLimit:
                                description: metadataHopLimit is 2 by default. With
                                  1, pods with a network of their own cannot use the
                                  node's role. IMDSv2 is always required.
                                format: int32
                                maximum: 64
                                minimum: 1
                                type: integer
                              releaseVersion:
                                description: |-
                                  releaseVersion is a release of EKS's image, such as 1.36.2-20261104. A change rolls the nodes. By default they
                                  get the latest when they are made or upgraded. A release of Amazon Linux for another minor version is ignored.
                                maxLength: 63
                                pattern: ^[0-9]+[.][0-9]+[-.][-.a-z0-9]+$
                                type: string
                              spot:
                                description: spot asks for spot instances.
                                type: boolean
                              userData:
                                description: userData is a script, a cloud-config
                                  or a NodeConfig, or TOML for Bottlerocket. Pods
                                  can read it, so it should hold no secret.
                                maxLength: 12000
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .instanceTypes
                              message: set instanceType or instanceTypes, not both
                              rule: '!has(self.instanceType) || !has(self.instanceTypes)'
                            - fieldPath: .image
                              message: amiType and releaseVersion choose among EKS's
                                own images; remove them, or image
                              rule: '!has(self.image) || !(has(self.amiType) || has(self.releaseVersion))'
                          local:
                            description: local is an isolated host on the Linux machine
                              that runs the controllers.
                            type: object
                          openstack:
                            description: openstack is a Nova server.
                            properties:
                              bootVolume:
                                description: bootVolume boots it from a Cinder volume,
                                  which goes with it, in place of the flavor's disk.
                                properties:
                                  sizeGiB:
                                    description: sizeGiB must hold the image.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  type:
                                    description: type is by default the project's.
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                  zone:
                                    description: zone is a Cinder availability zone.
                                      By default Cinder chooses.
                                    maxLength: 63
                                    type: string
                                required:
                                - sizeGiB
                                type: object
                              flavor:
                                description: flavor gives its size.
                                maxLength: 255
                                minLength: 1
                                type: string
                              image:
                                description: image must be Debian or Ubuntu, with
                                  cloud-init.
                                maxLength: 255
                                minLength: 1
                                type: string
                              securityGroups:
                                description: securityGroups are groups of your own,
                                  besides the cluster's.
                                items:
                                  description: NameOrID is the name or the ID of something
                                    in OpenStack. A name must match exactly one.
                                  maxLength: 255
                                  minLength: 1
                                  type: string
                                maxItems: 10
                                type: array
                                x-kubernetes-list-type: set
                              sshKey:
                                description: sshKey names a key pair of the credentials'
                                  user.
                                maxLength: 255
                                type: string
                              standalone:
                                description: standalone places a machine that belongs
                                  to no cluster.
                                properties:
                                  credentials:
                                    description: credentials name the project too.
                                    properties:
                                      cloud:
                                        description: cloud names an entry of clouds.yaml.
                                          It is not needed if there is only one.
                                        maxLength: 253
                                        type: string
                                      secretName:
                                        description: secretName names a Secret with
                                          the key clouds.yaml, and with cacert for
                                          a private CA.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - secretName
                                    type: object
                                  region:
                                    description: region is by default that of the
                                      credentials.
                                    maxLength: 255
                                    type: string
                                  subnet:
                                    description: subnet is where it runs.
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                required:
                                - credentials
                                - subnet
                                type: object
                                x-kubernetes-validations:
                                - fieldPath: .region
                                  message: cannot change; create a new one
                                  rule: has(self.region) == has(oldSelf.region) &&
                                    (!has(self.region) || self.region == oldSelf.region)
                            required:
                            - flavor
                            - image
                            type: object
                          sim:
                            description: sim is a simulated instance.
                            properties:
                              instanceType:
                                description: instanceType is any text. A change replaces
                                  the machines, as on a real cloud.
                                maxLength: 63
                                type: string
                            type: object
                          ssh:
                            description: ssh is one of the cluster's hosts.
                            properties:
                              hostLabels:
                                additionalProperties:
                                  description: LabelValue is the value of a label
                                    or a taint.
                                  maxLength: 63
                                  pattern: ^([a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?)?$
                                  type: string
                                description: hostLabels limits it to the hosts that
                                  have all of these labels.
                                maxProperties: 16
                                type: object
                            type: object
                          vsphere:
                            description: vsphere is a virtual machine.
                            properties:
                              clone:
                                description: clone is Full by default. Linked starts
                                  from the template's current snapshot, and Auto does
                                  that if there is one.
                                enum:
                                - Full
                                - Linked
                                - Auto
                                maxLength: 6
                                type: string
                              cpus:
                                description: cpus is by default the template's count.
                                  A control plane needs two.
                                format: int32
                                minimum: 1
                                type: integer
                              dataDisksGiB:
                                description: dataDisksGiB are the sizes of more disks,
                                  which are thin and empty, and go with the machine.
                                items:
                                  format: int32
                                  minimum: 1
                                  type: integer
                                maxItems: 8
                                type: array
                                x-kubernetes-list-type: atomic
                              datastore:
                                description: datastore is by default the emptiest
                                  that fits the storage policy, or with none the template's.
                                maxLength: 512
                                minLength: 1
                                type: string
                              diskGiB:
                                description: diskGiB grows the first disk of a full
                                  clone.
                                format: int32
                                minimum: 1
                                type: integer
                              folder:
                                description: folder is by default the datacenter's
                                  own.
                                maxLength: 512
                                minLength: 1
                                type: string
                              libraryItem:
                                description: libraryItem is a VM template in a content
                                  library, as LIBRARY/ITEM.
                                maxLength: 512
                                minLength: 1
                                type: string
                                x-kubernetes-validations:
                                - message: must be LIBRARY/ITEM
                                  rule: self.contains('/')
                              memoryMiB:
                                description: memoryMiB is by default the template's.
                                format: int32
                                minimum: 512
                                multipleOf: 4
                                type: integer
                              networks:
                                description: networks each get an adapter, and the
                                  first has the node's address. By default the template's
                                  adapters stay, with DHCP.
                                items:
                                  description: VSphereNetwork is a network adapter.
                                  properties:
                                    name:
                                      description: name is that of a port group.
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                    static:
                                      description: static gives it an address from
                                        a range, in place of DHCP.
                                      properties:
                                        dnsServers:
                                          description: dnsServers are the machine's
                                            resolvers.
                                          items:
                                            description: IPv4 is an address.
                                            maxLength: 15
                                            pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                            type: string
                                          maxItems: 3
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        first:
                                          description: first is the lowest that is
                                            given out.
                                          maxLength: 15
                                          pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                          type: string
                                        gateway:
                                          description: gateway is the default route.
                                            The first network needs one, and no other
                                            has one.
                                          maxLength: 15
                                          pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                          type: string
                                        last:
                                          description: last is the highest.
                                          maxLength: 15
                                          pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                          type: string
                                        prefixLength:
                                          description: prefixLength is that of their
                                            subnet.
                                          format: int32
                                          maximum: 30
                                          minimum: 8
                                          type: integer
                                      required:
                                      - first
                                      - last
                                      - prefixLength
                                      type: object
                                  required:
                                  - name
                                  type: object
                                maxItems: 4
                                type: array
                                x-kubernetes-list-type: atomic
                              resourcePool:
                                description: resourcePool is by default the only one
                                  that there is. That of a compute cluster is CLUSTER/Resources.
                                maxLength: 512
                                minLength: 1
                                type: string
                              storagePolicy:
                                description: storagePolicy is the name of a VM storage
                                  policy.
                                maxLength: 255
                                type: string
                              template:
                                description: template must be Debian or Ubuntu, with
                                  cloud-init and open-vm-tools.
                                maxLength: 512
                                minLength: 1
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: set either template or libraryItem
                              rule: has(self.template) != has(self.libraryItem)
                            - message: a linked clone has its template's disk; remove
                                diskGiB, or set clone to Full
                              rule: '!has(self.diskGiB) || !has(self.clone) || self.clone
                                != ''Linked'''
                        type: object
                        x-kubernetes-validations:
                        - message: 'set exactly one provider, such as local: {} or
                            sim: {}'
                          rule: '[has(self.aws), has(self.eks), has(self.openstack),
                            has(self.vsphere), has(self.ssh), has(self.local), has(self.sim)].exists_one(set,
                            set)'
                      providerID:
                        description: providerID is the provider's name for the host,
                          as its Node has it. Slipway sets it.
                        maxLength: 512
                        type: string
                      taints:
                        description: taints are kept on the Node.
                        items:
                          description: Taint is a taint of a Node.
                          properties:
                            effect:
                              description: effect is what happens to pods that do
                                not tolerate the taint.
                              enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              description: key is a label key.
                              maxLength: 317
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-zA-Z0-9]([-a-zA-Z0-9_.]{0,61}[a-zA-Z0-9])?$
                              type: string
                            value:
                              description: value may be empty.
                              maxLength: 63
                              pattern: ^([a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?)?$
                              type: string
                          required:
                          - effect
                          - key
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - key
                        - effect
                        x-kubernetes-list-type: map
                      version:
                        description: version is the Kubernetes release. By default
                          it is the control plane's, when the machine is made.
                        maxLength: 10
                        type: string
                        x-kubernetes-validations:
                        - message: must be a v1 release of Kubernetes, v1.31.0 or
                            later, written like v1.34.3
                          rule: self.matches('^v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]{0,2})$')
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .providerID
                      message: each machine gets its own; remove this field
                      rule: '!has(self.providerID)'
                type: object
            required:
            - selector
            - template
            type: object
          status:
            default: {}
            description: status is what was last seen of it.
            properties:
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
              healing:
                description: healing tells of the last machine that was replaced for
                  ill health. Only a MachineSet has it.
                properties:
                  failedStarts:
                    description: failedStarts counts the machines that were replaced
                      without ever having come up, since all were last ready.
                    format: int32
                    type: integer
                  machine:
                    description: machine is its name.
                    type: string
                  message:
                    description: message says what was wrong with it.
                    type: string
                  since:
                    description: 'since is when its trouble began: when it turned
                      unhealthy, or was made if it never came up.'
                    format: date-time
                    type: string
                  time:
                    description: time is when that was.
                    format: date-time
                    type: string
                required:
                - machine
                - time
                type: object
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
              readyReplicas:
                description: readyReplicas counts those that are ready.
                format: int32
                type: integer
              replicas:
                description: replicas counts the machines that are not being deleted.
                format: int32
                type: integer
              selector:
                description: selector finds the machines, for the scale subresource.
                type: string
              terminatingReplicas:
                description: terminatingReplicas counts the machines that are being
                  deleted.
                format: int32
                type: integer
              upToDateReplicas:
                description: upToDateReplicas counts those that match the present
                  spec.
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
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
