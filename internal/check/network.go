package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/internal/workload"
)

// fetch does without wget's own timeout, at which Debian's busybox crashes.
const fetch = `timeout 3 wget -q -O - "http://$target"`

func (r *run) checkPods(ctx context.Context) (string, error) {
	var addresses []string
	for _, server := range r.servers {
		addresses = append(addresses, net.JoinHostPort(server.Status.PodIP, strconv.Itoa(serverPort)))
	}
	var group errgroup.Group
	for i, node := range r.nodes {
		group.Go(func() error {
			complaint, err := r.probe(ctx, fmt.Sprintf("client-%d", i), node, fetch, r.namespace, addresses...)
			if complaint == "" {
				return err
			}
			silent := slices.IndexFunc(addresses, func(address string) bool { return strings.HasPrefix(complaint, address) })
			return fmt.Errorf("a pod on %s cannot reach one on %s, so the pod network is broken: %s", node, r.nodes[max(silent, 0)], complaint)
		})
	}
	if len(r.nodes) == 1 {
		return "pods reach each other on " + r.nodes[0] + ", the only node that takes any", group.Wait()
	}
	return "pods reach each other across " + strings.Join(r.nodes, ", "), group.Wait()
}

func (r *run) expose(ctx context.Context, name string, kind corev1.ServiceType) (*corev1.Service, error) {
	return r.client.CoreV1().Services(r.namespace).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{Type: kind, Selector: serverLabels, Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(serverPort)}}},
	}, metav1.CreateOptions{})
}

func (r *run) checkService(ctx context.Context) (string, error) {
	service, err := r.expose(ctx, "plain", corev1.ServiceTypeClusterIP)
	if err != nil {
		return "", err
	}
	complaint, err := r.probe(ctx, "service", r.nodes[0], fetch, r.namespace, service.Spec.ClusterIP)
	if complaint != "" {
		err = fmt.Errorf("a pod on %s cannot reach a Service, so kube-proxy, or what replaces it, does not work: %s", r.nodes[0], complaint)
	}
	return "a pod reaches a Service at " + service.Spec.ClusterIP, err
}

func (r *run) checkDNS(ctx context.Context) (string, error) {
	service, err := r.expose(ctx, "named", corev1.ServiceTypeClusterIP)
	if err != nil {
		return "", err
	}
	// A new cluster's CoreDNS may be ready well after its nodes are. Whether it has come or not, the probe decides.
	_ = wait.PollUntilContextTimeout(ctx, time.Second, r.Timeout/2, true, func(ctx context.Context) (bool, error) {
		down, err := r.dnsIsDown(ctx)
		return !down, err
	})
	name := service.Name + "." + r.namespace + ".svc." + r.Domain
	complaint, err := r.probe(ctx, "dns", r.nodes[0], `nslookup "$target"`, service.Spec.ClusterIP, name)
	if complaint != "" {
		err = fmt.Errorf("a pod cannot resolve a Service's name: %s (%s)", r.stateOfDNS(ctx), complaint)
	}
	return "a pod resolves " + name, err
}

func (r *run) stateOfDNS(ctx context.Context) string {
	const see = "kubectl -n kube-system describe deployment coredns"
	switch down, err := r.dnsIsDown(ctx); {
	case err != nil:
		return "see " + see
	case down:
		return "no pod of CoreDNS is ready; see " + see
	}
	return "CoreDNS runs, and gives no answer or a wrong one; see kubectl -n kube-system logs deployment/coredns"
}

// dnsIsDown reports whether the cluster's DNS has a Service with no pod that is ready.
func (r *run) dnsIsDown(ctx context.Context) (bool, error) {
	parts, err := r.client.DiscoveryV1().EndpointSlices(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=kube-dns"})
	if err != nil {
		return false, err
	}
	if len(parts.Items) == 0 {
		return false, errors.New("there is no Service kube-dns")
	}
	return !slices.ContainsFunc(parts.Items, func(part discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(part.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
	}), nil
}

// checkBalancer asks from this machine, as the cluster's users will.
func (r *run) checkBalancer(ctx context.Context) (string, error) {
	service, err := r.expose(ctx, "balanced", corev1.ServiceTypeLoadBalancer)
	if err != nil {
		return "", err
	}
	var address string
	err = eventually(ctx, func(ctx context.Context) error {
		current, err := r.client.CoreV1().Services(r.namespace).Get(ctx, service.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		ingress := current.Status.LoadBalancer.Ingress
		if len(ingress) == 0 {
			return fmt.Errorf("a LoadBalancer Service gets no address: %s", cmp.Or(r.lastEvent(ctx, "Service", service.Name), "no cloud controller has taken it up"))
		}
		address = cmp.Or(ingress[0].Hostname, ingress[0].IP)
		if err := r.askBalancer(ctx, address); err != nil {
			return fmt.Errorf("this machine cannot reach the load balancer at %s: %w", address, err)
		}
		return nil
	})
	return "this machine reaches a load balancer at " + address, err
}

func (r *run) askBalancer(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(address, "80"), nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{Proxy: workload.ProxyUnlessPrivate, DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(io.LimitReader(response.Body, 256)); strings.TrimSpace(string(answer)) != r.namespace { // One that is cut short is wrong too.
		return fmt.Errorf("something else answers there, with %s", response.Status)
	}
	return nil
}
