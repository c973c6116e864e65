//go:build linux

package service

import (
	"context"
	"errors"
	"log"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/internal/provider/local/lan"
	"slipway.dev/slipway/internal/workload"
)

// addresses gives each LoadBalancer Service an address of the subnet, and this machine a route to it by way of a node.
// kube-proxy does the rest, for TCP and UDP alike.
type addresses struct {
	client  kubernetes.Interface
	events  record.EventRecorder
	watched informers.SharedInformerFactory
	subnet  lan.Subnet
	// given has what the watch may not show yet, by the Service's UID.
	given map[string]netip.Addr
}

func provideAddresses(ctx context.Context, client kubernetes.Interface, subnet lan.Subnet) error {
	events := record.NewBroadcaster(record.WithContext(ctx))
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	a := &addresses{client, events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "slipway"}), informers.NewSharedInformerFactory(client, 0), subnet, map[string]netip.Addr{}}
	changed := make(chan struct{}, 1)
	wake := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	for _, informer := range []cache.SharedIndexInformer{
		a.watched.Core().V1().Services().Informer(), a.watched.Core().V1().Nodes().Informer(), a.watched.Discovery().V1().EndpointSlices().Informer(),
	} {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, now any) { wake(now) }}); err != nil {
			return err
		}
	}
	a.watched.Start(ctx.Done())
	a.watched.WaitForCacheSync(ctx.Done())
	for again := time.Tick(5 * time.Second); ; {
		if err := a.sync(ctx); err != nil {
			log.Println(err)
		}
		select {
		case <-changed:
		case <-again:
		}
	}
}

func (a *addresses) sync(ctx context.Context) error {
	services, err := a.watched.Core().V1().Services().Lister().List(labels.Everything())
	if err != nil {
		return err
	}
	services = slices.DeleteFunc(services, func(s *corev1.Service) bool {
		return s.Spec.Type != corev1.ServiceTypeLoadBalancer || s.Spec.LoadBalancerClass != nil
	})
	given := map[string]netip.Addr{}
	for _, service := range services {
		if ingress := service.Status.LoadBalancer.Ingress; len(ingress) > 0 {
			given[string(service.UID)], _ = netip.ParseAddr(ingress[0].IP) // Another controller may have given it a name.
		} else if address, has := a.given[string(service.UID)]; has {
			given[string(service.UID)] = address
		}
	}
	a.given = given
	var errs []error
	routes := map[netip.Addr]netip.Addr{}
	for _, service := range services {
		if len(service.Status.LoadBalancer.Ingress) == 0 {
			errs = append(errs, a.assign(ctx, service))
		}
		if address, node := a.given[string(service.UID)], a.nodeFor(service); slices.Contains(a.subnet.Services(), address) && node.IsValid() {
			routes[address] = node
		}
	}
	return errors.Join(append(errs, a.subnet.RouteServices(routes))...)
}

// assign gives a Service the address that it asks for, or else the lowest that is free.
func (a *addresses) assign(ctx context.Context, service *corev1.Service) error {
	if _, has := a.given[string(service.UID)]; !has {
		taken := slices.Collect(maps.Values(a.given))
		free := slices.DeleteFunc(a.subnet.Services(), func(address netip.Addr) bool { return slices.Contains(taken, address) })
		asked := service.Spec.LoadBalancerIP
		i := slices.IndexFunc(free, func(address netip.Addr) bool { return asked == "" || address.String() == asked })
		if all := a.subnet.Services(); i < 0 {
			a.events.Eventf(service, corev1.EventTypeWarning, "NoAddress", "No free address from %s to %s suits it.", all[0], all[len(all)-1])
			return nil
		}
		a.given[string(service.UID)] = free[i]
	}
	service = service.DeepCopy()
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: a.given[string(service.UID)].String()}}
	_, err := a.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	return err
}

// nodeFor returns the address of a ready node, and if it can of one that has a pod of the Service: no other serves a local traffic policy.
func (a *addresses) nodeFor(service *corev1.Service) (chosen netip.Addr) {
	// A lister's listing cannot fail.
	nodes, _ := a.watched.Core().V1().Nodes().Lister().List(labels.Everything())
	parts, _ := a.watched.Discovery().V1().EndpointSlices().Lister().EndpointSlices(service.Namespace).List(labels.SelectorFromSet(labels.Set{discoveryv1.LabelServiceName: service.Name}))
	serving := map[string]bool{}
	for _, part := range parts {
		for _, endpoint := range part.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				serving[ptr.Deref(endpoint.NodeName, "")] = true
			}
		}
	}
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	for _, node := range nodes {
		i := slices.IndexFunc(node.Status.Addresses, func(at corev1.NodeAddress) bool { return at.Type == corev1.NodeInternalIP })
		if i < 0 || workload.ReadyCondition(node).Status != corev1.ConditionTrue {
			continue
		}
		if chosen, _ = netip.ParseAddr(node.Status.Addresses[i].Address); serving[node.Name] { // The API has checked it.
			break
		}
	}
	return chosen
}
