---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: records.slipway.dev
spec:
  group: slipway.dev
  names:
    kind: Record
    listKind: RecordList
    plural: records
    singular: record
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.subject.kind
      name: Kind
      type: string
    - jsonPath: .spec.subject.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.subject.name
      name: Subject
      type: string
    - jsonPath: .spec.goneAt
      name: Gone
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Record is the history of a cluster, template, rollout or lone machine, and the receipt of its delete.
          Slipway writes it. It is named by its subject's UID, and is in no namespace, so it outlives both.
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
            description: spec is what happened.
            properties:
              cloud:
                description: cloud says where the resources were.
                properties:
                  access:
                    description: access says how it was reached.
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
                    description: account is the cloud account or project.
                    type: string
                  id:
                    description: id is the ID that the resources are tagged with.
                    type: string
                  provider:
                    description: provider names the provider.
                    type: string
                  settings:
                    description: settings is the cluster's spec.provider, as JSON.
                    type: string
                type: object
              events:
                description: events has the first, and the latest 199.
                items:
                  description: HistoryEvent is one thing that was asked for, or done.
                  properties:
                    action:
                      description: action says what.
                      type: string
                    by:
                      description: 'by is who asked, if that is known: LOGIN@HOST
                        on the embedded plane, or one of Slipway''s objects.'
                      type: string
                    detail:
                      description: detail says more. Of the values of fields, it has
                        only versions and counts.
                      type: string
                    generation:
                      description: generation is the one that a create or a change
                        made.
                      format: int64
                      type: integer
                    object:
                      description: object is KIND/NAME, if the event is about one
                        of a cluster's members.
                      type: string
                    program:
                      description: program is what they asked with, as it names itself.
                      type: string
                    time:
                      description: time is when.
                      format: date-time
                      type: string
                  required:
                  - action
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              goneAt:
                description: goneAt is when the delete was through.
                format: date-time
                type: string
              omittedEvents:
                description: omittedEvents counts those in between.
                format: int32
                type: integer
              omittedResources:
                description: omittedResources counts those beyond that. Deleted ones
                  give way to those that stay.
                format: int32
                type: integer
              resources:
                description: resources has those that the delete dealt with, and any
                  that were left behind before it, up to 4,000.
                items:
                  description: RecordedResource is a line of a receipt.
                  properties:
                    confirmedAt:
                      description: confirmedAt is when the cloud was seen to be without
                        it.
                      format: date-time
                      type: string
                    fate:
                      description: fate is Gone, Borrowed, Kept, Abandoned or Unchecked.
                        Until the delete is through, it may be Deleting.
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
                    id:
                      description: id is the cloud's ID for it. One that was asked
                        for and never seen has none.
                      type: string
                    key:
                      description: key is its key in that one's ledger.
                      type: string
                    name:
                      description: name is for people.
                      type: string
                    owner:
                      description: owner is the ID of the cluster or machine that
                        it was made for.
                      type: string
                    type:
                      description: type is the provider's name for this kind of resource.
                      type: string
                    untagged:
                      description: untagged is set for a resource that no owner tag
                        would find.
                      properties:
                        creationTime:
                          description: creationTime tells an adopted resource from
                            a later one with the same ID.
                          format: date-time
                          type: string
                        inside:
                          description: inside is true if the cluster made it.
                          type: boolean
                        location:
                          description: location says where to look.
                          type: string
                        outputs:
                          additionalProperties:
                            type: string
                          description: outputs are the entry's.
                          type: object
                      type: object
                    why:
                      description: why says why it stays.
                      type: string
                  required:
                  - fate
                  - key
                  - owner
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              subject:
                description: subject is the object.
                properties:
                  kind:
                    description: kind is its kind.
                    type: string
                  name:
                    description: name is its name.
                    type: string
                  namespace:
                    description: namespace is where it is, or was.
                    type: string
                  uid:
                    description: uid tells it from others of that name.
                    type: string
                required:
                - kind
                - name
                - namespace
                - uid
                type: object
            required:
            - subject
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
