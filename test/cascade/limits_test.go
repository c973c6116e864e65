package cascade_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"slipway.dev/slipway/test/lab"
)

func clusterWith(bootstrap string) string {
	return fmt.Sprintf(`{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: shop},
  spec: {version: v1.34.3, provider: {sim: {}}, workers: [{name: one, replicas: 1, bootstrap: {%[1]s}}, {name: two, replicas: 0, bootstrap: {%[1]s}}]}}`, bootstrap)
}

func TestSizeIsLimitedOnARealKubeAPIServer(t *testing.T) {
	lab.Sample(t, 2)
	kubeconfig, _ := lab.StartKubernetes(t)
	user, kubectl := lab.NewUser(t), lab.Kubectl(t, kubeconfig)
	user.Env = []string{"SLIPWAY_KUBECONFIG=" + kubeconfig}
	stop := lab.Start(t, user.Command("plane", "run"))
	user.Await("get machines")
	text := func(kib int) string { return strings.Repeat("a", kib<<10) }
	files := func(kib int) string { return "files: [{path: /etc/big, content: " + text(kib) + "}]" }
	apply := func(manifest string, flags ...string) error {
		_, err := kubectl(manifest, append([]string{"apply", "--server-side", "--field-manager=slipway", "-f", "-"}, flags...)...)
		return err
	}
	// A policy comes into force, and ends, some time after its write.
	awaitRefusal := func(manifest string) {
		lab.Eventually(t, func() error {
			if err := apply(manifest, "--dry-run=server"); err == nil || !strings.Contains(err.Error(), "the limit is 512 KiB") {
				return fmt.Errorf("it is not refused for its size: %w", err)
			}
			return nil
		})
	}
	awaitRefusal(clusterWith(files(300)))
	awaitRefusal(clusterWith("preKubeadmCommands: [" + text(300) + "]"))

	// What the policy cannot count, the controller does, before it makes anything.
	lab.Check(t, apply(clusterWith("kubeletExtraArgs: [{name: v, value: "+text(300)+"}]")))
	user.Await("why cluster shop", "the limit is 512 KiB", "Nothing has been made")
	if made := lab.Must(user.Cloud().List()); made != nil {
		t.Errorf("it made %v", made)
	}
	user.Apply(clusterWith(files(1)), "--timeout=2m")
	awaitRefusal(clusterWith(files(300)))

	// One that grew while there was no limit runs, shrinks and goes.
	lab.Must(kubectl("", "delete", "validatingadmissionpolicybinding", "slipway-size"))
	lab.Eventually(t, func() error { return apply(clusterWith(files(600))) })
	stop(syscall.SIGTERM)
	lab.Start(t, user.Command("plane", "run"))
	awaitRefusal(clusterWith(files(610)))
	user.Apply(clusterWith(files(590)), "--timeout=2m")
	user.Run("delete cluster shop --yes --timeout 3m")

	// Every kind that a user may write is counted.
	awaitRefusal(machine("lone", "", "bootstrap: {"+files(600)+"}"))
	awaitRefusal(pool("MachineDeployment", "lone", "", "bootstrap: {"+files(600)+"}"))
	lab.Check(t, apply(machine("lone", in("shop"), "")+"\n---\n"+pool("MachineSet", "lone", "", ownSettings), "--dry-run=server"))
}
