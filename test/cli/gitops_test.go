package cli_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/test/lab"
)

// kstatus takes for ready whatever does not say otherwise, so each stored state of each object is put to it.
func TestKstatusCallsCurrentOnlyWhatIsAsItsSpecAsks(t *testing.T) {
	t.Parallel()
	user := lab.NewUser(t)
	_, config := user.SaveKubeconfig("plane kubeconfig")
	api := dynamic.NewForConfigOrDie(config)
	watches := map[string]watch.Interface{}
	for _, kind := range kinds.Family {
		resource := api.Resource(v1alpha1.GroupVersion.WithResource(kind.Plural()))
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		watches[kind.Name] = lab.Must(resource.Watch(ctx, metav1.ListOptions{}))
	}
	verdicts := make(chan string, len(watches))
	for kind, events := range watches {
		go func() { verdicts <- kind + ":" + judgeUntilDeleted(t, events) }()
	}
	user.Run("create cluster shop --provider sim --version v1.33.0")
	user.Run("scale cluster shop --workers 2")
	user.Run("upgrade cluster shop --version v1.34.3")
	user.Run("delete cluster shop --yes")
	for range watches {
		verdict := <-verdicts
		t.Log(verdict)
		lab.AssertContains(t, verdict, ": InProgress Current", "Terminating")
	}
}

// judgeUntilDeleted returns the statuses that the first object of cluster shop went through.
func judgeUntilDeleted(t *testing.T, events watch.Interface) (history string) {
	var followed string
	left := map[string]bool{}
	for event := range events.ResultChan() {
		obj, ok := event.Object.(*unstructured.Unstructured)
		if !ok || !strings.HasPrefix(obj.GetName(), "shop") {
			continue
		}
		status := lab.Must(kstatus.Compute(obj)).Status
		if lacks := unmet(obj); status == kstatus.CurrentStatus && lacks != "" {
			t.Errorf("%s %s is Current, but %s: %v", obj.GetKind(), obj.GetName(), lacks, obj.Object["status"])
		}
		if followed == "" {
			followed = obj.GetName()
		}
		if obj.GetName() == followed && !strings.HasSuffix(history, status.String()) {
			history += " " + status.String()
		}
		if left[obj.GetName()] = true; event.Type == watch.Deleted {
			if delete(left, obj.GetName()); len(left) == 0 {
				break
			}
		}
	}
	return history
}

// unmet says how an object's status falls short of its spec, by other fields than those that kstatus reads.
func unmet(obj *unstructured.Unstructured) string {
	field := func(path string) string {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(path, ".")...)
		return strings.Replace(fmt.Sprint(value), "<nil>", "0", 1)
	}
	wanted := map[string]string{"status.observedGeneration": field("metadata.generation")}
	switch obj.GetKind() {
	case "Cluster":
		wanted["status.phase"], wanted["status.version"] = "Ready", field("spec.version")
		wanted["status.readyMachines"] = fmt.Sprint(1 + min(obj.GetGeneration(), 2))
	case "Machine":
		wanted["status.phase"] = "Running"
	default:
		wanted["status.readyReplicas"], wanted["status.upToDateReplicas"] = field("spec.replicas"), field("spec.replicas")
	}
	for path, value := range wanted {
		if field(path) != value {
			return fmt.Sprintf("%s is %s, not %s", path, field(path), value)
		}
	}
	return ""
}

func TestARepeatedServerSideApplyChangesNothing(t *testing.T) {
	t.Parallel()
	user := lab.NewUser(t)
	kubeconfig, _ := user.SaveKubeconfig("plane kubeconfig")
	kubectl := lab.Kubectl(t, kubeconfig)
	var manifests string
	for _, name := range []string{"addon", "autoscaling", "fleet", "machine"} {
		manifests += onSim(t, readFile(t, "../../examples/"+name+".yaml"))
	}
	revisions := func() string {
		return lab.Must(kubectl("", "get", "slipway,configmaps,secrets", "-o", "custom-columns=NAME:.metadata.name,REVISION:.metadata.resourceVersion"))
	}
	// It does not force, so a field that a controller had taken over would be a conflict.
	applyAsFlux := func() {
		_, err := kubectl(manifests, "apply", "--server-side", "--field-manager=gitops", "-f", "-")
		lab.Check(t, err)
	}
	applyAsFlux()
	user.Apply(manifests)
	// The second manager is a change to the add-on, which its cluster takes up at its next look.
	user.Await("get cluster dev -o yaml", "/"+lab.Must(kubectl("", "get", "configmap/team-spaces", "-o", "jsonpath={.metadata.resourceVersion}"))+"\n")
	var before string
	lab.Eventually(t, func() error {
		last := before
		if before = revisions(); before != last {
			return fmt.Errorf("the objects do not come to rest:\n%s", before)
		}
		return nil
	})

	applyAsFlux()
	user.Apply(manifests)
	if after := revisions(); after != before {
		t.Errorf("the revisions went from\n%s\nto\n%s", before, after)
	}
	if _, err := kubectl(manifests, "diff", "--server-side", "--field-manager=gitops", "-f", "-"); err != nil {
		t.Error(err)
	}
}

func TestApplyWarnsOfAnotherToolUntilThatLetsGo(t *testing.T) {
	t.Parallel()
	const (
		header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\n"
		data   = `data: {text: "one\ntwo\nthree"}`
	)
	user := lab.NewUser(t)
	kubeconfig, _ := user.SaveKubeconfig("plane kubeconfig")
	applyAsFlux := func(manifest string) {
		lab.Must(lab.Kubectl(t, kubeconfig)(manifest, "apply", "--server-side", "--field-manager=gitops", "-f", "-"))
	}
	preview := func() string {
		command := user.Command("apply", "--dry-run", "-f", "-")
		command.Stdin = strings.NewReader(header + strings.Replace(data, "two", "2", 1))
		return string(lab.Must(command.CombinedOutput()))
	}
	applyAsFlux(header + data)
	user.Apply(header + data)
	if output := preview(); !strings.Contains(output, "configmap/notes is also applied by gitops") {
		t.Errorf("there is no warning in:\n%s", output)
	}
	applyAsFlux(header)
	if output := preview(); strings.Contains(output, "gitops") || !strings.Contains(output, `~ data.text: first at line 2: "two" -> "2"`) {
		t.Errorf("once the other tool has let go, it prints:\n%s", output)
	}
}
