package ssh

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/virtualip"
)

// MachineResources implements provider.Provider.
func (p *Provider) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource {
	claim := p.resource(claimKind, machine, func(ref engine.Ref, _ *v1alpha1.Ledger) (call, error) {
		text, err := json.Marshal(tags{ref.Owner, ref.Cluster, machine.Name, time.Now().UTC().Truncate(time.Second), provider.PlacementOf(machine).String(), ""})
		return callOf("take", ref.Owner, string(text)), err
	})
	claim.Irreplaceable = true
	claim.Update = func(ctx context.Context, found engine.Found, ledger *v1alpha1.Ledger) (engine.Found, error) {
		if found.Status == engine.Ready {
			return found, nil
		}
		host, err := serverAt(ledger.Entry(claimKind.key).Location)
		if err != nil {
			return found, err
		}
		return p.deliveries.await(ctx, ledger.Owner, found, p.order(cluster, machine, host).deliver)
	}

	node := p.resource(nodeKind, machine, func(ref engine.Ref, ledger *v1alpha1.Ledger) (call, error) {
		address, err := netip.ParseAddr(ledger.Output(claimKind.key, provider.AddressOutput))
		return callOf("start", ref.Owner).reading(bytes.NewReader(p.startingFiles(cluster, machine, address, data))), err
	})
	node.DependsOn, node.Irreplaceable = []string{claim.Key}, true
	if machine.Status.Ledger.Adoption != nil {
		claim.Create, node.Create = nil, nil
	}
	if cluster == nil || !machine.IsControlPlane() || cluster.Spec.Provider.SSH.Endpoint.VirtualIP == "" {
		return []engine.Resource{claim, node}
	}

	candidate := p.resource(candidateKind, machine, func(ref engine.Ref, _ *v1alpha1.Ledger) (call, error) {
		return callOf("add_member", ref.Owner), nil
	})
	candidate.DependsOn = []string{node.Key}
	return []engine.Resource{claim, node, candidate}
}

// resource declares what one call makes.
func (p *Provider) resource(k kind, machine *v1alpha1.Machine, making func(engine.Ref, *v1alpha1.Ledger) (call, error)) engine.Resource {
	location := machine.Annotations[v1alpha1.HostAnnotation]
	// Once there is a claim, an edit of the annotation must not send the rest to another host.
	if claim := machine.Status.Ledger.Entry(claimKind.key); claim != nil && claim.State.MayExist() {
		location = claim.Location
	}
	return engine.Resource{
		Key: k.key, Type: k.name, Name: machine.Name, Location: location,
		Create: func(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) (engine.Found, error) {
			host, hostErr := serverAt(ref.Location)
			c, err := making(ref, ledger)
			if err = cmp.Or(hostErr, err); err != nil {
				return engine.Found{}, &engine.Error{Class: v1alpha1.Invalid, Err: err}
			}
			defer p.promises.drop(host.address)
			defer p.session.forget(host)
			f, err := p.session.ask(ctx, host, c)
			if _, unsent := errors.AsType[unreached](err); unsent && !engine.IsRefusal(err) {
				return engine.Found{}, &engine.Error{Class: v1alpha1.NotFound, Err: err, Fix: engine.FixFor(err)}
			} else if err != nil {
				return engine.Found{}, err
			}
			if found := k.found(f, ref.Owner); found != nil {
				return found[0], nil
			}
			return engine.Found{}, engine.Errorf(v1alpha1.InUse, "%s has just been claimed by machine %s", host, f.claim.Name).WithFix("nothing: another host is chosen.")
		},
	}
}

// startingFiles returns the archive that the scripts' start reads.
func (p *Provider) startingFiles(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, address netip.Addr, data bootstrap.Data) []byte {
	var settings, routes []byte
	set := func(name, value string) { settings = fmt.Appendf(settings, "%s=%s\n", name, bootstrap.Quote(value)) }
	set("provider_id", p.ProviderID(machine))
	set("node_address", address.String())
	set("containerd_root", "/var/lib/containerd/slipway")
	set("shared_kernel", strconv.FormatBool(cluster.Spec.Provider.SSH.SharedKernel))
	set("virtual_ip", cluster.Spec.Provider.SSH.Endpoint.VirtualIP)
	set("lease", virtualip.Lease(machine.Status.Ledger.Owner))
	private := data.Private
	if pods := routedPods(cluster); pods.IsValid() && address.IsValid() {
		set("pods", pods.String())
		routes = podRoutes(pods, address, cluster.Spec.Provider.SSH.Endpoint.VirtualIP)
		private = append([]bootstrap.File{bootstrap.RoutedPodNetwork(podRange(pods, address))}, private...)
	}
	return bootstrap.Archive([]bootstrap.File{
		{Path: "settings", Mode: 0o600, Content: settings},
		{Path: "routes", Mode: 0o600, Content: routes},
		{Path: "user-data", Mode: 0o600, Content: data.Script},
		{Path: "private.tar.gz", Mode: 0o600, Content: bootstrap.Archive(private)},
	})
}
