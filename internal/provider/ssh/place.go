package ssh

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// Place implements provider.Pool.
func (p *Provider) Place(ctx context.Context, cluster *v1alpha1.Cluster, machine *v1alpha1.Machine) (string, *v1alpha1.Wait) {
	if cluster == nil {
		return "", &v1alpha1.Wait{Reason: v1alpha1.NoPoolReason, Message: "SSH hosts are listed in a Cluster, and this machine has none", Fix: "label it " + v1alpha1.ClusterNameLabel + "=CLUSTER."}
	}
	if pods := routedPods(cluster); pods.IsValid() && pods.Bits() > v1alpha1.NarrowestSSHPods {
		return "", &v1alpha1.Wait{
			Reason: v1alpha1.PodRangeTooSmallReason, Message: fmt.Sprintf("the pods' range %s is too small to share out by address", pods),
			Fix: fmt.Sprintf("create the cluster with a /%d or wider, or with a pod network of your own.", v1alpha1.NarrowestSSHPods),
		}
	}
	if _, err := p.session.signer(); err != nil {
		return "", &v1alpha1.Wait{Reason: string(engine.ClassOf(err)), Message: err.Error(), Fix: engine.FixFor(err)}
	}
	owner, pool := machine.Status.Ledger.Owner, cluster.Spec.Provider.SSH.Hosts
	sightings := survey(ctx, pool, p.session.recall)
	var peer netip.Addr
	for _, host := range sightings {
		if host.claim.Owner != "" && host.claim.Owner == owner {
			return host.seen.location(), nil
		} else if host.claim.Owner != "" && host.claim.Cluster == cluster.Status.Ledger.Owner {
			peer = host.address.Addr()
		}
	}

	var reasons []string
	fix := "add a host to spec.provider.ssh.hosts, or free one."
	for _, i := range candidates(pool, machine) {
		host := sightings[i]
		if host.err != nil {
			reasons, fix = append(reasons, withLoginFix(host.err).Error()), "correct that, or "+strings.TrimPrefix(fix, "correct that, or ")
			continue
		}
		why := cmp.Or(host.unfit(cmp.Or(machine.Spec.Version, cluster.Spec.Version), cluster.Spec.Provider.SSH.SharedKernel), misplaced(cluster, machine.IsControlPlane(), host.address, peer))
		if why == "" && !p.promises.give(host.seen.address, owner) {
			why = "is being claimed by another machine"
		}
		if why == "" {
			if wait := p.checkVirtualIP(ctx, cluster, host.seen, peer); wait != nil {
				return "", wait
			}
			return host.seen.location(), nil
		}
		reasons = append(reasons, host.seen.String()+" "+why)
	}
	if reasons == nil {
		return "", &v1alpha1.Wait{Reason: v1alpha1.NoFreeHostReason, Message: "no host of the pool has its hostLabels", Fix: "label a host in spec.provider.ssh.hosts, or correct hostLabels."}
	}
	const shown = 8
	if len(reasons) > shown {
		reasons = append(reasons[:shown], fmt.Sprintf("and %d more", len(reasons)-shown))
	}
	return "", &v1alpha1.Wait{Reason: v1alpha1.NoFreeHostReason, Message: "no host of the pool is free: " + strings.Join(reasons, "; "), Fix: fix}
}

// candidates returns the indices of the hosts that have a machine's labels. Those with
// the fewest come first, which leaves the others to the machines that ask for them.
func candidates(pool []v1alpha1.SSHHost, machine *v1alpha1.Machine) (indices []int) {
	var wanted map[string]v1alpha1.LabelValue
	if chosen := machine.Spec.Provider; chosen != nil && chosen.SSH != nil {
		wanted = chosen.SSH.HostLabels
	}
	for i, host := range pool {
		matches := true
		for key, value := range wanted {
			own, has := host.Labels[key]
			matches = matches && has && own == value
		}
		if matches {
			indices = append(indices, i)
		}
	}
	slices.SortStableFunc(indices, func(a, b int) int { return len(pool[a].Labels) - len(pool[b].Labels) })
	return indices
}

// checkVirtualIP keeps a new cluster from taking an address that something has.
func (p *Provider) checkVirtualIP(ctx context.Context, cluster *v1alpha1.Cluster, from server, peer netip.Addr) *v1alpha1.Wait {
	address := cluster.Spec.Provider.SSH.Endpoint.VirtualIP
	if address == "" || peer.IsValid() || cluster.Initialized() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*loginTimeout)
	defer cancel()
	answer, _, err := p.session.run(ctx, from, callOf("answers", address))
	if err != nil {
		return &v1alpha1.Wait{Reason: v1alpha1.NoFreeHostReason, Message: err.Error(), Fix: "correct that."}
	}
	if strings.TrimSpace(answer) == "" {
		return nil
	}
	return &v1alpha1.Wait{
		Reason: v1alpha1.VirtualIPInUseReason, Message: "something has the virtual IP " + address + " already",
		Fix: "free that address, or create the cluster with another.",
	}
}

// promises keep machines that are placed at the same moment from racing for one host. The claim on the host is what decides.
type promises struct {
	mutex     sync.Mutex
	byAddress map[string]promise
}

type promise struct {
	owner string
	at    time.Time
}

func (p *promises) give(address, owner string) bool {
	const lifetime = 10 * time.Second
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if last := p.byAddress[address]; last.owner != owner && time.Since(last.at) < lifetime {
		return false
	}
	p.byAddress[address] = promise{owner, time.Now()}
	return true
}

func (p *promises) drop(address string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.byAddress, address)
}
