//go:build linux

package local_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"slipway.dev/slipway/internal/check"
	"slipway.dev/slipway/internal/process"
	"slipway.dev/slipway/test/lab"
)

// folderOf returns that of the only local resource of a type.
func folderOf(t *testing.T, user *lab.User, resourceType string) string {
	found := lab.Must(filepath.Glob(user.ByProvider["local"] + "/*-" + resourceType))
	if len(found) != 1 {
		t.Fatalf("the folders of type %s are %v", resourceType, found)
	}
	return found[0]
}

func TestCheckPassesAndNamesWhatIsBroken(t *testing.T) {
	user := newUser(t)
	user.Run("create cluster shop --timeout 5m")
	shop := connect(t, user, "shop")
	const everything = "get namespaces,persistentvolumes,services -A -o name"
	shop.await("get storageclasses -o name", "storageclass.storage.k8s.io/standard")
	before := shop.kubectl(everything)
	assertOutcomes := func(flags string, failing map[string]string) {
		t.Helper()
		output, err := user.Try("check cluster shop -o json %s", flags)
		var results []check.Result
		if json.Unmarshal([]byte(output), &results) != nil || len(results) != len(check.Names)+1 || (err == nil) != (failing == nil) {
			t.Fatalf("check ends with %v, and prints %s", err, output)
		}
		for _, result := range results {
			says, fails := failing[result.Name]
			if (result.Outcome == check.Failed) != fails || !strings.Contains(result.Message, says) || result.Outcome == check.Skipped && !strings.Contains(flags, result.Name) {
				t.Errorf("%s has %s: %s", result.Name, result.Outcome, result.Message)
			}
		}
		if after := shop.kubectl(everything); after != before {
			t.Errorf("the cluster had:\n%s\nand now has:\n%s", before, after)
		}
	}
	assertOutcomes("", nil)
	assertOutcomes("--image slipway.local/typo --skip service,dns,volume,balancer", map[string]string{"pods": "cannot pull slipway.local/typo"})

	stopDNS := func() {
		shop.kubectl("scale -n kube-system deployment/coredns --replicas 0")
		shop.kubectl("wait -n kube-system pods -l k8s-app=kube-dns --for=delete --timeout=2m")
	}
	stopDNS()
	var late sync.WaitGroup
	late.Go(func() {
		time.Sleep(40 * time.Second) // A probe gives up sooner.
		shop.kubectl("scale -n kube-system deployment/coredns --replicas 1")
	})
	assertOutcomes("--skip volume,balancer", nil)
	late.Wait()

	stopDNS()
	controller := lab.Must(process.Find(folderOf(t, user, "controller")))
	lab.Check(t, syscall.Kill(controller, syscall.SIGSTOP))
	assertOutcomes("--timeout 1m --skip balancer", map[string]string{"dns": "no pod of CoreDNS is ready", "volume": "the volume driver slipway.dev/folder makes no volume"})
	user.Run("delete cluster shop --yes --timeout 2m")
}

const store = `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: store}, spec: {type: LoadBalancer, selector: {app: store}, ports: [{port: 80, targetPort: 8080}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: store}
spec:
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: store, image: slipway.local/busybox, command: [httpd, -f, -p, "8080", -h, /data], volumeMounts: [{name: data, mountPath: /data}]}]
`

const impossible = `
{apiVersion: v1, kind: Service, metadata: {name: impossible}, spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.7, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: impossible}, spec: {
  accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSource: {kind: PersistentVolumeClaim, name: data}}}
`

func TestAVolumeAndABalancerOutliveTheirNodeButNotTheCluster(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Run("create cluster shop --timeout 5m")
	shop := connect(t, user, "shop")
	shop.apply(store)
	shop.kubectl("rollout status deployment/store --timeout=3m")
	shop.kubectl("exec deployment/store -- sh -c >/data/kept")
	shop.kubectl("wait service/store --for=jsonpath={.status.loadBalancer.ingress} --timeout=1m")
	url := fmt.Sprintf("http://%s/kept", shop.kubectl("get service store -o jsonpath={.status.loadBalancer.ingress[0].ip}"))
	reach := func() error {
		return visit(t.Context(), &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}, url)
	}
	lab.Eventually(t, reach)

	shop.apply(impossible)
	shop.await("get events --field-selector type=Warning,involvedObject.name=impossible --sort-by .reason -o jsonpath={.items[*].reason}", "NoAddress ProvisioningFailed")

	old := user.Machines(workers)[0]
	user.Run("delete machine %s --yes --timeout 5m", old.Name)
	awaitReplacement(t, user, old)
	lab.Eventually(t, reach)

	file := filepath.Join(folderOf(t, user, "volumes"), shop.kubectl("get pvc data -o jsonpath={.spec.volumeName}"), "kept")
	lab.Must(os.Stat(file))
	user.Run("delete cluster shop --yes --timeout 2m")
	if _, err := os.Stat(file); err == nil {
		t.Errorf("%s is left", file)
	}
}
