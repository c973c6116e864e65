//go:build linux

// Package local_test runs real Kubernetes on the local provider.
package local_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/kubernetes"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/process"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/local"
	"slipway.dev/slipway/test/lab"
)

const oldVersion, newVersion = "v1.33.4", "v1.34.3"

var notIsolated error

func TestMain(m *testing.M) {
	notIsolated = lab.Isolate()
	lab.Main(m)
}

// newUser returns a user of this machine's node images. When the test ends, all
// their objects are deleted, and the machine must be as it was at the start.
func newUser(t testing.TB) *lab.User {
	if testing.Short() {
		t.Skip("real clusters take minutes")
	}
	if notIsolated != nil {
		lab.Missing(t, "this suite cannot run here: %v", notIsolated)
	}
	lab.Need(t, "kubectl", "nft", "ip", "nsenter")
	own, err := folders.Find()
	lab.Check(t, err)
	user := lab.NewUser(t)
	user.Cache = own.Cache
	for _, version := range []v1alpha1.Version{oldVersion, newVersion} {
		if !local.HasImage(user.Folders, version) {
			lab.Missing(t, "there is no node image of %s; hack/test.sh builds it", version)
		}
	}
	for _, check := range local.Checks(user.Folders) {
		if check.Err != nil && !check.Advice {
			lab.Missing(t, "%v", check.Err)
		}
	}
	before := survey(t, user)
	t.Cleanup(func() {
		if t.Failed() {
			describeAll(user)
			user.Run("delete clusters --all --yes --timeout 3m")
			user.Run("delete machines --all --yes --timeout 3m")
		}
		user.Run("plane stop")
		assertAsBefore(t, user, before)
	})
	return user
}

func describeAll(user *lab.User) {
	for cluster := range strings.FieldsSeq(user.Run("get clusters -o name")) {
		user.T.Log(user.Run("describe %s", cluster), user.Run("why %s", cluster))
	}
	for _, machine := range user.Machines("") {
		if !v1alpha1.IsReady(&machine) {
			log, _ := user.Try("logs machine %s", machine.Name) // It may have no host.
			user.T.Log(log)
		}
	}
}

// workload is a cluster as its users see it.
type workload struct {
	t testing.TB
	kubernetes.Interface
	run func(stdin string, args ...string) (string, error)
}

func connect(t testing.TB, user *lab.User, cluster string) workload {
	path, config := user.SaveKubeconfig("kubeconfig " + cluster)
	return workload{t, kubernetes.NewForConfigOrDie(config), lab.Kubectl(t, path)}
}

func (w workload) try(format string, args ...any) (string, error) {
	return w.run("", strings.Fields(fmt.Sprintf(format, args...))...)
}

func (w workload) kubectl(format string, args ...any) string {
	w.t.Helper()
	output, err := w.try(format, args...)
	lab.Check(w.t, err)
	return output
}

func (w workload) apply(manifest string) {
	w.t.Helper()
	_, err := w.run(manifest, "apply", "-f", "-")
	lab.Check(w.t, err)
}

// await waits until kubectl prints some words, and no others.
func (w workload) await(commandLine string, words string) {
	w.t.Helper()
	lab.Eventually(w.t, func() error {
		output, err := w.try("%s", commandLine)
		if strings.Join(strings.Fields(output), " ") != strings.TrimSpace(words) {
			return errors.Join(err, fmt.Errorf("kubectl %s prints %q, not %q", commandLine, output, words))
		}
		return err
	})
}

const nodeReadiness = `get nodes -o jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`

// web is a Deployment whose pods answer with their node's name, and prefer nodes of their own.
const web = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 3
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
      containers:
        - name: web
          image: slipway.local/busybox
          command: [sh, -c, 'echo $NODE > /tmp/index.html && exec httpd -f -p 8080 -h /tmp']
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, timeoutSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, targetPort: 8080, nodePort: 30080}]}
`

func (w workload) startWeb() {
	w.apply(web)
	w.kubectl("rollout status deployment/web --timeout=3m")
}

const (
	workers       = "-l !" + v1alpha1.ControlPlaneLabel
	controlPlanes = "-l " + v1alpha1.ControlPlaneLabel
)

func initOf(t testing.TB, machine v1alpha1.Machine) int {
	pid, err := process.Find(machine.Status.Ledger.ID(provider.HostKey))
	if pid == 0 {
		t.Fatalf("machine %s does not run: %v", machine.Name, err)
	}
	return pid
}

func killHost(t testing.TB, machine v1alpha1.Machine) {
	lab.Check(t, syscall.Kill(initOf(t, machine), syscall.SIGKILL))
}

// onHost runs a shell command in a machine.
func onHost(t *testing.T, machine v1alpha1.Machine, script string) (string, error) {
	return run("nsenter", "--all", "--target="+strconv.Itoa(initOf(t, machine)), "bash", "-c", script)
}

func readOnHost(t *testing.T, machine v1alpha1.Machine, path string) string {
	content, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(initOf(t, machine)), "root", path))
	lab.Check(t, err)
	return string(content)
}
