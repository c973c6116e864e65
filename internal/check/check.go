// Package check proves from the inside that a cluster works: its nodes, the pod network,
// Services, DNS, a volume and a load balancer. All that it makes is in a namespace of its own.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/workload"
)

// DefaultImage is the busybox that Kubernetes' own tests use.
const DefaultImage = "registry.k8s.io/e2e-test-images/busybox:1.37.0-2"

// Names has the checks, in the order in which they are reported.
var Names = []string{"nodes", "pods", "service", "dns", "volume", "balancer"}

// Options say what is checked, and with what.
type Options struct {
	// Image has a shell, httpd, wget, timeout and nslookup, as busybox does.
	Image string
	// Domain is the DNS suffix of Services.
	Domain string
	// Skip has the reason, by the name of a check that is left out.
	Skip map[string]string
	// VolumesOptional skips the volume, and does not fail it, in a cluster with no default StorageClass.
	VolumesOptional bool
	// Timeout limits each check.
	Timeout time.Duration
}

// Outcome is how a check has ended.
type Outcome string

// The outcomes of a check.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Result is one check's.
type Result struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message"`
}

// skipped is the error of a check that cannot be made.
type skipped string

func (s skipped) Error() string { return string(s) }

// run is one check of a cluster.
type run struct {
	Options
	client    kubernetes.Interface
	namespace string
	// nodes are those that get pods, and servers the pods that run there.
	nodes   []string
	servers []*corev1.Pod
}

// Run makes the checks and removes what it has made, even if ctx ends. Its error is for a cluster that cannot be checked at all.
func Run(ctx context.Context, client kubernetes.Interface, options Options) (results []Result, _ error) {
	r := &run{Options: options, client: client}
	if err := r.makeNamespace(ctx); err != nil {
		return nil, err
	}
	results = []Result{r.one(ctx, "nodes", r.checkNodes)}
	// The others share the servers, and wait for different things, so they run side by side.
	serversUp := sync.OnceValue(func() error {
		starting, cancel := context.WithTimeout(ctx, r.Timeout)
		defer cancel()
		return r.startServers(starting)
	})
	checks := map[string]func(context.Context) (string, error){
		"pods": r.checkPods, "service": r.checkService, "dns": r.checkDNS, "volume": r.checkVolume, "balancer": r.checkBalancer,
	}
	results = append(results, make([]Result, len(checks))...)
	var group sync.WaitGroup
	for i, name := range Names[1:] {
		group.Go(func() {
			if r.Skip[name] != "" {
				results[i+1] = Result{name, Skipped, r.Skip[name]}
			} else if err := serversUp(); err == nil {
				results[i+1] = r.one(ctx, name, checks[name])
			} else {
				results[i+1] = Result{name, Failed, err.Error()}
			}
		})
	}
	group.Wait()
	r.Timeout = max(r.Timeout, cleanupTimeout)
	return append(results, r.one(context.WithoutCancel(ctx), "cleanup", r.cleanUp)), nil
}

func (r *run) one(ctx context.Context, name string, check func(context.Context) (string, error)) Result {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	found, err := check(ctx)
	switch why, isSkip := errors.AsType[skipped](err); {
	case r.Skip[name] != "" || isSkip:
		return Result{name, Skipped, cmp.Or(r.Skip[name], string(why))}
	case err != nil:
		return Result{name, Failed, err.Error()}
	}
	return Result{name, Passed, found}
}

// final is an error after which another try is of no use.
type final struct{ error }

// eventually tries until there is no error. When time runs out, it returns the last that was not for the lack of time.
func eventually(ctx context.Context, try func(context.Context) error) (last error) {
	ended := wait.PollUntilContextCancel(ctx, time.Second/2, true, func(ctx context.Context) (bool, error) {
		err := try(ctx)
		if err == nil || ctx.Err() == nil {
			last = err
		}
		_, isFinal := errors.AsType[final](err)
		return err == nil || isFinal, nil
	})
	if last != nil && ended != nil {
		return fmt.Errorf("%w (at the timeout)", last)
	}
	return cmp.Or(last, ended)
}

// maxNodes is how many nodes get pods. More would prove little, and take long.
const maxNodes = 3

// checkNodes also chooses those that get pods: workers before control-plane nodes, and each zone once before any twice.
func (r *run) checkNodes(ctx context.Context) (string, error) {
	all, err := r.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	var unready []string
	var usable []corev1.Node
	rank, inZone := map[string]int{}, map[string]int{}
	for _, node := range all.Items {
		if ready := workload.ReadyCondition(&node); ready.Status != corev1.ConditionTrue {
			unready = append(unready, fmt.Sprintf("%s (%s)", node.Name, ready.Message))
		} else if !node.Spec.Unschedulable && node.Labels[corev1.LabelOSStable] != "windows" {
			usable = append(usable, node)
		}
		if _, controlPlane := node.Labels[bootstrap.ControlPlaneRole]; controlPlane {
			rank[node.Name] = len(all.Items)
		} else {
			rank[node.Name] = inZone[node.Labels[corev1.LabelTopologyZone]]
			inZone[node.Labels[corev1.LabelTopologyZone]]++
		}
	}
	slices.SortStableFunc(usable, func(a, b corev1.Node) int { return rank[a.Name] - rank[b.Name] })
	for _, node := range usable[:min(len(usable), maxNodes)] {
		r.nodes = append(r.nodes, node.Name)
	}
	if unready != nil {
		return "", fmt.Errorf("%d of %d are not ready: %s", len(unready), len(all.Items), strings.Join(unready[:min(len(unready), maxNodes)], ", "))
	}
	return fmt.Sprintf("%d of %[1]d are ready", len(all.Items)), nil
}
