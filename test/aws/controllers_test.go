//go:build linux

package aws_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/rack"
)

// claims has a Service of each kind that the cloud controller serves, a claim whose volume goes, and one whose volume is retained.
const claims = `
{apiVersion: v1, kind: Service, metadata: {name: classic}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: network, annotations: {service.beta.kubernetes.io/aws-load-balancer-type: nlb}}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: passing}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: precious}, provisioner: ebs.csi.aws.com, reclaimPolicy: Retain}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: at-once}, provisioner: ebs.csi.aws.com}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: precious}, spec: {storageClassName: precious, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: passing}, spec: {storageClassName: at-once, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: user}
spec: {containers: [{name: user, image: slipway.local/busybox}], volumes: [{name: scratch, persistentVolumeClaim: {claimName: scratch}}]}
`

func TestWhatTheRealControllersMakeGoesWithTheCluster(t *testing.T) {
	for state, isDown := range map[string]bool{"up": false, "down": true} {
		t.Run("deleted with its API "+state, func(t *testing.T) {
			rack.Programs(t)
			needRealNodes(t)
			c := newCloud(t, plainAWS)
			minor, env := versions.Of(rack.Version), []string{"AWS_ENDPOINT_URL=" + c.URL}
			user, hosts := c.user(), c.startRack(
				rack.Program{Image: minor.Image("provider-aws/cloud-controller-manager"), Binary: "aws-cloud-controller-manager", Env: env},
				rack.Program{Image: minor.Image("provider-aws/aws-ebs-csi-driver"), Binary: "aws-ebs-csi-driver", Env: env},
				rack.Program{Image: minor.Image("sig-storage/csi-provisioner"), Binary: "csi-provisioner"})
			user.Run("create cluster shop --provider aws --version %s --wait=false", rack.Version)
			user.Await("get machines", "Running")
			path, _ := user.SaveKubeconfig("kubeconfig shop")
			run := lab.Kubectl(t, path)
			kubectl := func(stdin, commandLine string) string {
				t.Helper()
				output, err := run(stdin, strings.Fields(commandLine)...)
				if err != nil {
					for _, look := range []string{"get events -A", "logs -n kube-system daemonset/cloud-controller-manager --tail 40", "logs -n kube-system deployment/csi-controller --tail 20", "logs -n kube-system deployment/csi-controller -c provisioner --tail 20"} {
						t.Log(run("", strings.Fields(look)...))
					}
					t.Fatal(err, c.Denials())
				}
				return output
			}
			// Nothing but the cloud controller initializes these nodes.
			user.Await("get machines -l !"+v1alpha1.ControlPlaneLabel, "Running")
			kubectl("", `wait nodes --all --for=jsonpath={.metadata.labels.topology\.kubernetes\.io/zone} --timeout=2m`)
			user.Await("get cluster shop", "Ready")

			// The registrar, which cannot be had, would say this of each node.
			for _, machine := range user.Machines("") {
				kubectl("", fmt.Sprintf(`patch csinode %s --type=merge -p {"spec":{"drivers":[{"name":"ebs.csi.aws.com","nodeID":%q,"topologyKeys":["topology.kubernetes.io/zone"]}]}}`,
					machine.Name, machine.Status.Ledger.ID("host")))
			}
			before := c.List(t)
			kubectl(claims, "apply -f -")
			kubectl("", "wait services classic network passing --for=jsonpath={.status.loadBalancer.ingress} --timeout=2m")
			kubectl("", "wait pvc --all --for=jsonpath={.status.phase}=Bound --timeout=2m")
			// Their policy lets them delete what they have made, too.
			passing := kubectl("", "get pvc passing -o jsonpath={.spec.volumeName}")
			kubectl("", "delete service/passing pvc/passing --timeout=2m")
			kubectl("", "wait --for=delete pv/"+passing+" --timeout=2m")
			if classic, volumes := c.count("classic-load-balancer", before...), c.count("volume", before...); classic != 1 || volumes != 2 || c.count("load-balancer", before...) != 1 {
				t.Errorf("the controllers have made %d classic balancers and %d volumes:\n%s", classic, volumes, strings.Join(c.List(t), "\n"))
			}
			retained := kubectl("", "get pv "+kubectl("", "get pvc precious -o jsonpath={.spec.volumeName}")+" -o jsonpath={.spec.csi.volumeHandle}")
			if denials := c.Denials(); denials != nil {
				t.Errorf("the policies lack %s", denials)
			}

			if isDown {
				user.Await("delete cluster shop --dry-run", "default/classic", "default/network", kubectl("", "get pvc scratch -o jsonpath={.spec.volumeName}"), retained)
				hosts.PowerOff()
			}
			lab.AssertContains(t, user.Run("delete cluster shop --yes --timeout 5m"), "Kept", retained, "reclaim policy Retain")
			c.deleteVolume(retained)
		})
	}
}

const spotCluster = `
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop}
spec:
  version: ` + rack.Version + `
  provider: {aws: {region: %s}}
  workers: [{name: spot, replicas: 1, provider: {aws: {spot: true}}}]
`

func TestASpotInstanceIsDrainedAndReplacedOnNotice(t *testing.T) {
	lab.Sample(t, 6)
	needRealNodes(t)
	c := newCloud(t, plainAWS)
	user := c.user()
	c.startRack()
	user.Apply(fmt.Sprintf(spotCluster, c.Region), "--wait=false")
	api := rack.Finish(t, user)
	const workers = "-l !" + v1alpha1.ControlPlaneLabel
	old := user.Machines(workers)[0]
	// Only an eviction heeds a budget, so one that allows none shows the drain.
	path, _ := user.SaveKubeconfig("kubeconfig shop")
	kubectl := func(commandLine string) { lab.Must(lab.Kubectl(t, path)("", strings.Fields(commandLine)...)) }
	kubectl("create deployment web --image=slipway.local/busybox -- sleep 600")
	kubectl("rollout status deployment/web --timeout=3m")
	kubectl("create pdb web --selector=app=web --min-available=1")

	c.noticed.Store(old.Status.Ledger.ID("host"), true)
	user.Await("why machine "+old.Name, "deleting", "web")
	user.Await("describe cluster shop", "about to take its host back")
	kubectl("delete pdb web")
	lab.Eventually(t, func() error {
		if now := user.Machines(workers); len(now) != 1 || now[0].UID == old.UID || !v1alpha1.IsReady(&now[0]) {
			return cmp.Or(rack.InitializeNodes(t, api, map[string]string{}), errors.New("the machine has not been replaced"))
		}
		return nil
	})
	user.Run("delete cluster shop --yes --timeout 3m")
}
