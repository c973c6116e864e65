# A class whose patches choose the region, the sizes and a file. One pool overrides a variable.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: shop}
spec:
  topology:
    class: standard
    version: ${KUBERNETES_VERSION}
    variables:
      - {name: region, value: eu-west-1}
      - {name: spot, value: "${SPOT:=false}"}
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {name: web, class: general-worker, replicas: 2}
        - name: batch
          class: general-worker
          replicas: 1
          variables: {overrides: [{name: machine, value: {size: c7g.xlarge}}, {name: spot, value: true}]}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    ref: {kind: AWSClusterTemplate, name: site}
  controlPlane:
    ref: {kind: KubeadmControlPlaneTemplate, name: api}
    machineInfrastructure:
      ref: {kind: AWSMachineTemplate, name: node}
  workers:
    machineDeployments:
      - class: general-worker
        template:
          infrastructure:
            ref: {kind: AWSMachineTemplate, name: node}
          bootstrap:
            ref: {kind: KubeadmConfigTemplate, name: plain}
  variables:
    - {name: region, required: true, schema: {openAPIV3Schema: {type: string}}}
    - {name: spot, schema: {openAPIV3Schema: {type: boolean}}}
    - name: machine
      schema:
        openAPIV3Schema: {type: object, default: {}, properties: {size: {type: string, default: m7g.large}, disk: {type: integer, default: 40}}}
  patches:
    - name: region
      definitions:
        - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, matchResources: {infrastructureCluster: true}}
          jsonPatches: [{op: add, path: /spec/template/spec/region, valueFrom: {variable: region}}]
    - name: size
      definitions:
        - selector: &workers {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, matchResources: {machineDeploymentClass: {names: ["*-worker"]}}}
          jsonPatches:
            - {op: replace, path: /spec/template/spec/instanceType, valueFrom: {variable: machine.size}}
            - {op: add, path: /spec/template/spec/rootVolume, valueFrom: {template: "{size: {{ .machine.disk }}, throughput: 300}"}}
    - name: spot
      enabledIf: "{{ if .spot }}true{{ end }}"
      definitions:
        - selector: *workers
          jsonPatches: [{op: add, path: /spec/template/spec/spotMarketOptions, value: {}}]
    - name: greeting
      definitions:
        - selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [general-worker]}}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/files/-
              valueFrom:
                template: |
                  path: /etc/motd
                  content: {{ printf "%s of %s" .builtin.machineDeployment.topologyName .builtin.cluster.name | upper }}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, metadata: {name: site}, spec: {template: {spec: {}}}}
---
{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, metadata: {name: api}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, metadata: {name: node}, spec: {template: {spec: {instanceType: t3.large, tenancy: host}}}}
---
{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, metadata: {name: plain}, spec: {template: {spec: {files: []}}}}
