---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: machines.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    kind: Machine
    listKind: MachineList
    plural: machines
    singular: machine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.slipway\.dev/cluster-name
      name: Cluster
      type: string
    - jsonPath: .status.ledger.provider
      name: Provider
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.addresses[0].address
      name: Address
      priority: 1
      type: string
    - jsonPath: .spec.failureDomain
      name: Zone
      priority: 1
      type: string
    - jsonPath: .status.waiting.message
      name: Waiting
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Machine is one host, and the Node that it becomes.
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
            default: {}
            description: spec is the machine that is wanted.
            properties:
              bootstrap:
                description: bootstrap says how the machine is set up at its first
                  boot.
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
                          description: content is the file's text. It travels in user
                            data, so it should hold no secret.
                          type: string
                        contentFrom:
                          description: contentFrom is read when a machine is made,
                            and reaches it as the cluster's keys do, where no pod
                            can read it.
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
                          description: permissions are in octal. They are "0644" by
                            default, and "0600" with contentFrom.
                          pattern: ^0?[0-7]{3}$
                          type: string
                      required:
                      - path
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .content
                        message: set either content or contentFrom
                        rule: 'has(self.contentFrom) ? !has(self.content) || size(self.content)
                          == 0 : has(self.content)'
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
                    description: kubeletExtraArgs are added to the kubelet's command
                      line.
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
                    description: postKubeadmCommands are run by bash, as root, after
                      kubeadm.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  preKubeadmCommands:
                    description: preKubeadmCommands are run by bash, as root, before
                      kubeadm.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  proxy:
                    description: proxy is used to download Kubernetes and to pull
                      images.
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
                        description: noProxy lists hosts, domains and ranges to reach
                          directly. The cluster's own are added.
                        items:
                          pattern: ^[-a-zA-Z0-9.:/*_]+$
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  registryMirrors:
                    description: registryMirrors are tried before the registries that
                      they stand for.
                    items:
                      description: RegistryMirror names the mirrors of one image registry.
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
                          description: registry is a host name, with a port if it
                            has one.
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
                      Unlike taints, they are not put back once something removes
                      them.
                    items:
                      description: Taint is a taint of a Node.
                      properties:
                        effect:
                          description: effect is what happens to pods that do not
                            tolerate the taint.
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
                    description: apiUnreachableTimeoutSeconds is how long the cluster's
                      API may not answer before a drain is given up.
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
                    description: nodeDeletionTimeoutSeconds limits the tries to delete
                      the Node, once the host is gone.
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
                    description: nodeVolumeDetachTimeoutSeconds limits the wait for
                      volumes to detach.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              failureDomain:
                description: failureDomain is the zone to run in. By default machines
                  are spread over the cluster's.
                maxLength: 63
                type: string
              healthCheck:
                default: {}
                description: healthCheck says when the machine counts as unhealthy.
                properties:
                  nodeNotReadyTimeoutSeconds:
                    default: 300
                    description: nodeNotReadyTimeoutSeconds is how long a Node that
                      has joined may stay not ready.
                    format: int32
                    minimum: 0
                    type: integer
                  nodeStartupTimeoutSeconds:
                    default: 600
                    description: nodeStartupTimeoutSeconds is how long the Node may
                      take to join.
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
                        description: image is by default Canonical's latest Ubuntu
                          24.04. It must be Debian or Ubuntu, with cloud-init.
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
                            description: name may have * as a wildcard. The newest
                              match for the instance type's architecture is used.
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
                        - message: 'set both name and owner: anyone can publish an
                            image of any name'
                          rule: has(self.name) == has(self.owner)
                      instanceProfile:
                        description: instanceProfile is a profile of your own, in
                          place of the cluster's.
                        maxLength: 128
                        pattern: ^[-a-zA-Z0-9+=,.@_]+$
                        type: string
                      instanceType:
                        description: instanceType is t3.medium by default.
                        maxLength: 63
                        pattern: ^[-a-z0-9]+[.][-a-z0-9]+$
                        type: string
                      metadataHopLimit:
                        description: metadataHopLimit is 1 by default, which keeps
                          pods with a network of their own from the instance's role.
                          IMDSv2 is always required.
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
                            description: kmsKey encrypts it, in place of the account's
                              default key.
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
                        description: securityGroups are groups of your own, besides
                          the cluster's.
                        items:
                          description: EC2ID is the ID of an EC2 resource, such as
                            subnet-0123456789abcdef0.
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
                        description: spot asks for a spot instance. When AWS gives
                          notice that it takes one back, that is drained and replaced.
                        type: boolean
                      sshKey:
                        description: sshKey names an EC2 key pair.
                        maxLength: 255
                        type: string
                      standalone:
                        description: standalone places a machine that belongs to no
                          cluster.
                        properties:
                          credentials:
                            description: credentials are by default those that the
                              AWS SDK finds where the controllers run.
                            properties:
                              externalID:
                                description: externalID is given when the role is
                                  assumed.
                                maxLength: 1224
                                type: string
                              profile:
                                description: profile names a profile of the AWS configuration
                                  files where the controllers run.
                                maxLength: 253
                                type: string
                              roleARN:
                                description: roleARN is a role to assume with those
                                  credentials.
                                maxLength: 600
                                pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                                type: string
                              secretName:
                                description: secretName names a Secret with the keys
                                  AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps
                                  AWS_SESSION_TOKEN.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: set secretName or profile, not both
                              rule: '!has(self.secretName) || !has(self.profile)'
                            - message: externalID is for assuming a role; set roleARN
                                too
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
                        description: volumes are attached too, unformatted. Like the
                          root volume, they are encrypted, and go with the instance.
                        items:
                          description: AWSDataVolume is an EBS volume besides the
                            root volume.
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
                              description: kmsKey encrypts it, in place of the account's
                                default key.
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
                    description: eks is the nodes of a managed node group. It is for
                      the pools of a Cluster only.
                    properties:
                      amiType:
                        description: amiType is such as BOTTLEROCKET_x86_64. By default
                          it is Amazon Linux 2023, for the instance type's architecture.
                        pattern: ^[a-zA-Z0-9_]+$
                        type: string
                      diskKMSKey:
                        description: diskKMSKey encrypts the disks, in place of the
                          account's default key. Its policy must let Auto Scaling
                          use it.
                        maxLength: 2048
                        type: string
                      diskSizeGiB:
                        description: diskSizeGiB is 40 by default.
                        format: int32
                        maximum: 16384
                        minimum: 20
                        type: integer
                      image:
                        description: image is an AMI of your own, built on EKS's Amazon
                          Linux 2023. Its nodes are upgraded by naming another.
                        maxLength: 40
                        type: string
                        x-kubernetes-validations:
                        - message: must be an ID, such as ami-0123456789abcdef0 or
                            subnet-0123456789abcdef0
                          rule: self.matches('^[a-z]+-[0-9a-f]+$')
                      instanceType:
                        description: instanceType is t3.medium by default.
                        maxLength: 63
                        pattern: ^[-a-z0-9]+[.][-a-z0-9]+$
                        type: string
                      instanceTypes:
                        description: instanceTypes are several of one architecture,
                          in place of instanceType. Spot capacity is easier to get
                          with more.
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
                        description: metadataHopLimit is 2 by default. With 1, pods
                          with a network of their own cannot use the node's role.
                          IMDSv2 is always required.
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
                        description: userData is a script, a cloud-config or a NodeConfig,
                          or TOML for Bottlerocket. Pods can read it, so it should
                          hold no secret.
                        maxLength: 12000
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .instanceTypes
                      message: set instanceType or instanceTypes, not both
                      rule: '!has(self.instanceType) || !has(self.instanceTypes)'
                    - fieldPath: .image
                      message: amiType and releaseVersion choose among EKS's own images;
                        remove them, or image
                      rule: '!has(self.image) || !(has(self.amiType) || has(self.releaseVersion))'
                  local:
                    description: local is an isolated host on the Linux machine that
                      runs the controllers.
                    type: object
                  openstack:
                    description: openstack is a Nova server.
                    properties:
                      bootVolume:
                        description: bootVolume boots it from a Cinder volume, which
                          goes with it, in place of the flavor's disk.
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
                            description: zone is a Cinder availability zone. By default
                              Cinder chooses.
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
                        description: image must be Debian or Ubuntu, with cloud-init.
                        maxLength: 255
                        minLength: 1
                        type: string
                      securityGroups:
                        description: securityGroups are groups of your own, besides
                          the cluster's.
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
                        description: sshKey names a key pair of the credentials' user.
                        maxLength: 255
                        type: string
                      standalone:
                        description: standalone places a machine that belongs to no
                          cluster.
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
                                description: secretName names a Secret with the key
                                  clouds.yaml, and with cacert for a private CA.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - secretName
                            type: object
                          region:
                            description: region is by default that of the credentials.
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
                          rule: has(self.region) == has(oldSelf.region) && (!has(self.region)
                            || self.region == oldSelf.region)
                    required:
                    - flavor
                    - image
                    type: object
                  sim:
                    description: sim is a simulated instance.
                    properties:
                      instanceType:
                        description: instanceType is any text. A change replaces the
                          machines, as on a real cloud.
                        maxLength: 63
                        type: string
                    type: object
                  ssh:
                    description: ssh is one of the cluster's hosts.
                    properties:
                      hostLabels:
                        additionalProperties:
                          description: LabelValue is the value of a label or a taint.
                          maxLength: 63
                          pattern: ^([a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?)?$
                          type: string
                        description: hostLabels limits it to the hosts that have all
                          of these labels.
                        maxProperties: 16
                        type: object
                    type: object
                  vsphere:
                    description: vsphere is a virtual machine.
                    properties:
                      clone:
                        description: clone is Full by default. Linked starts from
                          the template's current snapshot, and Auto does that if there
                          is one.
                        enum:
                        - Full
                        - Linked
                        - Auto
                        maxLength: 6
                        type: string
                      cpus:
                        description: cpus is by default the template's count. A control
                          plane needs two.
                        format: int32
                        minimum: 1
                        type: integer
                      dataDisksGiB:
                        description: dataDisksGiB are the sizes of more disks, which
                          are thin and empty, and go with the machine.
                        items:
                          format: int32
                          minimum: 1
                          type: integer
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: atomic
                      datastore:
                        description: datastore is by default the emptiest that fits
                          the storage policy, or with none the template's.
                        maxLength: 512
                        minLength: 1
                        type: string
                      diskGiB:
                        description: diskGiB grows the first disk of a full clone.
                        format: int32
                        minimum: 1
                        type: integer
                      folder:
                        description: folder is by default the datacenter's own.
                        maxLength: 512
                        minLength: 1
                        type: string
                      libraryItem:
                        description: libraryItem is a VM template in a content library,
                          as LIBRARY/ITEM.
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
                        description: networks each get an adapter, and the first has
                          the node's address. By default the template's adapters stay,
                          with DHCP.
                        items:
                          description: VSphereNetwork is a network adapter.
                          properties:
                            name:
                              description: name is that of a port group.
                              maxLength: 512
                              minLength: 1
                              type: string
                            static:
                              description: static gives it an address from a range,
                                in place of DHCP.
                              properties:
                                dnsServers:
                                  description: dnsServers are the machine's resolvers.
                                  items:
                                    description: IPv4 is an address.
                                    maxLength: 15
                                    pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                    type: string
                                  maxItems: 3
                                  type: array
                                  x-kubernetes-list-type: atomic
                                first:
                                  description: first is the lowest that is given out.
                                  maxLength: 15
                                  pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                  type: string
                                gateway:
                                  description: gateway is the default route. The first
                                    network needs one, and no other has one.
                                  maxLength: 15
                                  pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                  type: string
                                last:
                                  description: last is the highest.
                                  maxLength: 15
                                  pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                  type: string
                                prefixLength:
                                  description: prefixLength is that of their subnet.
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
                        description: resourcePool is by default the only one that
                          there is. That of a compute cluster is CLUSTER/Resources.
                        maxLength: 512
                        minLength: 1
                        type: string
                      storagePolicy:
                        description: storagePolicy is the name of a VM storage policy.
                        maxLength: 255
                        type: string
                      template:
                        description: template must be Debian or Ubuntu, with cloud-init
                          and open-vm-tools.
                        maxLength: 512
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set either template or libraryItem
                      rule: has(self.template) != has(self.libraryItem)
                    - message: a linked clone has its template's disk; remove diskGiB,
                        or set clone to Full
                      rule: '!has(self.diskGiB) || !has(self.clone) || self.clone
                        != ''Linked'''
                type: object
                x-kubernetes-validations:
                - message: 'set exactly one provider, such as local: {} or sim: {}'
                  rule: '[has(self.aws), has(self.eks), has(self.openstack), has(self.vsphere),
                    has(self.ssh), has(self.local), has(self.sim)].exists_one(set,
                    set)'
              providerID:
                description: providerID is the provider's name for the host, as its
                  Node has it. Slipway sets it.
                maxLength: 512
                type: string
              taints:
                description: taints are kept on the Node.
                items:
                  description: Taint is a taint of a Node.
                  properties:
                    effect:
                      description: effect is what happens to pods that do not tolerate
                        the taint.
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
                description: version is the Kubernetes release. By default it is the
                  control plane's, when the machine is made.
                maxLength: 10
                type: string
                x-kubernetes-validations:
                - message: must be a v1 release of Kubernetes, v1.31.0 or later, written
                    like v1.34.3
                  rule: self.matches('^v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]{0,2})$')
            type: object
          status:
            default: {}
            description: status is what was last seen of it.
            properties:
              addresses:
                description: addresses are the host's.
                items:
                  description: NodeAddress contains information for the node's address.
                  properties:
                    address:
                      description: The node address.
                      type: string
                    type:
                      description: Node address type, one of Hostname, ExternalIP
                        or InternalIP.
                      type: string
                  required:
                  - address
                  - type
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
              deletion:
                description: deletion is the step that a delete has reached.
                properties:
                  name:
                    description: name is the step's name.
                    type: string
                  since:
                    description: since is when it began. Its timeout counts from here.
                    format: date-time
                    type: string
                required:
                - name
                - since
                type: object
              ledger:
                description: ledger records the machine's cloud resources.
                properties:
                  access:
                    description: access says where the resources are, and with which
                      credentials they are reached.
                    properties:
                      externalID:
                        description: externalID is given when the role is assumed.
                        type: string
                      jumpHost:
                        description: jumpHost is what SSH hosts are reached through.
                        properties:
                          address:
                            description: address is a DNS name or an IPv4 address.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: must be a DNS name or an IPv4 address, with
                                no user or port
                              rule: self.matches('^[a-zA-Z0-9]([-a-zA-Z0-9.]*[a-zA-Z0-9])?$')
                          hostKey:
                            description: hostKey pins its public key, as in /etc/ssh/ssh_host_ed25519_key.pub.
                              Otherwise a machine keeps to the one that it first sees.
                            maxLength: 4096
                            type: string
                            x-kubernetes-validations:
                            - message: must be the whole public key, as in the host's
                                /etc/ssh/ssh_host_ed25519_key.pub, and not its fingerprint
                              rule: self.startsWith('ssh-') || self.startsWith('ecdsa-')
                          port:
                            description: port is 22 by default.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          user:
                            description: user is by default the cluster's.
                            maxLength: 64
                            pattern: ^[a-zA-Z0-9_][-a-zA-Z0-9_.@]*$
                            type: string
                        required:
                        - address
                        type: object
                      profile:
                        description: 'profile picks one of several sets of credentials:
                          an AWS profile, or a cloud of clouds.yaml.'
                        type: string
                      region:
                        description: region is the cloud's region.
                        type: string
                      role:
                        description: role is assumed with the credentials.
                        type: string
                      secretName:
                        description: secretName names the Secret with the credentials.
                          With none, the controllers' own are used.
                        type: string
                      server:
                        description: server is the address of a vCenter.
                        type: string
                      thumbprint:
                        description: thumbprint pins that server's certificate.
                        type: string
                      user:
                        description: user is who logs in to SSH hosts.
                        type: string
                    type: object
                  account:
                    description: account is the cloud account or project that has
                      the resources. Credentials for another are refused.
                    type: string
                  adoption:
                    description: adoption is set if another tool made the cluster
                      or the machine.
                    properties:
                      borrowed:
                        description: borrowed are the user's resources that a cluster
                          relies on.
                        items:
                          description: BorrowedResource is a resource of the user's
                            own.
                          properties:
                            id:
                              description: id is the cloud's ID for it.
                              type: string
                            key:
                              description: key is that of its ledger entry.
                              type: string
                            type:
                              description: type is the provider's name for this kind
                                of resource.
                              type: string
                          required:
                          - id
                          - key
                          - type
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      deleteOnly:
                        description: deleteOnly is true for a cluster that was adopted
                          only to be deleted. Its own ledger has its hosts.
                        type: boolean
                      endpoint:
                        description: endpoint is where a cluster's API answers.
                        properties:
                          host:
                            description: host is a DNS name or an IP address.
                            type: string
                          port:
                            description: port is a TCP port.
                            format: int32
                            type: integer
                        required:
                        - host
                        - port
                        type: object
                      from:
                        description: from says where a cluster came from.
                        type: string
                      machines:
                        description: machines is how many a cluster came with.
                        format: int32
                        type: integer
                      name:
                        description: name is what a cluster's own controllers call
                          it, or the name of a machine's Node.
                        type: string
                    required:
                    - name
                    type: object
                  closedFor:
                    description: closedFor names the holder that a cluster is being
                      moved to, once all calls for it and its machines have ended.
                    type: string
                  cluster:
                    description: cluster is the ID of the cluster that the resources
                      serve, if any.
                    type: string
                  entries:
                    description: entries has one item for each resource, dependencies
                      first.
                    items:
                      description: LedgerEntry records one resource.
                      properties:
                        adopted:
                          description: adopted is true for a resource that another
                            tool made. It is known by its ID, and never made again.
                          type: boolean
                        creationTime:
                          description: creationTime tells an adopted resource from
                            a later one with the same ID.
                          format: date-time
                          type: string
                        deadline:
                          description: deadline is the time after which no call to
                            create the resource is sent.
                          format: date-time
                          type: string
                        dependsOn:
                          description: dependsOn has the keys of the resources that
                            must outlive this one.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        id:
                          description: id is the cloud's ID for the resource.
                          type: string
                        inside:
                          description: inside is true for a resource that the cluster
                            made for itself. It has no owner tag.
                          type: boolean
                        key:
                          description: key is unique in the ledger, and is the resource's
                            second tag.
                          type: string
                        location:
                          description: location says where to look for the resource,
                            such as a region or a folder.
                          type: string
                        name:
                          description: name is for people. It never proves whose the
                            resource is.
                          type: string
                        optional:
                          description: optional is true for a resource that the cluster
                            does without, if it may not be made.
                          type: boolean
                        outputs:
                          additionalProperties:
                            type: string
                          description: outputs are what other resources need to know
                            of this one, such as its address.
                          type: object
                        problem:
                          description: problem says why the resource is not ready,
                            or not gone.
                          properties:
                            class:
                              description: class decides the retry and the advice.
                              enum:
                              - NotFound
                              - Denied
                              - CredentialsInvalid
                              - Throttled
                              - Quota
                              - InUse
                              - Invalid
                              - Unknown
                              - Pending
                              - Lost
                              type: string
                            fix:
                              description: fix says what the user can do.
                              type: string
                            message:
                              description: message says what happened.
                              type: string
                            nextTry:
                              description: nextTry is when the call is made again.
                              format: date-time
                              type: string
                            since:
                              description: since is when the trouble began.
                              format: date-time
                              type: string
                            tries:
                              description: tries counts the failed calls.
                              format: int32
                              type: integer
                            zonal:
                              description: zonal is true if the same call may succeed
                                in another failure domain.
                              type: boolean
                          required:
                          - class
                          - message
                          - since
                          type: object
                        removable:
                          description: removable is true for a resource that is deleted
                            once the spec no longer asks for it.
                          type: boolean
                        state:
                          description: state says what is known of the resource.
                          enum:
                          - Planned
                          - Intended
                          - Refused
                          - Created
                          - Borrowed
                          - Deleting
                          - Gone
                          - Abandoned
                          - Kept
                          - Unchecked
                          type: string
                        type:
                          description: type is the provider's name for this kind of
                            resource.
                          type: string
                      required:
                      - key
                      - state
                      - type
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  holder:
                    description: holder is the plane that a cluster was last known
                      to be held by, as PLANE/EPOCH. The annotation can only name
                      a later one.
                    type: string
                  incomplete:
                    description: incomplete is no longer set. Where an earlier release
                      has set it, it is read as unproven.
                    type: boolean
                  inventory:
                    description: inventory is what a cluster was last seen to have
                      asked its cloud for.
                    properties:
                      final:
                        description: final is true once the cluster's delete has had
                          its last look.
                        type: boolean
                      moreVolumes:
                        description: moreVolumes stands for those that are not listed.
                        properties:
                          count:
                            description: count is how many there are. Of more than
                              25,000 in an inventory, the rest have no digest, and
                              their volumes are kept.
                            format: int32
                            type: integer
                          delete:
                            description: delete has those whose reclaim policy is
                              Delete.
                            format: byte
                            type: string
                          retain:
                            description: retain has the others.
                            format: byte
                            type: string
                        required:
                        - count
                        type: object
                      services:
                        description: services are those of type LoadBalancer, up to
                          500.
                        items:
                          description: InventoryService is a Service of type LoadBalancer.
                          properties:
                            address:
                              description: address is its load balancer's, once it
                                has one.
                              type: string
                            keepAddress:
                              description: keepAddress is true if the Service asks
                                for its address to outlive it.
                              type: boolean
                            name:
                              description: name is NAMESPACE/NAME.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      volumes:
                        description: volumes are the PersistentVolumes that a cloud's
                          driver provides, up to 500.
                        items:
                          description: InventoryVolume is a PersistentVolume.
                          properties:
                            id:
                              description: id is the cloud's ID for the volume.
                              type: string
                            name:
                              description: name is the PersistentVolume's.
                              type: string
                            retain:
                              description: retain is true unless its reclaim policy
                                is Delete.
                              type: boolean
                          required:
                          - id
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  objectUID:
                    description: objectUID is the UID of the object that the ledger
                      was written for. In any other, it has come from elsewhere.
                    type: string
                  owner:
                    description: owner is the ID that the resources are tagged with.
                    type: string
                  provider:
                    description: provider names the provider that the resources are
                      made with.
                    type: string
                  revision:
                    description: revision identifies the inputs of the latest tries.
                      When they change, all that failed is tried again at once.
                    type: string
                  takingOver:
                    description: takingOver is true from a restore or a take-over
                      until the cluster's mark in the cloud has been raised above
                      any other plane's.
                    type: boolean
                  unproven:
                    description: unproven is true while the cloud may have more than
                      the ledger knows, as after a restore, until that has been looked
                      for.
                    type: boolean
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
              nodeRef:
                description: nodeRef names the Node, once it has joined.
                properties:
                  name:
                    description: name is the Node's name.
                    type: string
                required:
                - name
                type: object
              observedGeneration:
                default: -1
                description: |-
                  observedGeneration is the generation that this status describes. It starts
                  at -1, because kstatus takes an object that has none for ready.
                format: int64
                type: integer
              phase:
                description: phase is Pending, Provisioning, Provisioned, Running,
                  Failed or Deleting.
                type: string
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
        type: object
        x-kubernetes-validations:
        - message: metadata.name becomes a host name, so it must be at most 63 lower-case
            letters, digits and dashes
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
        - fieldPath: .spec.version
          message: a machine is upgraded by replacing it; change its pool or its cluster
          rule: '!has(oldSelf.spec.version) || (has(self.spec.version) && self.spec.version
            == oldSelf.spec.version)'
        - fieldPath: .spec.bootstrap.dataSecretName
          message: cannot change; create a new Machine
          rule: '!has(oldSelf.spec.bootstrap) || !has(oldSelf.spec.bootstrap.dataSecretName)
            || (has(self.spec.bootstrap) && has(self.spec.bootstrap.dataSecretName)
            && self.spec.bootstrap.dataSecretName == oldSelf.spec.bootstrap.dataSecretName)'
    served: true
    storage: true
    subresources:
      status: {}
