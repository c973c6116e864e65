//go:build linux

package openstack_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/rack"
)

func TestRealNodesFormAClusterFromTheUserData(t *testing.T) {
	for state, isDown := range map[string]bool{"up": false, "down": true} {
		t.Run("deleted with its API "+state, func(t *testing.T) {
			lab.Sample(t, 10)
			p := newTenant(t, "")
			// Another cluster of the same name has a Service of the same name.
			other := p.Plane(t).Build().Cluster().Status.Ledger
			p.addBalancer(cloudName(other.Owner), &other)
			othersVolume := p.addVolume(cloudName(other.Owner), "pvc-scratch")
			t.Cleanup(func() { p.deleteVolume(othersVolume) })
			user := p.user()
			hosts := rack.Start(t, rack.Cloud{Look: func() (string, []rack.Instance, error) { return p.instancesBesides(other.Owner) }})
			user.Run("%s --wait=false %s", create, rack.Flags(isDown, *lab.Full))
			api := rack.Finish(t, user)
			lab.Eventually(t, func() error {
				server := lab.Must(servers.Get(ctx, p.Compute, user.Machines("")[0].Status.Ledger.ID("host")).Extract())
				if items := slices.Sorted(maps.Keys(server.Metadata)); !slices.Equal(items, []string{"slipway.dev", "slipway.dev:placement"}) {
					return fmt.Errorf("the metadata has %q, want the mark and the placement with no key", items)
				}
				return nil
			})

			ledger := user.Cluster("shop").Status.Ledger
			name := cloudName(ledger.Owner)
			controller := lab.Must(api.AppsV1().DaemonSets("kube-system").Get(ctx, "cloud-controller-manager", metav1.GetOptions{}))
			lab.AssertContains(t, strings.Join(controller.Spec.Template.Spec.Containers[0].Args, " "), "--cluster-name="+name)
			config := lab.Must(api.CoreV1().Secrets("kube-system").Get(ctx, controller.Spec.Template.Spec.Volumes[0].Secret.SecretName, metav1.GetOptions{}))
			lab.AssertContains(t, string(config.Data["cloud.conf"]), "lb-provider = ", "create-monitor = true")
			rack.AddService(t, api, corev1.LoadBalancerIngress{IP: p.addBalancer(name, &ledger)})
			retained := p.addVolume(name, "pvc-retained")
			rack.AddVolume(t, api, "pvc-retained", "cinder.csi.openstack.org", retained, corev1.PersistentVolumeReclaimRetain)
			rack.AddVolume(t, api, "pvc-scratch", "cinder.csi.openstack.org", p.addVolume(name, "pvc-scratch"), corev1.PersistentVolumeReclaimDelete)
			if isDown {
				user.Await("delete cluster shop --dry-run", "default/web", "pvc-scratch", retained+" has the reclaim policy Retain")
				hosts.PowerOff()
			}
			lab.AssertContains(t, user.Run("delete cluster shop --yes --timeout 3m"), "Kept", retained)
			p.deleteVolume(retained)
		})
	}
}

// instancesBesides returns the API's address and the servers of the project's clusters, but for one.
func (p *tenant) instancesBesides(cluster string) (address string, instances []rack.Instance, _ error) {
	page, err := servers.List(p.Compute, servers.ListOpts{Status: "ACTIVE"}).AllPages(ctx)
	if err != nil {
		return "", nil, err
	}
	active := slices.DeleteFunc(lab.Must(servers.ExtractServers(page)), func(server servers.Server) bool { return strings.HasSuffix(server.Metadata["slipway.dev"], cluster) })
	if len(active) == 0 {
		return "", nil, nil
	}
	for _, ip := range lab.Must(floatingips.ExtractFloatingIPs(lab.Must(floatingips.List(p.Network, nil).AllPages(ctx)))) {
		if strings.Contains(ip.Description, ":api-address:") && !strings.HasSuffix(ip.Description, cluster) && ip.PortID != "" {
			address = ip.FloatingIP
		}
	}
	members := p.memberAddresses(cluster)
	for _, server := range active {
		own := regexp.MustCompile(`\b10\.6\.[0-9.]+`).FindString(fmt.Sprint(server.Addresses))
		instances = append(instances, rack.Instance{
			ID: server.ID, Name: server.Name, Metadata: p.metadataOf(server.ID),
			Address: own, Serves: slices.Contains(members, own),
			UserData: func() []byte {
				data := lab.Must(p.cloud.UserData(ctx, server.ID))
				rack.AssertHoldsNoKey(p.t, data)
				return data
			},
		})
	}
	return address, instances, nil
}

// memberAddresses has none of a pool that goes meanwhile.
func (p *tenant) memberAddresses(besides string) (addresses []string) {
	for _, pool := range lab.Must(pools.ExtractPools(lab.Must(pools.List(p.LoadBalancer, nil).AllPages(ctx)))) {
		if strings.HasSuffix(pool.Name, besides) {
			continue
		}
		if page, err := pools.ListMembers(p.LoadBalancer, pool.ID, nil).AllPages(ctx); err == nil {
			for _, member := range lab.Must(pools.ExtractMembers(page)) {
				addresses = append(addresses, member.Address)
			}
		}
	}
	return addresses
}

func (p *tenant) metadataOf(id string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /openstack/latest/meta_data.json", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(struct {
			UUID string            `json:"uuid"`
			Meta map[string]string `json:"meta"`
		}{id, lab.Must(servers.Get(ctx, p.Compute, id).Extract()).Metadata})
	})
	return routes
}

func TestRealNodesAreRestoredFromASnapshotOfFiveMegabytes(t *testing.T) {
	lab.Sample(t, 8)
	p := newTenant(t, "")
	user := p.user()
	rack.Start(t, rack.Cloud{Look: func() (string, []rack.Instance, error) { return p.instancesBesides("none") }})
	user.Run("%s --wait=false --version %s --workers 0", create, rack.Version)
	rack.Restore(t, user, rack.Finish(t, user))
	user.Run("delete cluster shop --yes --timeout 3m")
}
