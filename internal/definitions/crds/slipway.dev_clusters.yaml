apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusters.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    kind: Cluster
    listKind: ClusterList
    plural: clusters
    singular: cluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.ledger.provider
      name: Provider
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.machines
      name: Machines
      type: integer
    - jsonPath: .status.readyMachines
      name: Ready
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.controlPlaneEndpoint.host
      name: Endpoint
      priority: 1
      type: string
    - jsonPath: .status.waiting.message
      name: Waiting
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'Cluster is a Kubernetes cluster: its cloud resources, its control
          plane and its worker pools.'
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
            description: spec is the cluster that is wanted.
            properties:
              backup:
                description: backup saves the cluster to a store, on a schedule and
                  before each upgrade and rotation.
                properties:
                  keep:
                    default: 24
                    description: keep is how many scheduled snapshots stay. As many
                      stay of those from before upgrades, and from rotations.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  schedule:
                    default: 0 * * * *
                    description: schedule has the five fields of cron, in UTC, or
                      is such as "@daily" or "@every 30m".
                    maxLength: 100
                    type: string
                    x-kubernetes-validations:
                    - message: must be a cron schedule in UTC, such as 0 * * * * or
                        @daily
                      rule: self.matches('^[-a-zA-Z0-9*/,?@ ]+$')
                  store:
                    description: store is where snapshots are kept. It is needed unless
                      a template gives it.
                    properties:
                      endpoint:
                        description: endpoint is the URL of an S3 service other than
                          Amazon's.
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: must be https://HOST or https://HOST:PORT
                          rule: self.matches('^https?://[^/@ ]+/?$')
                      region:
                        description: region is the bucket's. By default the service
                          is asked.
                        maxLength: 63
                        pattern: ^[-a-zA-Z0-9_]+$
                        type: string
                      secretName:
                        description: |-
                          secretName names a Secret with an age identity in "age.key". For S3 it also has AWS_ACCESS_KEY_ID and
                          AWS_SECRET_ACCESS_KEY, and may have "ca.crt".
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      url:
                        description: url is s3://BUCKET/PREFIX, or file:///FOLDER
                          on the machine that runs the controllers. It has to exist.
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: must be s3://BUCKET/PREFIX or file:///FOLDER
                          rule: self.matches('^(s3://[a-z0-9][-a-z0-9.]{1,62}(/[-a-zA-Z0-9._/]*)?|file:///[^[:cntrl:]]+)$')
                    required:
                    - secretName
                    - url
                    type: object
                type: object
              clusterNetwork:
                default:
                  cni: default
                  pods:
                    cidrBlocks:
                    - 10.244.0.0/16
                  serviceDomain: cluster.local
                  services:
                    cidrBlocks:
                    - 10.96.0.0/12
                description: clusterNetwork holds the address ranges inside the cluster.
                properties:
                  cni:
                    default: default
                    description: cni is "default" for the provider's pod network,
                      or "none" to bring your own.
                    enum:
                    - default
                    - none
                    type: string
                  kubeProxy:
                    description: kubeProxy is kube-proxy's mode, which is iptables
                      by default, or "none" for a pod network that does its work.
                    enum:
                    - iptables
                    - nftables
                    - ipvs
                    - none
                    maxLength: 8
                    type: string
                  networkPolicy:
                    description: networkPolicy has NetworkPolicies enforced, which
                      the default pod networks do not do. It can be turned on later.
                    type: boolean
                  pods:
                    default:
                      cidrBlocks:
                      - 10.244.0.0/16
                    description: pods is the range that pods get their addresses from.
                    properties:
                      cidrBlocks:
                        description: cidrBlocks has one IPv4 range.
                        items:
                          maxLength: 43
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IPv4 range with no host bits set,
                              such as 10.244.0.0/16
                            rule: isCIDR(self) && cidr(self).ip().family() == 4 &&
                              cidr(self) == cidr(self).masked()
                        maxItems: 1
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - cidrBlocks
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .cidrBlocks
                      message: must be from a /8 to a /20, so that each node gets
                        a part
                      rule: self.cidrBlocks.all(c, !isCIDR(c) || (cidr(c).prefixLength()
                        >= 8 && cidr(c).prefixLength() <= 20))
                  serviceDomain:
                    default: cluster.local
                    description: serviceDomain is the DNS suffix of Services.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be a DNS name, such as cluster.local
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                  services:
                    default:
                      cidrBlocks:
                      - 10.96.0.0/12
                    description: services is the range that Services get their addresses
                      from.
                    properties:
                      cidrBlocks:
                        description: cidrBlocks has one IPv4 range.
                        items:
                          maxLength: 43
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IPv4 range with no host bits set,
                              such as 10.244.0.0/16
                            rule: isCIDR(self) && cidr(self).ip().family() == 4 &&
                              cidr(self) == cidr(self).masked()
                        maxItems: 1
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - cidrBlocks
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .cidrBlocks
                      message: must be from a /12 to a /28
                      rule: self.cidrBlocks.all(c, !isCIDR(c) || (cidr(c).prefixLength()
                        >= 12 && cidr(c).prefixLength() <= 28))
                type: object
                x-kubernetes-validations:
                - fieldPath: .pods.cidrBlocks
                  message: the pods' range overlaps the Services', which is 10.96.0.0/12
                    unless you set it; choose ranges that are apart
                  rule: self.pods.cidrBlocks.all(p, self.services.cidrBlocks.all(s,
                    !isCIDR(p) || !isCIDR(s) || !(cidr(p).containsCIDR(s) || cidr(s).containsCIDR(p))))
              controlPlane:
                description: |-
                  controlPlane sets up the ControlPlane, which has the cluster's name. If
                  it is left out, that object starts with one machine and is yours to edit.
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
                              description: content is the file's text. It travels
                                in user data, so it should hold no secret.
                              type: string
                            contentFrom:
                              description: contentFrom is read when a machine is made,
                                and reaches it as the cluster's keys do, where no
                                pod can read it.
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
                              description: permissions are in octal. They are "0644"
                                by default, and "0600" with contentFrom.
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
                            description: noProxy lists hosts, domains and ranges to
                              reach directly. The cluster's own are added.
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
                          description: RegistryMirror names the mirrors of one image
                            registry.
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
                              description: registry is a host name, with a port if
                                it has one.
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
                    type: object
                  clusterConfiguration:
                    description: clusterConfiguration is passed to kubeadm. A change
                      replaces the machines.
                    properties:
                      apiServer:
                        description: apiServer sets up kube-apiserver.
                        properties:
                          certSANs:
                            description: certSANs are more names and addresses for
                              its serving certificate.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          extraArgs:
                            description: extraArgs are added to its command line.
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
                            type: array
                            x-kubernetes-list-type: atomic
                          extraVolumes:
                            description: extraVolumes mounts paths of the machine
                              in it.
                            items:
                              description: HostPathMount mounts a path of the machine
                                in a static pod.
                              properties:
                                hostPath:
                                  description: hostPath is the path on the machine.
                                  type: string
                                mountPath:
                                  description: mountPath is the path in the pod.
                                  type: string
                                name:
                                  description: name is the volume's name.
                                  type: string
                                readOnly:
                                  description: readOnly forbids writes.
                                  type: boolean
                              required:
                              - hostPath
                              - mountPath
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      controllerManager:
                        description: controllerManager sets up kube-controller-manager.
                        properties:
                          extraArgs:
                            description: extraArgs are added to its command line.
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
                            type: array
                            x-kubernetes-list-type: atomic
                          extraVolumes:
                            description: extraVolumes mounts paths of the machine
                              in it.
                            items:
                              description: HostPathMount mounts a path of the machine
                                in a static pod.
                              properties:
                                hostPath:
                                  description: hostPath is the path on the machine.
                                  type: string
                                mountPath:
                                  description: mountPath is the path in the pod.
                                  type: string
                                name:
                                  description: name is the volume's name.
                                  type: string
                                readOnly:
                                  description: readOnly forbids writes.
                                  type: boolean
                              required:
                              - hostPath
                              - mountPath
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      etcd:
                        description: etcd sets up the stacked etcd members.
                        properties:
                          extraArgs:
                            description: extraArgs are added to etcd's command line.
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
                            type: array
                            x-kubernetes-list-type: atomic
                          imageTag:
                            description: imageTag is such as 3.6.5-0. By default it
                              goes with the Kubernetes release.
                            maxLength: 128
                            pattern: ^v?[0-9]+[.][0-9]+[.][0-9]+([-_][-a-zA-Z0-9._]+)?$
                            type: string
                        type: object
                      imageRepository:
                        description: |-
                          imageRepository has the images of the control plane, etcd, kube-proxy, CoreDNS and pause, in place of registry.k8s.io.
                          kube-proxy and CoreDNS keep the one that the cluster was created with.
                        maxLength: 200
                        pattern: ^[a-z0-9][-a-z0-9.]*(:[0-9]+)?(/[a-z0-9][-a-z0-9._]*)*$
                        type: string
                      scheduler:
                        description: scheduler sets up kube-scheduler.
                        properties:
                          extraArgs:
                            description: extraArgs are added to its command line.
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
                            type: array
                            x-kubernetes-list-type: atomic
                          extraVolumes:
                            description: extraVolumes mounts paths of the machine
                              in it.
                            items:
                              description: HostPathMount mounts a path of the machine
                                in a static pod.
                              properties:
                                hostPath:
                                  description: hostPath is the path on the machine.
                                  type: string
                                mountPath:
                                  description: mountPath is the path in the pod.
                                  type: string
                                name:
                                  description: name is the volume's name.
                                  type: string
                                readOnly:
                                  description: readOnly forbids writes.
                                  type: boolean
                              required:
                              - hostPath
                              - mountPath
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  deletion:
                    default: {}
                    description: deletion limits the waits of a delete.
                    properties:
                      apiUnreachableTimeoutSeconds:
                        default: 120
                        description: apiUnreachableTimeoutSeconds is how long the
                          cluster's API may not answer before a drain is given up.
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
                        description: nodeDeletionTimeoutSeconds limits the tries to
                          delete the Node, once the host is gone.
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
                        description: nodeVolumeDetachTimeoutSeconds limits the wait
                          for volumes to detach.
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
                        description: nodeNotReadyTimeoutSeconds is how long a Node
                          that has joined may stay not ready.
                        format: int32
                        minimum: 0
                        type: integer
                      nodeStartupTimeoutSeconds:
                        default: 600
                        description: nodeStartupTimeoutSeconds is how long the Node
                          may take to join.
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
                            - message: 'set both name and owner: anyone can publish
                                an image of any name'
                              rule: has(self.name) == has(self.owner)
                          instanceProfile:
                            description: instanceProfile is a profile of your own,
                              in place of the cluster's.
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
                              pods with a network of their own from the instance's
                              role. IMDSv2 is always required.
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
                              description: EC2ID is the ID of an EC2 resource, such
                                as subnet-0123456789abcdef0.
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
                            description: standalone places a machine that belongs
                              to no cluster.
                            properties:
                              credentials:
                                description: credentials are by default those that
                                  the AWS SDK finds where the controllers run.
                                properties:
                                  externalID:
                                    description: externalID is given when the role
                                      is assumed.
                                    maxLength: 1224
                                    type: string
                                  profile:
                                    description: profile names a profile of the AWS
                                      configuration files where the controllers run.
                                    maxLength: 253
                                    type: string
                                  roleARN:
                                    description: roleARN is a role to assume with
                                      those credentials.
                                    maxLength: 600
                                    pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                                    type: string
                                  secretName:
                                    description: secretName names a Secret with the
                                      keys AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY
                                      and perhaps AWS_SESSION_TOKEN.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                type: object
                                x-kubernetes-validations:
                                - message: set secretName or profile, not both
                                  rule: '!has(self.secretName) || !has(self.profile)'
                                - message: externalID is for assuming a role; set
                                    roleARN too
                                  rule: '!has(self.externalID) || has(self.roleARN)'
                              region:
                                description: region is a name such as eu-west-1.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: must be an AWS region, such as eu-west-1
                                  rule: self.matches('^[a-z]+(-[a-z]+)+-[0-9]+$')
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
                            description: volumes are attached too, unformatted. Like
                              the root volume, they are encrypted, and go with the
                              instance.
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
                        description: eks is the nodes of a managed node group. It
                          is for the pools of a Cluster only.
                        properties:
                          amiType:
                            description: amiType is such as BOTTLEROCKET_x86_64. By
                              default it is Amazon Linux 2023, for the instance type's
                              architecture.
                            pattern: ^[a-zA-Z0-9_]+$
                            type: string
                          diskKMSKey:
                            description: diskKMSKey encrypts the disks, in place of
                              the account's default key. Its policy must let Auto
                              Scaling use it.
                            maxLength: 2048
                            type: string
                          diskSizeGiB:
                            description: diskSizeGiB is 40 by default.
                            format: int32
                            maximum: 16384
                            minimum: 20
                            type: integer
                          image:
                            description: image is an AMI of your own, built on EKS's
                              Amazon Linux 2023. Its nodes are upgraded by naming
                              another.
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
                              in place of instanceType. Spot capacity is easier to
                              get with more.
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
                            description: metadataHopLimit is 2 by default. With 1,
                              pods with a network of their own cannot use the node's
                              role. IMDSv2 is always required.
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
                            description: userData is a script, a cloud-config or a
                              NodeConfig, or TOML for Bottlerocket. Pods can read
                              it, so it should hold no secret.
                            maxLength: 12000
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .instanceTypes
                          message: set instanceType or instanceTypes, not both
                          rule: '!has(self.instanceType) || !has(self.instanceTypes)'
                        - fieldPath: .image
                          message: amiType and releaseVersion choose among EKS's own
                            images; remove them, or image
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
                                description: zone is a Cinder availability zone. By
                                  default Cinder chooses.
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
                                    description: secretName names a Secret with the
                                      key clouds.yaml, and with cacert for a private
                                      CA.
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
                              description: LabelValue is the value of a label or a
                                taint.
                              maxLength: 63
                              pattern: ^([a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?)?$
                              type: string
                            description: hostLabels limits it to the hosts that have
                              all of these labels.
                            maxProperties: 16
                            type: object
                        type: object
                      vsphere:
                        description: vsphere is a virtual machine.
                        properties:
                          clone:
                            description: clone is Full by default. Linked starts from
                              the template's current snapshot, and Auto does that
                              if there is one.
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
                            description: datastore is by default the emptiest that
                              fits the storage policy, or with none the template's.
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
                            description: networks each get an adapter, and the first
                              has the node's address. By default the template's adapters
                              stay, with DHCP.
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
                                      description: first is the lowest that is given
                                        out.
                                      maxLength: 15
                                      pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$
                                      type: string
                                    gateway:
                                      description: gateway is the default route. The
                                        first network needs one, and no other has
                                        one.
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
                            description: storagePolicy is the name of a VM storage
                              policy.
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
                        - message: a linked clone has its template's disk; remove
                            diskGiB, or set clone to Full
                          rule: '!has(self.diskGiB) || !has(self.clone) || self.clone
                            != ''Linked'''
                    type: object
                    x-kubernetes-validations:
                    - message: 'set exactly one provider, such as local: {} or sim:
                        {}'
                      rule: '[has(self.aws), has(self.eks), has(self.openstack), has(self.vsphere),
                        has(self.ssh), has(self.local), has(self.sim)].exists_one(set,
                        set)'
                  replicas:
                    default: 1
                    description: replicas is the number of machines, each with an
                      etcd member.
                    format: int32
                    type: integer
                    x-kubernetes-validations:
                    - message: 'must be 1, 3 or 5: etcd needs a majority, so an even
                        count adds no safety'
                      rule: self in [1, 3, 5]
                  taints:
                    description: taints are kept on the Node.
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
                x-kubernetes-validations:
                - fieldPath: .bootstrap.dataSecretName
                  message: a control plane is always set up by kubeadm; remove this
                    field
                  rule: '!has(self.bootstrap) || !has(self.bootstrap.dataSecretName)'
              paused:
                description: paused stops all work on the cluster and its machines,
                  deletes included.
                type: boolean
              provider:
                description: provider chooses where the cluster runs. It is needed
                  unless a template gives it.
                properties:
                  aws:
                    description: aws runs each machine as an EC2 instance.
                    properties:
                      bastion:
                        description: bastion adds an instance in a public subnet,
                          from which the machines take SSH.
                        properties:
                          allowedCIDRs:
                            description: allowedCIDRs limits who reaches it. By default
                              anyone does.
                            items:
                              description: CIDR is an IPv4 range.
                              maxLength: 18
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv4 range with no host bits set,
                                  such as 203.0.113.0/24
                                rule: isCIDR(self) && cidr(self).ip().family() ==
                                  4 && cidr(self) == cidr(self).masked()
                            maxItems: 40
                            type: array
                            x-kubernetes-list-type: set
                          instanceType:
                            description: instanceType is t3.micro by default.
                            maxLength: 63
                            pattern: ^[-a-z0-9]+[.][-a-z0-9]+$
                            type: string
                          sshKey:
                            description: sshKey names an EC2 key pair.
                            maxLength: 255
                            minLength: 1
                            type: string
                        required:
                        - sshKey
                        type: object
                      credentials:
                        description: credentials are by default those that the AWS
                          SDK finds where the controllers run.
                        properties:
                          externalID:
                            description: externalID is given when the role is assumed.
                            maxLength: 1224
                            type: string
                          profile:
                            description: profile names a profile of the AWS configuration
                              files where the controllers run.
                            maxLength: 253
                            type: string
                          roleARN:
                            description: roleARN is a role to assume with those credentials.
                            maxLength: 600
                            pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                            type: string
                          secretName:
                            description: secretName names a Secret with the keys AWS_ACCESS_KEY_ID,
                              AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN.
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
                      iam:
                        description: iam adds to the roles that Slipway makes, and
                          limits them.
                        properties:
                          nodePolicyARNs:
                            description: nodePolicyARNs are attached to the roles
                              of all nodes. One that is taken off the list is detached.
                            items:
                              description: IAMARN names a role, user or policy.
                              maxLength: 600
                              pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                              type: string
                            maxItems: 10
                            type: array
                            x-kubernetes-list-type: set
                          permissionsBoundary:
                            description: permissionsBoundary is a policy that every
                              role gets as its boundary.
                            maxLength: 600
                            pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                            type: string
                          pullFromECR:
                            description: pullFromECR lets the nodes of the provider
                              aws pull images from ECR with no Secret. On EKS they
                              always can.
                            type: boolean
                          sessionManager:
                            description: sessionManager lets the nodes' agent register
                              with Systems Manager, for a shell with no SSH key and
                              no bastion.
                            type: boolean
                        type: object
                      instanceProfiles:
                        default: {}
                        description: instanceProfiles names profiles of your own to
                          use in place of Slipway's.
                        properties:
                          controlPlane:
                            description: controlPlane is for the control-plane machines.
                            maxLength: 128
                            pattern: ^[-a-zA-Z0-9+=,.@_]+$
                            type: string
                          workers:
                            description: workers is for all other machines.
                            maxLength: 128
                            pattern: ^[-a-zA-Z0-9+=,.@_]+$
                            type: string
                        type: object
                      loadBalancer:
                        default:
                          scheme: Public
                        description: loadBalancer is the network load balancer in
                          front of the API servers.
                        properties:
                          allowedCIDRs:
                            description: allowedCIDRs limits who reaches the API,
                              besides the cluster itself. It has to include the controllers.
                            items:
                              description: CIDR is an IPv4 range.
                              maxLength: 18
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv4 range with no host bits set,
                                  such as 203.0.113.0/24
                                rule: isCIDR(self) && cidr(self).ip().family() ==
                                  4 && cidr(self) == cidr(self).masked()
                            maxItems: 40
                            type: array
                            x-kubernetes-list-type: set
                          scheme:
                            default: Public
                            description: scheme is Public, or Internal if the controllers
                              and all users can reach the VPC.
                            enum:
                            - Public
                            - Internal
                            type: string
                        type: object
                      network:
                        default:
                          cidr: 10.0.0.0/16
                          natGateways: Single
                        description: network is the VPC to make, or one of your own.
                        properties:
                          cidr:
                            default: 10.0.0.0/16
                            description: cidr is the range of the VPC that Slipway
                              makes.
                            maxLength: 18
                            type: string
                            x-kubernetes-validations:
                            - message: must be from a /16 to a /22
                              rule: '!isCIDR(self) || (cidr(self).prefixLength() >=
                                16 && cidr(self).prefixLength() <= 22)'
                            - message: must be an IPv4 range with no host bits set,
                                such as 203.0.113.0/24
                              rule: isCIDR(self) && cidr(self).ip().family() == 4
                                && cidr(self) == cidr(self).masked()
                          natAddresses:
                            description: natAddresses are allocation IDs of your own
                              elastic IPs, for the NAT gateways in order. They are
                              never released.
                            items:
                              description: EC2ID is the ID of an EC2 resource, such
                                as subnet-0123456789abcdef0.
                              maxLength: 40
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ID, such as ami-0123456789abcdef0
                                  or subnet-0123456789abcdef0
                                rule: self.matches('^[a-z]+-[0-9a-f]+$')
                            maxItems: 6
                            type: array
                            x-kubernetes-list-type: set
                          natGateways:
                            default: Single
                            description: natGateways is Single, which costs less,
                              or PerZone, which outlives the loss of a zone.
                            enum:
                            - Single
                            - PerZone
                            type: string
                          privateSubnets:
                            description: privateSubnets are where machines run, one
                              for each zone. They need a way to the internet.
                            items:
                              description: EC2ID is the ID of an EC2 resource, such
                                as subnet-0123456789abcdef0.
                              maxLength: 40
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ID, such as ami-0123456789abcdef0
                                  or subnet-0123456789abcdef0
                                rule: self.matches('^[a-z]+-[0-9a-f]+$')
                            maxItems: 6
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                          publicSubnets:
                            description: publicSubnets are for a public load balancer
                              and a bastion, one for each zone.
                            items:
                              description: EC2ID is the ID of an EC2 resource, such
                                as subnet-0123456789abcdef0.
                              maxLength: 40
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ID, such as ami-0123456789abcdef0
                                  or subnet-0123456789abcdef0
                                rule: self.matches('^[a-z]+-[0-9a-f]+$')
                            maxItems: 6
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                          vpc:
                            description: vpc is a VPC of your own. It and its subnets
                              are neither changed nor deleted.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be an ID, such as ami-0123456789abcdef0
                                or subnet-0123456789abcdef0
                              rule: self.matches('^[a-z]+-[0-9a-f]+$')
                          zones:
                            description: zones are by default the region's first three.
                            items:
                              maxLength: 32
                              pattern: ^[-a-z0-9]+$
                              type: string
                            maxItems: 6
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                        type: object
                        x-kubernetes-validations:
                        - message: to use your own network, set both vpc and privateSubnets
                          rule: has(self.vpc) == has(self.privateSubnets) && (has(self.vpc)
                            || !has(self.publicSubnets))
                        - message: zones and natAddresses are for a VPC that Slipway
                            makes; remove them, or vpc
                          rule: '!has(self.vpc) || !(has(self.zones) || has(self.natAddresses))'
                      region:
                        description: region is a name such as eu-west-1.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be an AWS region, such as eu-west-1
                          rule: self.matches('^[a-z]+(-[a-z]+)+-[0-9]+$')
                      securityGroups:
                        default: {}
                        description: securityGroups names groups of your own to use
                          in place of Slipway's. Their rules are yours to write.
                        properties:
                          controlPlane:
                            description: controlPlane is on the control-plane machines
                              too.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be an ID, such as ami-0123456789abcdef0
                                or subnet-0123456789abcdef0
                              rule: self.matches('^[a-z]+-[0-9a-f]+$')
                          loadBalancer:
                            description: loadBalancer is on the API's load balancer.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be an ID, such as ami-0123456789abcdef0
                                or subnet-0123456789abcdef0
                              rule: self.matches('^[a-z]+-[0-9a-f]+$')
                          nodes:
                            description: nodes is on every machine.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be an ID, such as ami-0123456789abcdef0
                                or subnet-0123456789abcdef0
                              rule: self.matches('^[a-z]+-[0-9a-f]+$')
                        type: object
                      tags:
                        additionalProperties:
                          description: AWSTagValue is a value that every AWS service
                            takes in a tag.
                          maxLength: 256
                          pattern: ^[-a-zA-Z0-9 _.:/=+@]*$
                          type: string
                        description: tags are put on each resource when it is made.
                        maxProperties: 30
                        type: object
                        x-kubernetes-validations:
                        - message: a key is 1 to 128 letters, digits, spaces and _.:/=+-@,
                            and may not be Name or KubernetesCluster, or start with
                            aws:, slipway.dev/ or kubernetes.io/cluster/
                          rule: self.all(k, k.matches('^[-a-zA-Z0-9 _.:/=+@]{1,128}$')
                            && !k.matches('^(?i)(aws:|slipway[.]dev/|kubernetes[.]io/cluster/|Name$|KubernetesCluster$)'))
                    required:
                    - region
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .network.publicSubnets
                      message: a public load balancer or a bastion needs public subnets;
                        list yours, or set loadBalancer.scheme to Internal
                      rule: '!has(self.network.vpc) || has(self.network.publicSubnets)
                        || (self.loadBalancer.scheme == ''Internal'' && !has(self.bastion))'
                  eks:
                    description: eks leaves the control plane to Amazon EKS, and makes
                      each pool a managed node group.
                    properties:
                      accessEntries:
                        description: accessEntries let IAM principals into the cluster.
                          The one that creates it is its admin already.
                        items:
                          description: EKSAccessEntry lets an IAM principal into a
                            cluster.
                          properties:
                            groups:
                              description: groups are Kubernetes groups to put it
                                in.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: set
                            namespaces:
                              description: namespaces limits those policies. By default
                                they hold in the whole cluster.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: set
                            policies:
                              description: policies are names of EKS access policies,
                                such as AmazonEKSViewPolicy.
                              items:
                                pattern: ^[a-zA-Z0-9]+$
                                type: string
                              type: array
                              x-kubernetes-list-type: set
                            principalARN:
                              description: principalARN is a role or a user.
                              maxLength: 600
                              pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                              type: string
                          required:
                          - principalARN
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - principalARN
                        x-kubernetes-list-type: map
                      addons:
                        description: addons are installed besides vpc-cni, kube-proxy
                          and coredns, or set those up.
                        items:
                          description: EKSAddon is an add-on that EKS installs.
                          properties:
                            configuration:
                              description: configuration is JSON or YAML, in the add-on's
                                own schema.
                              type: string
                            name:
                              description: name is such as aws-ebs-csi-driver.
                              maxLength: 100
                              pattern: ^[a-zA-Z0-9][-a-zA-Z0-9_]*$
                              type: string
                            policyARNs:
                              description: policyARNs are attached to that role.
                              items:
                                description: IAMARN names a role, user or policy.
                                maxLength: 600
                                pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                                type: string
                              maxItems: 10
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: set
                            serviceAccount:
                              description: serviceAccount is the add-on's, as NAMESPACE/NAME.
                                It gets a role with policyARNs.
                              pattern: ^[-a-z0-9]+/[-a-z0-9.]+$
                              type: string
                            version:
                              description: version holds it at a release. By default
                                it follows EKS's default for the cluster's version.
                              maxLength: 63
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: to give the add-on a role, set both serviceAccount
                              and policyARNs
                            rule: has(self.serviceAccount) == has(self.policyARNs)
                        maxItems: 32
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      credentials:
                        description: credentials are by default those that the AWS
                          SDK finds where the controllers run.
                        properties:
                          externalID:
                            description: externalID is given when the role is assumed.
                            maxLength: 1224
                            type: string
                          profile:
                            description: profile names a profile of the AWS configuration
                              files where the controllers run.
                            maxLength: 253
                            type: string
                          roleARN:
                            description: roleARN is a role to assume with those credentials.
                            maxLength: 600
                            pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                            type: string
                          secretName:
                            description: secretName names a Secret with the keys AWS_ACCESS_KEY_ID,
                              AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN.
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
                      defaultStorageClass:
                        description: |-
                          defaultStorageClass installs the EBS driver with a role and a default class, unless addons gives that driver a role.
                          If it is left out, a new cluster gets them, and one that runs without them stays so.
                        type: boolean
                      endpoint:
                        description: endpoint says who reaches the API. The nodes
                          always do, from inside the VPC.
                        properties:
                          allowedCIDRs:
                            description: allowedCIDRs limits who reaches the public
                              endpoint.
                            items:
                              description: CIDR is an IPv4 range.
                              maxLength: 18
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv4 range with no host bits set,
                                  such as 203.0.113.0/24
                                rule: isCIDR(self) && cidr(self).ip().family() ==
                                  4 && cidr(self) == cidr(self).masked()
                            maxItems: 40
                            type: array
                            x-kubernetes-list-type: set
                          private:
                            description: private turns the public endpoint off.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: allowedCIDRs limits the public endpoint; remove
                            it, or private
                          rule: '!has(self.private) || !self.private || !has(self.allowedCIDRs)'
                      iam:
                        description: iam adds to the roles that Slipway makes, and
                          limits them.
                        properties:
                          nodePolicyARNs:
                            description: nodePolicyARNs are attached to the roles
                              of all nodes. One that is taken off the list is detached.
                            items:
                              description: IAMARN names a role, user or policy.
                              maxLength: 600
                              pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                              type: string
                            maxItems: 10
                            type: array
                            x-kubernetes-list-type: set
                          permissionsBoundary:
                            description: permissionsBoundary is a policy that every
                              role gets as its boundary.
                            maxLength: 600
                            pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                            type: string
                          pullFromECR:
                            description: pullFromECR lets the nodes of the provider
                              aws pull images from ECR with no Secret. On EKS they
                              always can.
                            type: boolean
                          sessionManager:
                            description: sessionManager lets the nodes' agent register
                              with Systems Manager, for a shell with no SSH key and
                              no bastion.
                            type: boolean
                        type: object
                      kmsKey:
                        description: kmsKey is the ARN of a key of your own, for the
                          cluster's data. It can be added later, and never changed
                          or removed.
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: must be the ARN of a key, such as arn:aws:kms:eu-west-1:111122223333:key/KEY-ID
                          rule: self.matches('^arn:aws[-a-z]*:kms:[-a-z0-9]+:[0-9]{12}:key/[-a-z0-9]+$')
                      logs:
                        description: logs sends the control plane's logs to CloudWatch.
                          If it is left out, the cluster's own setting stands.
                        properties:
                          keep:
                            description: keep leaves the log group to CloudWatch,
                              which makes it with no limit on retention. It then outlives
                              the cluster.
                            type: boolean
                          retentionDays:
                            description: retentionDays is 90 by default.
                            enum:
                            - 1
                            - 3
                            - 5
                            - 7
                            - 14
                            - 30
                            - 60
                            - 90
                            - 120
                            - 150
                            - 180
                            - 365
                            - 400
                            - 545
                            - 731
                            - 1096
                            - 1827
                            - 2192
                            - 2557
                            - 2922
                            - 3288
                            - 3653
                            format: int32
                            type: integer
                          types:
                            description: types are those to send. With none, logging
                              is turned off.
                            items:
                              enum:
                              - api
                              - audit
                              - authenticator
                              - controllerManager
                              - scheduler
                              type: string
                            type: array
                            x-kubernetes-list-type: set
                        type: object
                      network:
                        default:
                          cidr: 10.0.0.0/16
                          natGateways: Single
                        description: network is the VPC to make, or one of your own.
                        properties:
                          cidr:
                            default: 10.0.0.0/16
                            description: cidr is the range of the VPC that Slipway
                              makes.
                            maxLength: 18
                            type: string
                            x-kubernetes-validations:
                            - message: must be from a /16 to a /22
                              rule: '!isCIDR(self) || (cidr(self).prefixLength() >=
                                16 && cidr(self).prefixLength() <= 22)'
                            - message: must be an IPv4 range with no host bits set,
                                such as 203.0.113.0/24
                              rule: isCIDR(self) && cidr(self).ip().family() == 4
                                && cidr(self) == cidr(self).masked()
                          natAddresses:
                            description: natAddresses are allocation IDs of your own
                              elastic IPs, for the NAT gateways in order. They are
                              never released.
                            items:
                              description: EC2ID is the ID of an EC2 resource, such
                                as subnet-0123456789abcdef0.
                              maxLength: 40
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ID, such as ami-0123456789abcdef0
                                  or subnet-0123456789abcdef0
                                rule: self.matches('^[a-z]+-[0-9a-f]+$')
                            maxItems: 6
                            type: array
                            x-kubernetes-list-type: set
                          natGateways:
                            default: Single
                            description: natGateways is Single, which costs less,
                              or PerZone, which outlives the loss of a zone.
                            enum:
                            - Single
                            - PerZone
                            type: string
                          privateSubnets:
                            description: privateSubnets are where machines run, one
                              for each zone. They need a way to the internet.
                            items:
                              description: EC2ID is the ID of an EC2 resource, such
                                as subnet-0123456789abcdef0.
                              maxLength: 40
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ID, such as ami-0123456789abcdef0
                                  or subnet-0123456789abcdef0
                                rule: self.matches('^[a-z]+-[0-9a-f]+$')
                            maxItems: 6
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                          publicSubnets:
                            description: publicSubnets are for a public load balancer
                              and a bastion, one for each zone.
                            items:
                              description: EC2ID is the ID of an EC2 resource, such
                                as subnet-0123456789abcdef0.
                              maxLength: 40
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ID, such as ami-0123456789abcdef0
                                  or subnet-0123456789abcdef0
                                rule: self.matches('^[a-z]+-[0-9a-f]+$')
                            maxItems: 6
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                          vpc:
                            description: vpc is a VPC of your own. It and its subnets
                              are neither changed nor deleted.
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be an ID, such as ami-0123456789abcdef0
                                or subnet-0123456789abcdef0
                              rule: self.matches('^[a-z]+-[0-9a-f]+$')
                          zones:
                            description: zones are by default the region's first three.
                            items:
                              maxLength: 32
                              pattern: ^[-a-z0-9]+$
                              type: string
                            maxItems: 6
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                        type: object
                        x-kubernetes-validations:
                        - message: to use your own network, set both vpc and privateSubnets
                          rule: has(self.vpc) == has(self.privateSubnets) && (has(self.vpc)
                            || !has(self.publicSubnets))
                        - message: zones and natAddresses are for a VPC that Slipway
                            makes; remove them, or vpc
                          rule: '!has(self.vpc) || !(has(self.zones) || has(self.natAddresses))'
                      oidcProvider:
                        description: oidcProvider lets service accounts assume IAM
                          roles. It is true by default.
                        type: boolean
                      region:
                        description: region is a name such as eu-west-1.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be an AWS region, such as eu-west-1
                          rule: self.matches('^[a-z]+(-[a-z]+)+-[0-9]+$')
                      roles:
                        default: {}
                        description: roles names IAM roles of your own to use in place
                          of Slipway's.
                        properties:
                          cluster:
                            description: cluster is the control plane's role.
                            maxLength: 128
                            pattern: ^[-a-zA-Z0-9+=,.@_]+$
                            type: string
                          nodes:
                            description: nodes is the role of every node group.
                            maxLength: 128
                            pattern: ^[-a-zA-Z0-9+=,.@_]+$
                            type: string
                        type: object
                      serviceAccounts:
                        description: serviceAccounts each get an IAM role of their
                          own.
                        items:
                          description: EKSServiceAccount gives the pods of a service
                            account an IAM role.
                          properties:
                            name:
                              description: name is NAMESPACE/NAME.
                              maxLength: 317
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            policyARNs:
                              description: policyARNs are attached to its role.
                              items:
                                description: IAMARN names a role, user or policy.
                                maxLength: 600
                                pattern: ^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$
                                type: string
                              maxItems: 10
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: set
                            via:
                              description: via is PodIdentity by default, which needs
                                nothing in the cluster. With IRSA, Slipway makes the
                                service account and annotates it.
                              enum:
                              - PodIdentity
                              - IRSA
                              type: string
                          required:
                          - name
                          - policyARNs
                          type: object
                        maxItems: 32
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      tags:
                        additionalProperties:
                          description: AWSTagValue is a value that every AWS service
                            takes in a tag.
                          maxLength: 256
                          pattern: ^[-a-zA-Z0-9 _.:/=+@]*$
                          type: string
                        description: tags are put on each resource when it is made.
                        maxProperties: 30
                        type: object
                        x-kubernetes-validations:
                        - message: a key is 1 to 128 letters, digits, spaces and _.:/=+-@,
                            and may not be Name or KubernetesCluster, or start with
                            aws:, slipway.dev/ or kubernetes.io/cluster/
                          rule: self.all(k, k.matches('^[-a-zA-Z0-9 _.:/=+@]{1,128}$')
                            && !k.matches('^(?i)(aws:|slipway[.]dev/|kubernetes[.]io/cluster/|Name$|KubernetesCluster$)'))
                    required:
                    - region
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .network
                      message: EKS needs at least two zones
                      rule: (!has(self.network.zones) || size(self.network.zones)
                        > 1) && (!has(self.network.privateSubnets) || size(self.network.privateSubnets)
                        > 1)
                  local:
                    description: local runs each machine as an isolated host on the
                      Linux machine that runs the controllers.
                    properties:
                      isolated:
                        default: false
                        description: isolated gives the machines no route to anything
                          but each other and this machine.
                        type: boolean
                    type: object
                  openstack:
                    description: openstack runs each machine as a Nova server.
                    properties:
                      bastion:
                        description: bastion adds a server with a floating IP, from
                          which the machines take SSH.
                        properties:
                          allowedCIDRs:
                            description: allowedCIDRs limits who reaches it. By default
                              anyone does.
                            items:
                              description: CIDR is an IPv4 range.
                              maxLength: 18
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv4 range with no host bits set,
                                  such as 203.0.113.0/24
                                rule: isCIDR(self) && cidr(self).ip().family() ==
                                  4 && cidr(self) == cidr(self).masked()
                            maxItems: 40
                            type: array
                            x-kubernetes-list-type: set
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
                          sshKey:
                            description: sshKey names a key pair of the credentials'
                              user.
                            maxLength: 255
                            type: string
                        required:
                        - flavor
                        - image
                        type: object
                      credentials:
                        description: credentials name the project too.
                        properties:
                          cloud:
                            description: cloud names an entry of clouds.yaml. It is
                              not needed if there is only one.
                            maxLength: 253
                            type: string
                          secretName:
                            description: secretName names a Secret with the key clouds.yaml,
                              and with cacert for a private CA.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - secretName
                        type: object
                      endpoint:
                        default:
                          loadBalancer: Auto
                        description: endpoint says how the API is reached.
                        properties:
                          allowedCIDRs:
                            description: |-
                              allowedCIDRs limits who reaches the API, besides the cluster itself. It has to include the
                              controllers, and with a subnet of your own the external address of its router.
                            items:
                              description: CIDR is an IPv4 range.
                              maxLength: 18
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv4 range with no host bits set,
                                  such as 203.0.113.0/24
                                rule: isCIDR(self) && cidr(self).ip().family() ==
                                  4 && cidr(self) == cidr(self).masked()
                            maxItems: 40
                            type: array
                            x-kubernetes-list-type: set
                          floatingIP:
                            description: floatingIP is an address of your own. At
                              a delete it is detached, and kept.
                            maxLength: 15
                            type: string
                            x-kubernetes-validations:
                            - message: must be an IPv4 address
                              rule: isIP(self)
                          internal:
                            description: internal gives the load balancer no floating
                              IP. The controllers and all users must reach the subnet.
                            type: boolean
                          loadBalancer:
                            default: Auto
                            description: loadBalancer is Octavia, or None for a floating
                              IP on one control-plane machine. Auto is Octavia if
                              the cloud has it.
                            enum:
                            - Auto
                            - Octavia
                            - None
                            maxLength: 7
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: an internal endpoint is the load balancer's own
                            address; remove floatingIP, and do not set loadBalancer
                            to None
                          rule: '!has(self.internal) || !self.internal || (!has(self.floatingIP)
                            && self.loadBalancer != ''None'')'
                      externalNetwork:
                        description: externalNetwork gives the router its way out,
                          and has the floating IPs. By default it is the only one
                          that there is.
                        maxLength: 255
                        minLength: 1
                        type: string
                      network:
                        default:
                          cidr: 10.6.0.0/20
                        description: network is the network to make, or one of your
                          own.
                        properties:
                          cidr:
                            default: 10.6.0.0/20
                            description: cidr is the range of the subnet that Slipway
                              makes.
                            maxLength: 18
                            type: string
                            x-kubernetes-validations:
                            - message: must be a /28 or larger
                              rule: '!isCIDR(self) || cidr(self).prefixLength() <=
                                28'
                            - message: must be an IPv4 range with no host bits set,
                                such as 203.0.113.0/24
                              rule: isCIDR(self) && cidr(self).ip().family() == 4
                                && cidr(self) == cidr(self).masked()
                          dnsServers:
                            description: dnsServers are by default the cloud's own,
                              and not every cloud has any. Machines learn of a change
                              when they renew their lease.
                            items:
                              maxLength: 15
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv4 address
                                rule: isIP(self)
                            maxItems: 5
                            type: array
                            x-kubernetes-list-type: atomic
                          router:
                            description: router is a router of your own, which the
                              new subnet is added to. It is never deleted.
                            maxLength: 255
                            minLength: 1
                            type: string
                          subnet:
                            description: subnet is a subnet of your own, with a way
                              out. It and its network are neither changed nor deleted.
                            maxLength: 255
                            minLength: 1
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: router and dnsServers are for a subnet that Slipway
                            makes; remove them, or subnet
                          rule: '!has(self.subnet) || !(has(self.router) || has(self.dnsServers))'
                      region:
                        description: region is by default that of the credentials.
                        maxLength: 255
                        type: string
                      zones:
                        description: zones are availability zones to spread the machines
                          over. Cinder has to have them too. By default Nova chooses.
                        items:
                          maxLength: 63
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: set
                    required:
                    - credentials
                    type: object
                  sim:
                    description: 'sim runs nothing: the cloud and the nodes are simulated.'
                    properties:
                      cloudDrivers:
                        description: cloudDrivers makes the cluster one that may have
                          balancers and volumes of its own, as on a real cloud. Its
                          delete then looks for them.
                        type: boolean
                      credentials:
                        description: credentials are checked as a real cloud's are.
                          With none, every call is let in.
                        properties:
                          secretName:
                            description: secretName names a Secret whose key account
                              has the name of a simulated account.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - secretName
                        type: object
                      network:
                        description: network is the ID of a simulated network to use.
                          It is borrowed, and never deleted.
                        maxLength: 63
                        type: string
                    type: object
                  ssh:
                    description: ssh runs each machine on one of a pool of Linux hosts
                      that already exist.
                    properties:
                      endpoint:
                        description: endpoint is where the cluster's API answers.
                        properties:
                          host:
                            description: host is a load balancer of your own, which
                              passes connections to port 6443 of whichever hosts answer
                              there.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: must be a DNS name or an IPv4 address, with
                                no user or port
                              rule: self.matches('^[a-zA-Z0-9]([-a-zA-Z0-9.]*[a-zA-Z0-9])?$')
                          port:
                            description: port is that load balancer's, and 6443 by
                              default.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          virtualIP:
                            description: virtualIP is a free address of the control-plane
                              hosts' subnet. One healthy host at a time has it.
                            maxLength: 15
                            type: string
                            x-kubernetes-validations:
                            - message: must be an IPv4 address
                              rule: isIP(self) && ip(self).family() == 4
                        type: object
                        x-kubernetes-validations:
                        - message: set either virtualIP, a free address of the hosts'
                            subnet, or host, a load balancer of your own
                          rule: has(self.virtualIP) != has(self.host)
                        - message: port is for a load balancer of your own; remove
                            it
                          rule: '!has(self.port) || has(self.host)'
                      hosts:
                        description: hosts is the pool. Each Machine claims one that
                          is free, so several clusters may list the same. A rollout
                          needs one to spare.
                        items:
                          description: SSHHost is one host of a pool.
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
                                Otherwise a machine keeps to the one that it first
                                sees.
                              maxLength: 4096
                              type: string
                              x-kubernetes-validations:
                              - message: must be the whole public key, as in the host's
                                  /etc/ssh/ssh_host_ed25519_key.pub, and not its fingerprint
                                rule: self.startsWith('ssh-') || self.startsWith('ecdsa-')
                            labels:
                              additionalProperties:
                                description: LabelValue is the value of a label or
                                  a taint.
                                maxLength: 63
                                pattern: ^([a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?)?$
                                type: string
                              description: labels let a control plane or a worker
                                pool choose among the hosts.
                              maxProperties: 16
                              type: object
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
                        maxItems: 1000
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      jumpHost:
                        description: jumpHost is what the hosts are reached through.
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
                      secretName:
                        description: secretName names a Secret with the key ssh-privatekey,
                          and with passphrase if that is encrypted.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      sharedKernel:
                        default: false
                        description: sharedKernel is for hosts that are system containers.
                          The kernel's global settings are then left alone.
                        type: boolean
                      user:
                        description: user logs in to each host that names none, and
                          is root by default. Any other needs sudo with no password.
                        maxLength: 64
                        pattern: ^[a-zA-Z0-9_][-a-zA-Z0-9_.@]*$
                        type: string
                    required:
                    - endpoint
                    - hosts
                    - secretName
                    type: object
                  vsphere:
                    description: vsphere runs each machine as a clone of a template.
                    properties:
                      credentials:
                        description: credentials say as whom the vCenter is called,
                          and how it is known.
                        properties:
                          secretName:
                            description: secretName names a Secret with the keys username
                              and password, and with ca.crt for a private CA.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          thumbprint:
                            description: thumbprint pins the vCenter's certificate,
                              in place of a CA. It is a SHA-256 or a SHA-1, as govc
                              about.cert prints it.
                            maxLength: 95
                            type: string
                            x-kubernetes-validations:
                            - message: must be a SHA-256 or a SHA-1, as pairs of hex
                                digits with colons between
                              rule: self.matches('^[0-9a-fA-F]{2}((:[0-9a-fA-F]{2}){19}|(:[0-9a-fA-F]{2}){31})$')
                        required:
                        - secretName
                        type: object
                      datacenter:
                        description: datacenter is by default the only one that there
                          is.
                        maxLength: 512
                        minLength: 1
                        type: string
                      endpoint:
                        description: endpoint is where the API answers.
                        properties:
                          host:
                            description: host is a load balancer of your own, which
                              passes connections to port 6443 of whichever hosts answer
                              there.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: must be a DNS name or an IPv4 address, with
                                no user or port
                              rule: self.matches('^[a-zA-Z0-9]([-a-zA-Z0-9.]*[a-zA-Z0-9])?$')
                          port:
                            description: port is that load balancer's, and 6443 by
                              default.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          virtualIP:
                            description: virtualIP is a free address of the control-plane
                              hosts' subnet. One healthy host at a time has it.
                            maxLength: 15
                            type: string
                            x-kubernetes-validations:
                            - message: must be an IPv4 address
                              rule: isIP(self) && ip(self).family() == 4
                        type: object
                        x-kubernetes-validations:
                        - message: set either virtualIP, a free address of the hosts'
                            subnet, or host, a load balancer of your own
                          rule: has(self.virtualIP) != has(self.host)
                        - message: port is for a load balancer of your own; remove
                            it
                          rule: '!has(self.port) || has(self.host)'
                      failureDomains:
                        description: failureDomains are places to spread the machines
                          over.
                        items:
                          description: VSphereFailureDomain takes the place of a machine's
                            own settings, as far as it has any.
                          properties:
                            datastore:
                              description: datastore is by default the emptiest that
                                fits the storage policy, or with none the template's.
                              maxLength: 512
                              minLength: 1
                              type: string
                            folder:
                              description: folder is by default the datacenter's own.
                              maxLength: 512
                              minLength: 1
                              type: string
                            name:
                              description: name is for a machine's failureDomain.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            networks:
                              description: networks each get an adapter, and the first
                                has the node's address. By default the template's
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
                                    description: static gives it an address from a
                                      range, in place of DHCP.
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
                                        description: first is the lowest that is given
                                          out.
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
                          required:
                          - name
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      server:
                        description: server is the vCenter, as ADDRESS[:PORT]. It
                          may change to another address of the same one.
                        maxLength: 259
                        pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9.]*[a-zA-Z0-9])?(:[0-9]{1,5})?$
                        type: string
                    required:
                    - credentials
                    - endpoint
                    - server
                    type: object
                type: object
                x-kubernetes-validations:
                - message: 'set exactly one provider, such as local: {} or sim: {}'
                  rule: '[has(self.aws), has(self.eks), has(self.openstack), has(self.vsphere),
                    has(self.ssh), has(self.local), has(self.sim)].exists_one(set,
                    set)'
              rotation:
                description: rotation replaces the cluster's keys.
                properties:
                  paused:
                    description: paused holds a rotation before its last phase, while
                      old and new credentials both work.
                    type: boolean
                  requestedAt:
                    description: requestedAt begins a rotation once that time has
                      come, unless the cluster was made or rotated for a later one.
                    format: date-time
                    type: string
                type: object
              security:
                description: security has the safe settings that kubeadm leaves off.
                properties:
                  auditLog:
                    description: auditLog records who did what to which object, on
                      each control-plane machine. It has no object's content.
                    type: boolean
                  encryptSecrets:
                    description: encryptSecrets keeps Secrets encrypted in etcd. It
                      cannot be turned off.
                    type: boolean
                  oidc:
                    description: oidc accepts the ID tokens of an OpenID Connect provider.
                    properties:
                      certificateAuthority:
                        description: certificateAuthority has the CAs of the provider's
                          address, in PEM. By default the system's are trusted.
                        maxLength: 16384
                        type: string
                      clientID:
                        description: clientID is the audience that tokens must have.
                        maxLength: 256
                        minLength: 1
                        type: string
                      groupsClaim:
                        default: groups
                        description: groupsClaim has the user's groups.
                        maxLength: 256
                        type: string
                      issuerURL:
                        description: issuerURL is the provider's, as its tokens have
                          it.
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: must be an https URL with no query
                          rule: self.matches('^https://[^/?#@ ]+(/[^?# ]*)?$')
                      prefix:
                        default: 'oidc:'
                        description: prefix is put before each user and group, so
                          that the provider cannot name one of Kubernetes' own.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be a word of your own and a colon, such as
                            oidc:'
                          rule: self.matches('^[-a-zA-Z0-9._]+[:/#]$') && self !=
                            'system:' && self != 'kubeadm:'
                      usernameClaim:
                        default: sub
                        description: usernameClaim has the user's name.
                        maxLength: 256
                        type: string
                    required:
                    - clientID
                    - issuerURL
                    type: object
                  verifyKubelets:
                    description: |-
                      verifyKubelets gives each kubelet a serving certificate from the cluster's CA, and has the API servers check it.
                      To turn it on replaces the workers too.
                    type: boolean
                type: object
              template:
                description: template names a ClusterTemplate of the same namespace.
                  The controllers fill in from it what is not stated here.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: must be the name of a ClusterTemplate
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
              ttl:
                description: ttl deletes the cluster this long after the field is
                  first set, such as 4h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be whole hours, minutes and seconds, such as 4h, 90m
                    or 168h
                  rule: self.matches('^([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$')
                    && self.matches('[1-9]')
              version:
                description: version is the Kubernetes release. A change upgrades
                  the control plane, then the pools. It is needed unless a template
                  gives it.
                maxLength: 10
                type: string
                x-kubernetes-validations:
                - message: must be a v1 release of Kubernetes, v1.31.0 or later, written
                    like v1.34.3
                  rule: self.matches('^v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]{0,2})$')
              workers:
                description: workers lists the worker pools. Each becomes a MachineDeployment
                  named CLUSTER-POOL.
                items:
                  description: WorkerPool is a group of like worker machines.
                  properties:
                    autoscaling:
                      description: autoscaling leaves the number of machines to the
                        cluster autoscaler, in place of replicas.
                      properties:
                        capacity:
                          description: capacity tells the autoscaler what a node offers,
                            while the pool has none to look at.
                          properties:
                            cpus:
                              description: cpus is the number of processors.
                              format: int32
                              minimum: 1
                              type: integer
                            memoryMiB:
                              description: memoryMiB is the memory.
                              format: int32
                              minimum: 1
                              type: integer
                          required:
                          - cpus
                          - memoryMiB
                          type: object
                        maxReplicas:
                          description: maxReplicas is the most machines.
                          format: int32
                          maximum: 10000
                          minimum: 1
                          type: integer
                        minReplicas:
                          description: minReplicas is the fewest machines, and the
                            number that a new pool starts with.
                          format: int32
                          maximum: 10000
                          minimum: 0
                          type: integer
                      required:
                      - maxReplicas
                      - minReplicas
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .maxReplicas
                        message: may not be less than minReplicas
                        rule: self.minReplicas <= self.maxReplicas
                      - fieldPath: .minReplicas
                        message: the autoscaler cannot grow an empty pool unless it
                          knows what a node offers; set capacity, or a minimum of
                          1
                        rule: self.minReplicas > 0 || has(self.capacity)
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
                                description: contentFrom is read when a machine is
                                  made, and reaches it as the cluster's keys do, where
                                  no pod can read it.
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
                                description: permissions are in octal. They are "0644"
                                  by default, and "0600" with contentFrom.
                                pattern: ^0?[0-7]{3}$
                                type: string
                            required:
                            - path
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .content
                              message: set either content or contentFrom
                              rule: 'has(self.contentFrom) ? !has(self.content) ||
                                size(self.content) == 0 : has(self.content)'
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
                          description: proxy is used to download Kubernetes and to
                            pull images.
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
                            description: RegistryMirror names the mirrors of one image
                              registry.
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
                            Unlike taints, they are not put back once something removes
                            them.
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
                      type: object
                    deletePolicy:
                      default: Newest
                      description: deletePolicy picks the machines to go at a scale-down,
                        after those that are marked or unhealthy.
                      enum:
                      - Newest
                      - Oldest
                      - Random
                      type: string
                    deletion:
                      default: {}
                      description: deletion limits the waits of a delete.
                      properties:
                        apiUnreachableTimeoutSeconds:
                          default: 120
                          description: apiUnreachableTimeoutSeconds is how long the
                            cluster's API may not answer before a drain is given up.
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
                          description: nodeVolumeDetachTimeoutSeconds limits the wait
                            for volumes to detach.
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
                          description: nodeNotReadyTimeoutSeconds is how long a Node
                            that has joined may stay not ready.
                          format: int32
                          minimum: 0
                          type: integer
                        nodeStartupTimeoutSeconds:
                          default: 600
                          description: nodeStartupTimeoutSeconds is how long the Node
                            may take to join.
                          format: int32
                          minimum: 0
                          type: integer
                      type: object
                    name:
                      description: name tells the cluster's pools apart.
                      maxLength: 16
                      type: string
                      x-kubernetes-validations:
                      - message: must be lower-case letters, digits and dashes
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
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
                                Ubuntu 24.04. It must be Debian or Ubuntu, with cloud-init.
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
                              description: instanceProfile is a profile of your own,
                                in place of the cluster's.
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
                                keeps pods with a network of their own from the instance's
                                role. IMDSv2 is always required.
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
                                description: EC2ID is the ID of an EC2 resource, such
                                  as subnet-0123456789abcdef0.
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
                                  description: credentials are by default those that
                                    the AWS SDK finds where the controllers run.
                                  properties:
                                    externalID:
                                      description: externalID is given when the role
                                        is assumed.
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
                                  - message: externalID is for assuming a role; set
                                      roleARN too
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
                                Like the root volume, they are encrypted, and go with
                                the instance.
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
                          description: eks is the nodes of a managed node group. It
                            is for the pools of a Cluster only.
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
                              description: image is an AMI of your own, built on EKS's
                                Amazon Linux 2023. Its nodes are upgraded by naming
                                another.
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
                              description: userData is a script, a cloud-config or
                                a NodeConfig, or TOML for Bottlerocket. Pods can read
                                it, so it should hold no secret.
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
                              description: image must be Debian or Ubuntu, with cloud-init.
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
                                        the key clouds.yaml, and with cacert for a
                                        private CA.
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
                                description: LabelValue is the value of a label or
                                  a taint.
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
                              description: datastore is by default the emptiest that
                                fits the storage policy, or with none the template's.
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
                              description: folder is by default the datacenter's own.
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
                              description: networks each get an adapter, and the first
                                has the node's address. By default the template's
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
                                    description: static gives it an address from a
                                      range, in place of DHCP.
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
                                        description: first is the lowest that is given
                                          out.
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
                      - message: 'set exactly one provider, such as local: {} or sim:
                          {}'
                        rule: '[has(self.aws), has(self.eks), has(self.openstack),
                          has(self.vsphere), has(self.ssh), has(self.local), has(self.sim)].exists_one(set,
                          set)'
                    remediation:
                      default: {}
                      description: remediation limits the replacement of unhealthy
                        machines.
                      properties:
                        maxInFlight:
                          default: 1
                          description: maxInFlight is how many are replaced at once.
                            Zero turns healing off.
                          format: int32
                          minimum: 0
                          type: integer
                      type: object
                    replicas:
                      description: |-
                        replicas is the number of machines. If it is left out, the pool starts
                        with one, and whoever scales its MachineDeployment owns the number.
                      format: int32
                      maximum: 10000
                      minimum: 0
                      type: integer
                    strategy:
                      default:
                        maxSurge: 1
                        maxUnavailable: 0
                      description: strategy limits how many machines a rollout adds
                        and takes away at once.
                      properties:
                        maxSurge:
                          anyOf:
                          - type: integer
                          - type: string
                          default: 1
                          description: 'maxSurge is how many machines there may be
                            above replicas: a number or a percentage.'
                          maxLength: 4
                          pattern: ^(100|[1-9]?[0-9])%$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a number from 0, or a percentage such
                              as 25%
                            rule: self >= 0 || size(self) > 1
                        maxUnavailable:
                          anyOf:
                          - type: integer
                          - type: string
                          default: 0
                          description: 'maxUnavailable is how many ready machines
                            there may be below replicas: a number or a percentage.'
                          maxLength: 4
                          pattern: ^(100|[1-9]?[0-9])%$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a number from 0, or a percentage such
                              as 25%
                            rule: self >= 0 || size(self) > 1
                      type: object
                      x-kubernetes-validations:
                      - message: maxSurge and maxUnavailable cannot both be 0, or
                          no rollout could start
                        rule: '!((self.maxSurge == 0 || self.maxSurge == ''0%'') &&
                          (self.maxUnavailable == 0 || self.maxUnavailable == ''0%''))'
                    taints:
                      description: taints are kept on the Node.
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
                    version:
                      description: version holds the pool at a release. By default
                        it follows the control plane.
                      maxLength: 10
                      type: string
                      x-kubernetes-validations:
                      - message: must be a v1 release of Kubernetes, v1.31.0 or later,
                          written like v1.34.3
                        rule: self.matches('^v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]{0,2})$')
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .replicas
                    message: the autoscaler owns the size of a pool with autoscaling;
                      remove one of the two
                    rule: '!has(self.replicas) || !has(self.autoscaling)'
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - fieldPath: .workers
              message: a pool's version may not be newer than the cluster's, nor more
                than three minor versions older
              rule: '!has(self.workers) || !has(self.version) || !self.version.matches(''^v1([.][0-9]+){2}$'')
                || self.workers.all(w, !has(w.version) || !w.version.matches(''^v1([.][0-9]+){2}$'')
                || (int(self.version.split(''.'')[1]) - int(w.version.split(''.'')[1]))
                in [0, 1, 2, 3])'
            - fieldPath: .controlPlane
              message: EKS runs the control plane; remove this field
              rule: '!has(self.provider) || !has(self.provider.eks) || !has(self.controlPlane)'
            - fieldPath: .version
              message: or name a template
              reason: FieldValueRequired
              rule: has(self.version) || has(self.template)
            - fieldPath: .provider
              message: or name a template
              reason: FieldValueRequired
              rule: has(self.provider) || has(self.template)
            - message: EKS has the keys and runs the control plane; remove security
                and rotation, and see the settings under provider.eks
              rule: '!has(self.provider) || !has(self.provider.eks) || !has(self.security)
                && !has(self.rotation)'
          status:
            default: {}
            description: status is what was last seen of it.
            properties:
              abandonedMachines:
                description: abandonedMachines has the IDs of the latest machines
                  whose resources the user left behind. They are not adopted again.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              addons:
                description: addons identifies the pod network and cloud drivers that
                  were last installed.
                type: string
              backup:
                description: backup is what its store had after the last good snapshot.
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
              cloudName:
                description: cloudName is what the cluster's own controllers call
                  it, and mark their cloud resources with.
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
              controlPlaneEndpoint:
                description: controlPlaneEndpoint is where the cluster's API answers.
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
              failureDomains:
                description: failureDomains are the zones that machines are spread
                  over.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              initialized:
                description: initialized is true once the control plane has run. Slipway
                  then never starts an empty one.
                type: boolean
              keys:
                description: keys says how far a change of its keys has come, and
                  when they end.
                properties:
                  authoritiesExpireAt:
                    description: authoritiesExpireAt is when the first of the three
                      certificate authorities does.
                    format: date-time
                    type: string
                  controlPlaneRevision:
                    description: controlPlaneRevision is the latest that the whole
                      control plane has had.
                    format: int32
                    type: integer
                  held:
                    description: held is true while a rotation is paused before its
                      last phase.
                    type: boolean
                  phase:
                    description: phase is Trusting, Switching or Dropping while the
                      keys change.
                    type: string
                  revision:
                    description: revision goes up with each phase. A machine has the
                      one that it was made with in an annotation.
                    format: int32
                    type: integer
                  rotatedFor:
                    description: rotatedFor is the spec.rotation.requestedAt of the
                      last rotation that has begun.
                    format: date-time
                    type: string
                type: object
              ledger:
                description: ledger records the cluster's own cloud resources. Each
                  Machine has another.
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
              lifetime:
                description: lifetime is the clock of spec.ttl.
                properties:
                  extendedSeconds:
                    description: extendedSeconds is what slipway extend has added.
                    format: int64
                    maximum: 3153600000
                    minimum: 0
                    type: integer
                  since:
                    description: since is when the controllers first saw the ttl.
                      It is missing while the clock does not run.
                    format: date-time
                    type: string
                type: object
              machines:
                description: machines counts the cluster's machines.
                format: int32
                type: integer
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
                description: phase is Provisioning, Ready, Updating, Degraded, Paused
                  or Deleting. It is HeldElsewhere once another plane has taken the
                  cluster over.
                type: string
              protection:
                description: protection is set by slipway protect, and only read by
                  the controllers.
                properties:
                  cluster:
                    description: cluster refuses the cluster's delete.
                    type: boolean
                  pools:
                    description: pools names the entries of spec.workers that may
                      not be removed or emptied. Each refuses the cluster's delete
                      too.
                    items:
                      maxLength: 16
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                type: object
              readyMachines:
                description: readyMachines counts those that are ready.
                format: int32
                type: integer
              selectedAddons:
                description: selectedAddons are the ConfigMaps and Secrets that select
                  the cluster, and what became of each.
                items:
                  description: AddonStatus is what became of one add-on in a cluster.
                  properties:
                    name:
                      description: name is configmap/NAME or secret/NAME.
                      type: string
                    problem:
                      description: problem is why that version is not fully applied.
                        It is empty once it is.
                      type: string
                    revision:
                      description: revision identifies the version that was last tried.
                        It tells nothing of the content.
                      type: string
                  required:
                  - name
                  - revision
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              version:
                description: version is the oldest release that a control-plane machine
                  runs.
                maxLength: 10
                type: string
                x-kubernetes-validations:
                - message: must be a v1 release of Kubernetes, v1.31.0 or later, written
                    like v1.34.3
                  rule: self.matches('^v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]{0,2})$')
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
        - message: metadata.name must be at most 40 lower-case letters, digits and
            dashes
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$')
        - fieldPath: .spec.version
          message: Kubernetes cannot be downgraded; keep the running version or choose
            a newer one
          rule: '!has(self.spec.version) || has(oldSelf.spec.version) && self.spec.version
            == oldSelf.spec.version || !has(oldSelf.status) || !has(oldSelf.status.version)
            || !self.spec.version.matches(''^v1([.][0-9]+){2}$'') || int(self.spec.version.split(''.'')[1])
            * 1000 + int(self.spec.version.split(''.'')[2]) >= int(oldSelf.status.version.split(''.'')[1])
            * 1000 + int(oldSelf.status.version.split(''.'')[2])'
        - fieldPath: .spec.version
          message: an upgrade cannot skip a minor version; go to the one after the
            running version first
          rule: '!has(self.spec.version) || has(oldSelf.spec.version) && self.spec.version
            == oldSelf.spec.version || !has(oldSelf.status) || !has(oldSelf.status.version)
            || !self.spec.version.matches(''^v1([.][0-9]+){2}$'') || int(self.spec.version.split(''.'')[1])
            <= int(oldSelf.status.version.split(''.'')[1]) + 1'
        - fieldPath: .spec.workers
          message: a pool that is protected cannot be removed or emptied; keep it,
            or first run slipway unprotect cluster NAME --pool POOL
          rule: '!has(oldSelf.status) || !has(oldSelf.status.protection) || !has(oldSelf.status.protection.pools)
            || !has(oldSelf.spec.workers) || oldSelf.spec.workers.all(was, !(was.name
            in oldSelf.status.protection.pools) || has(self.spec.workers) && self.spec.workers.exists(w,
            w.name == was.name && (!has(w.replicas) || w.replicas > 0 || has(was.replicas)
            && was.replicas == 0)))'
        - fieldPath: .spec.provider
          message: Slipway leaves the rules of an adopted cluster's balancer and groups
            as they are; remove allowedCIDRs or the bastion, and change them in the
            cloud
          rule: '!has(oldSelf.status) || !has(oldSelf.status.ledger) || !has(oldSelf.status.ledger.adoption)
            || !has(self.spec.provider) || !(has(self.spec.provider.aws) && has(self.spec.provider.aws.loadBalancer.allowedCIDRs)
            || has(self.spec.provider.openstack) && (has(self.spec.provider.openstack.bastion)
            || has(self.spec.provider.openstack.endpoint.allowedCIDRs)))'
        - fieldPath: .spec.provider
          message: cannot be removed; to leave it to a template, first apply the cluster
            with both, and then without this field
          rule: has(self.spec.provider) || !has(oldSelf.status) || !has(oldSelf.status.ledger)
            || !has(oldSelf.status.ledger.provider)
        - fieldPath: .spec.ttl
          message: a cluster cannot both be protected and delete itself; remove its
            ttl, or its protection
          rule: '!has(self.spec.ttl) || !has(self.status) || !has(self.status.protection)
            || !(has(self.status.protection.cluster) && self.status.protection.cluster
            || has(self.status.protection.pools) && size(self.status.protection.pools)
            > 0)'
        - fieldPath: .spec.security.encryptSecrets
          message: cannot be turned off; keep it, or create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(true) || (has(self.spec.security)
            && has(self.spec.security.encryptSecrets) && self.spec.security.encryptSecrets
            || !has(oldSelf.spec.security) || !has(oldSelf.spec.security.encryptSecrets)
            || !oldSelf.spec.security.encryptSecrets)
        - fieldPath: .spec.workers
          message: a cluster cannot lose its template and a pool at once; to keep
            what the template gave, start from the cluster as get -o yaml shows it
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(true) || (has(self.spec.template)
            || !has(oldSelf.spec.template) || !has(oldSelf.spec.workers) || oldSelf.spec.workers.all(was,
            has(self.spec.workers) && self.spec.workers.exists(w, w.name == was.name)))
        - fieldPath: .spec.clusterNetwork
          message: cannot change; create a new cluster
          rule: 'has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.clusterNetwork)
            && has(oldSelf.spec.clusterNetwork)) || (self.spec.clusterNetwork.pods
            == oldSelf.spec.clusterNetwork.pods && self.spec.clusterNetwork.services
            == oldSelf.spec.clusterNetwork.services && self.spec.clusterNetwork.serviceDomain
            == oldSelf.spec.clusterNetwork.serviceDomain && self.spec.clusterNetwork.cni
            == oldSelf.spec.clusterNetwork.cni && (has(self.spec.clusterNetwork.kubeProxy)
            ? self.spec.clusterNetwork.kubeProxy : ''iptables'') == (has(oldSelf.spec.clusterNetwork.kubeProxy)
            ? oldSelf.spec.clusterNetwork.kubeProxy : ''iptables''))'
        - fieldPath: .spec.clusterNetwork.networkPolicy
          message: cannot be turned off; to let traffic through, delete the NetworkPolicies
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.clusterNetwork)
            && has(oldSelf.spec.clusterNetwork)) || (has(self.spec.clusterNetwork.networkPolicy)
            && self.spec.clusterNetwork.networkPolicy || !has(oldSelf.spec.clusterNetwork.networkPolicy)
            || !oldSelf.spec.clusterNetwork.networkPolicy)
        - fieldPath: .spec.controlPlane.provider.aws.standalone.region
          message: cannot change; create a new one
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.controlPlane)
            && has(oldSelf.spec.controlPlane) && has(self.spec.controlPlane.provider)
            && has(oldSelf.spec.controlPlane.provider) && has(self.spec.controlPlane.provider.aws)
            && has(oldSelf.spec.controlPlane.provider.aws) && has(self.spec.controlPlane.provider.aws.standalone)
            && has(oldSelf.spec.controlPlane.provider.aws.standalone) && has(self.spec.controlPlane.provider.aws.standalone.region)
            && has(oldSelf.spec.controlPlane.provider.aws.standalone.region)) || (self.spec.controlPlane.provider.aws.standalone.region
            == oldSelf.spec.controlPlane.provider.aws.standalone.region)
        - fieldPath: .spec.controlPlane.provider.openstack.standalone.region
          message: cannot change; create a new one
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.controlPlane)
            && has(oldSelf.spec.controlPlane) && has(self.spec.controlPlane.provider)
            && has(oldSelf.spec.controlPlane.provider) && has(self.spec.controlPlane.provider.openstack)
            && has(oldSelf.spec.controlPlane.provider.openstack) && has(self.spec.controlPlane.provider.openstack.standalone)
            && has(oldSelf.spec.controlPlane.provider.openstack.standalone)) || (has(self.spec.controlPlane.provider.openstack.standalone.region)
            == has(oldSelf.spec.controlPlane.provider.openstack.standalone.region)
            && (!has(self.spec.controlPlane.provider.openstack.standalone.region)
            || self.spec.controlPlane.provider.openstack.standalone.region == oldSelf.spec.controlPlane.provider.openstack.standalone.region))
        - fieldPath: .spec.provider
          message: a cluster cannot change its provider; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider)) || (has(self.spec.provider.aws) == has(oldSelf.spec.provider.aws)
            && has(self.spec.provider.eks) == has(oldSelf.spec.provider.eks) && has(self.spec.provider.openstack)
            == has(oldSelf.spec.provider.openstack) && has(self.spec.provider.vsphere)
            == has(oldSelf.spec.provider.vsphere) && has(self.spec.provider.ssh) ==
            has(oldSelf.spec.provider.ssh) && has(self.spec.provider.local) == has(oldSelf.spec.provider.local)
            && has(self.spec.provider.sim) == has(oldSelf.spec.provider.sim))
        - fieldPath: .spec.provider.aws.instanceProfiles
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.aws) && has(oldSelf.spec.provider.aws)
            && has(self.spec.provider.aws.instanceProfiles) && has(oldSelf.spec.provider.aws.instanceProfiles))
            || (self.spec.provider.aws.instanceProfiles == oldSelf.spec.provider.aws.instanceProfiles)
        - fieldPath: .spec.provider.aws.loadBalancer.scheme
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.aws) && has(oldSelf.spec.provider.aws)
            && has(self.spec.provider.aws.loadBalancer) && has(oldSelf.spec.provider.aws.loadBalancer)
            && has(self.spec.provider.aws.loadBalancer.scheme) && has(oldSelf.spec.provider.aws.loadBalancer.scheme))
            || (self.spec.provider.aws.loadBalancer.scheme == oldSelf.spec.provider.aws.loadBalancer.scheme)
        - fieldPath: .spec.provider.aws.network
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.aws) && has(oldSelf.spec.provider.aws)
            && has(self.spec.provider.aws.network) && has(oldSelf.spec.provider.aws.network))
            || (self.spec.provider.aws.network == oldSelf.spec.provider.aws.network)
        - fieldPath: .spec.provider.aws.region
          message: cannot change; create a new one
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.aws) && has(oldSelf.spec.provider.aws)
            && has(self.spec.provider.aws.region) && has(oldSelf.spec.provider.aws.region))
            || (self.spec.provider.aws.region == oldSelf.spec.provider.aws.region)
        - fieldPath: .spec.provider.aws.securityGroups
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.aws) && has(oldSelf.spec.provider.aws)
            && has(self.spec.provider.aws.securityGroups) && has(oldSelf.spec.provider.aws.securityGroups))
            || (self.spec.provider.aws.securityGroups == oldSelf.spec.provider.aws.securityGroups)
        - fieldPath: .spec.provider.eks.kmsKey
          message: EKS never changes or drops a cluster's key; keep it
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.eks) && has(oldSelf.spec.provider.eks))
            || (!has(oldSelf.spec.provider.eks.kmsKey) || has(self.spec.provider.eks.kmsKey)
            && self.spec.provider.eks.kmsKey == oldSelf.spec.provider.eks.kmsKey)
        - fieldPath: .spec.provider.eks.logs.keep
          message: cannot change, since it decides who makes the log group; export
            what you need before the cluster's delete
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.eks) && has(oldSelf.spec.provider.eks)
            && has(self.spec.provider.eks.logs) && has(oldSelf.spec.provider.eks.logs))
            || ((has(self.spec.provider.eks.logs.keep) && self.spec.provider.eks.logs.keep)
            == (has(oldSelf.spec.provider.eks.logs.keep) && oldSelf.spec.provider.eks.logs.keep))
        - fieldPath: .spec.provider.eks.network
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.eks) && has(oldSelf.spec.provider.eks)
            && has(self.spec.provider.eks.network) && has(oldSelf.spec.provider.eks.network))
            || (self.spec.provider.eks.network == oldSelf.spec.provider.eks.network)
        - fieldPath: .spec.provider.eks.region
          message: cannot change; create a new one
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.eks) && has(oldSelf.spec.provider.eks)
            && has(self.spec.provider.eks.region) && has(oldSelf.spec.provider.eks.region))
            || (self.spec.provider.eks.region == oldSelf.spec.provider.eks.region)
        - fieldPath: .spec.provider.eks.roles
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.eks) && has(oldSelf.spec.provider.eks)
            && has(self.spec.provider.eks.roles) && has(oldSelf.spec.provider.eks.roles))
            || (self.spec.provider.eks.roles == oldSelf.spec.provider.eks.roles)
        - fieldPath: .spec.provider.local
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.local) && has(oldSelf.spec.provider.local))
            || (self.spec.provider.local == oldSelf.spec.provider.local)
        - fieldPath: .spec.provider.openstack.region
          message: cannot change; create a new one
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.openstack) && has(oldSelf.spec.provider.openstack))
            || (has(self.spec.provider.openstack.region) == has(oldSelf.spec.provider.openstack.region)
            && (!has(self.spec.provider.openstack.region) || self.spec.provider.openstack.region
            == oldSelf.spec.provider.openstack.region))
        - fieldPath: .spec.provider.openstack.endpoint
          message: only allowedCIDRs can change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.openstack) && has(oldSelf.spec.provider.openstack)
            && has(self.spec.provider.openstack.endpoint) && has(oldSelf.spec.provider.openstack.endpoint))
            || (self.spec.provider.openstack.endpoint.loadBalancer == oldSelf.spec.provider.openstack.endpoint.loadBalancer
            && (has(self.spec.provider.openstack.endpoint.internal) && self.spec.provider.openstack.endpoint.internal)
            == (has(oldSelf.spec.provider.openstack.endpoint.internal) && oldSelf.spec.provider.openstack.endpoint.internal)
            && has(self.spec.provider.openstack.endpoint.floatingIP) == has(oldSelf.spec.provider.openstack.endpoint.floatingIP)
            && (!has(self.spec.provider.openstack.endpoint.floatingIP) || self.spec.provider.openstack.endpoint.floatingIP
            == oldSelf.spec.provider.openstack.endpoint.floatingIP))
        - fieldPath: .spec.provider.openstack.network
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.openstack) && has(oldSelf.spec.provider.openstack)
            && has(self.spec.provider.openstack.network) && has(oldSelf.spec.provider.openstack.network))
            || (self.spec.provider.openstack.network.cidr == oldSelf.spec.provider.openstack.network.cidr
            && has(self.spec.provider.openstack.network.router) == has(oldSelf.spec.provider.openstack.network.router)
            && (!has(self.spec.provider.openstack.network.router) || self.spec.provider.openstack.network.router
            == oldSelf.spec.provider.openstack.network.router) && has(self.spec.provider.openstack.network.subnet)
            == has(oldSelf.spec.provider.openstack.network.subnet) && (!has(self.spec.provider.openstack.network.subnet)
            || self.spec.provider.openstack.network.subnet == oldSelf.spec.provider.openstack.network.subnet))
        - fieldPath: .spec.provider.sim
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.sim) && has(oldSelf.spec.provider.sim))
            || (has(self.spec.provider.sim.network) == has(oldSelf.spec.provider.sim.network)
            && (!has(self.spec.provider.sim.network) || self.spec.provider.sim.network
            == oldSelf.spec.provider.sim.network) && (has(self.spec.provider.sim.cloudDrivers)
            && self.spec.provider.sim.cloudDrivers) == (has(oldSelf.spec.provider.sim.cloudDrivers)
            && oldSelf.spec.provider.sim.cloudDrivers))
        - fieldPath: .spec.provider.sim.credentials
          message: can change, but cannot be removed
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.sim) && has(oldSelf.spec.provider.sim))
            || (has(self.spec.provider.sim.credentials) || !has(oldSelf.spec.provider.sim.credentials))
        - fieldPath: .spec.provider.ssh.endpoint
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.ssh) && has(oldSelf.spec.provider.ssh)
            && has(self.spec.provider.ssh.endpoint) && has(oldSelf.spec.provider.ssh.endpoint))
            || (self.spec.provider.ssh.endpoint == oldSelf.spec.provider.ssh.endpoint)
        - fieldPath: .spec.provider.ssh.sharedKernel
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.ssh) && has(oldSelf.spec.provider.ssh)
            && has(self.spec.provider.ssh.sharedKernel) && has(oldSelf.spec.provider.ssh.sharedKernel))
            || (self.spec.provider.ssh.sharedKernel == oldSelf.spec.provider.ssh.sharedKernel)
        - fieldPath: .spec.provider.vsphere.datacenter
          message: can follow a rename, but cannot be added or removed
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.vsphere) && has(oldSelf.spec.provider.vsphere))
            || (has(self.spec.provider.vsphere.datacenter) == has(oldSelf.spec.provider.vsphere.datacenter))
        - fieldPath: .spec.provider.vsphere.endpoint
          message: cannot change; create a new cluster
          rule: has(oldSelf.spec.template) && !(has(oldSelf.status) && has(oldSelf.status.ledger)
            && has(oldSelf.status.ledger.provider)) || !(has(self.spec.provider) &&
            has(oldSelf.spec.provider) && has(self.spec.provider.vsphere) && has(oldSelf.spec.provider.vsphere)
            && has(self.spec.provider.vsphere.endpoint) && has(oldSelf.spec.provider.vsphere.endpoint))
            || (self.spec.provider.vsphere.endpoint == oldSelf.spec.provider.vsphere.endpoint)
    served: true
    storage: true
    subresources:
      status: {}
