package cascade_test

import (
	"strings"
	"testing"

	"slipway.dev/slipway/test/lab"
)

func TestInstallAndUninstall(t *testing.T) {
	kubeconfig, _ := lab.StartKubernetes(t)
	user, run := lab.NewUser(t), lab.Kubectl(t, kubeconfig)
	user.Env = []string{"SLIPWAY_KUBECONFIG=" + kubeconfig}
	kubectl := func(stdin, commandLine string) string {
		t.Helper()
		output, err := run(stdin, strings.Fields(commandLine)...)
		lab.Check(t, err)
		return output
	}
	const everything = "get -A -o name crd,clusterroles,clusterrolebindings,roles,rolebindings,deployments,pdb,services,validatingadmissionpolicies,validatingadmissionpolicybindings"
	const install = "install --image images.test/slipway:1 --share-identity platform"

	if _, err := user.Try("install"); err == nil || !strings.Contains(err.Error(), "--image") {
		t.Errorf("an install with no image: %v", err)
	}
	before := kubectl("", everything)
	user.Run(install + " --wait=false")
	// It fails if applying what a dry run prints would change anything.
	kubectl(user.Run(install+" --dry-run"), "diff --server-side --field-manager slipway -f -")

	for _, denied := range []string{"create pods", "create clusters.slipway.dev", "delete crd", "update nodes", "create clusterrolebindings"} {
		if _, err := run("", strings.Fields("auth can-i --as system:serviceaccount:slipway-system:slipway -A "+denied)...); err == nil {
			t.Errorf("the controllers may %s", denied)
		}
	}

	user.Run("create cluster shop --provider sim --wait=false")
	if _, err := user.Try("uninstall"); err == nil || !strings.Contains(err.Error(), "cluster/shop") {
		t.Errorf("an uninstall with a cluster: %v", err)
	}
	kubectl("", "delete clusters.slipway.dev shop")
	user.Run("uninstall")
	if after := kubectl("", everything); after != before {
		t.Errorf("before the install:\n%s\nafter the uninstall:\n%s", before, after)
	}
	user.Run("uninstall")
}
