package cli_test

import (
	"errors"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/addons"
	"slipway.dev/slipway/internal/workload"
	"slipway.dev/slipway/test/lab"
)

// Each object comes before what it needs.
const backwardsAddon = `
{apiVersion: toys.test/v1, kind: Kite, metadata: {name: red, namespace: toys}, spec: {tail: long}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {first: "1", dropped: "1"}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kites.toys.test}
spec:
  group: toys.test
  scope: Namespaced
  names: {kind: Kite, plural: kites}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: v1, kind: Namespace, metadata: {name: toys, namespace: stray}}
`

// A simulated cluster keeps no objects, so this is where add-ons meet a real server.
func TestAddonsInstallOnARealAPIServer(t *testing.T) {
	t.Parallel()
	kubectl, api := startWorkload(t)
	install := func(manager, text string) error {
		return api.Install(t.Context(), manager, lab.Must(workload.ParseManifests("all.yaml", []byte(text))))
	}

	lab.Check(t, install("first", backwardsAddon))
	lab.AssertContains(t, kubectl("get kite red -n toys -o yaml"), "tail: long")

	lab.Check(t, install("second", `{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {second: "2"}}`))
	lab.Check(t, install("first", strings.Replace(backwardsAddon, `, dropped: "1"`, "", 1)))
	if data := kubectl("get configmap shared -o jsonpath={.data}"); data != `{"first":"1","second":"2"}` {
		t.Errorf("two add-ons left their shared ConfigMap with %s", data)
	}

	for bad, want := range map[string]string{
		`{apiVersion: toys.test/v1, kind: Yoyo, metadata: {name: hunter2}}`:  "document 1 of all.yaml has a kind that the cluster lacks",
		`{apiVersion: v1, kind: Secret, metadata: {name: hunter2_is_wrong}}`: "document 1 of all.yaml was refused (Unprocessable Entity)",
	} {
		err := install("third", bad+"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: later}}")
		if failure, ok := errors.AsType[*workload.ManifestError](err); !ok || failure.Discreet() != want {
			t.Errorf("got %v, want %s", err, want)
		}
		kubectl("delete configmap later")
	}

	cluster := &v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{Version: "v1.34.3"}}
	cluster.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"10.244.0.0/16"}
	lab.Check(t, install("slipway", string(addons.Manifests(cluster, addons.Cloud{
		ControllerImage: "controller", Driver: "disks.test", DriverImage: "driver", StorageClass: "disks",
	}))))
	lab.AssertContains(t, kubectl("get csidrivers,storageclasses,daemonsets -A -o name"), "/disks.test", "/disks\n", "daemonset.apps/")
}
