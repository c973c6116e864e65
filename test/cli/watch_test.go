package cli_test

import (
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/internal/workload"
	"slipway.dev/slipway/test/lab"
)

func TestNodesAreWatchedOnARealAPIServer(t *testing.T) {
	t.Parallel()
	kubectl, api := startWorkload(t)
	changes := make(chan string, 100)
	expect := func(name string) {
		t.Helper()
		select {
		case changed := <-changes:
			if changed != name {
				t.Fatalf("the watch tells of %s, and should of %s", changed, name)
			}
		case <-time.After(time.Minute):
			t.Fatalf("the watch does not tell of %s", name)
		}
	}
	create := func(name string) {
		node := &corev1.Node{}
		node.Name = name
		lab.Check(t, api.CreateNode(t.Context(), node))
	}
	report := func(status, heartbeat string) {
		kubectl(`patch node first --subresource status -p {"status":{"conditions":[{"type":"Ready","status":"` + status + `","lastHeartbeatTime":"` + heartbeat + `"}]}}`)
	}

	create("first")
	nodes := api.WatchNodes(t.Context(), func(name string) { changes <- name })
	expect("first")
	report("True", "2026-01-01T00:00:00Z")
	expect("first")
	if ready := workload.ReadyCondition(nodes("first")); ready.Status != corev1.ConditionTrue {
		t.Errorf("the cache has %v", ready)
	}

	// A heartbeat wakes nobody. Changes come in order, so the next one shows that.
	report("True", "2026-01-01T00:05:00Z")
	create("second")
	expect("second")

	kubectl("delete node first")
	expect("first")
	if node := nodes("first"); node != nil {
		t.Errorf("the cache still has %v", node)
	}
}

// startWorkload returns a real API server, as kubectl and as Slipway reach it.
func startWorkload(t *testing.T) (kubectl func(commandLine string) string, _ workload.Cluster) {
	kubeconfig, config := lab.StartKubernetes(t)
	tryKubectl := lab.Kubectl(t, kubeconfig)
	kubectl = func(commandLine string) string {
		t.Helper()
		output, err := tryKubectl("", strings.Fields(commandLine)...)
		lab.Check(t, err)
		return strings.TrimSpace(output)
	}
	kubectl("create serviceaccount installer -n kube-system")
	kubectl("create clusterrolebinding installer --clusterrole cluster-admin --serviceaccount kube-system:installer")
	token := kubectl("create token installer -n kube-system")
	return kubectl, lab.Must(workload.ConnectWithToken(config.Host, config.CAData, func(context.Context) (string, error) { return token, nil }))
}
