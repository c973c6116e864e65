//go:build linux

package vsphere_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/rack"
	"slipway.dev/slipway/test/vspherelab"
)

// vmtoolsd stands in for that of open-vm-tools.
const vmtoolsd = `#!/bin/bash
curl -fsS --noproxy '*' --data-binary @- http://169.254.169.254/ <<<"$2"
`

// backdoor is how a guest reads and writes its guestinfo.
func (s *site) backdoor(vm mo.VirtualMachine) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		words := strings.Fields(string(lab.Must(io.ReadAll(request.Body))))
		var now mo.VirtualMachine
		err := property.DefaultCollector(s.Admin).RetrieveOne(ctx, vm.Self, []string{"config"}, &now)
		switch {
		case err != nil || !strings.HasPrefix(words[1], "guestinfo."):
		case words[0] == "info-set" && len(words) == 3 && s.Set(vm, words[1], words[2]) == nil:
			return
		case words[0] == "info-get" && vspherelab.Setting(now, words[1]) != "":
			fmt.Fprintln(w, vspherelab.Setting(now, words[1]))
			return
		}
		http.Error(w, "No value found", http.StatusNotFound)
	}
}

// startRack boots each virtual machine that is on, as cloud-init would from its guestinfo.
func (s *site) startRack() *rack.Rack {
	if notIsolated != nil {
		lab.Missing(s.t, "real nodes cannot run here: %v", notIsolated)
	}
	s.NoDHCP = true
	return rack.Start(s.t, rack.Cloud{OwnEndpoint: true, Look: func() (_ string, instances []rack.Instance, _ error) {
		machines, err := s.VMs()
		for _, vm := range machines {
			if vm.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOn {
				continue
			}
			var metadata struct {
				Hostname string `json:"local-hostname"`
			}
			lab.Check(s.t, json.Unmarshal(lab.Must(base64.StdEncoding.DecodeString(vspherelab.Setting(vm, "guestinfo.metadata"))), &metadata))
			instances = append(instances, rack.Instance{
				ID: vm.Self.Value, Name: metadata.Hostname, Metadata: s.backdoor(vm), Programs: map[string]string{"vmtoolsd": vmtoolsd},
				Leased: func(address string) { s.Report(vm, address) },
				UserData: func() []byte {
					data := lab.Must(base64.StdEncoding.DecodeString(vspherelab.Setting(vm, "guestinfo.userdata")))
					rack.AssertHoldsNoKey(s.t, data)
					return data
				},
			})
		}
		return "", instances, err
	}})
}

// run runs a command that waits for nodes, and meanwhile does the cloud controller's part.
func run(t *testing.T, user *lab.User, api kubernetes.Interface, commandLine string) {
	t.Helper()
	ended := make(chan error, 1)
	go func() {
		_, err := user.Try("%s", commandLine)
		ended <- err
	}()
	for ; len(ended) == 0; time.Sleep(time.Second) {
		_ = rack.InitializeNodes(t, api, map[string]string{}) // The API is away while its address moves.
	}
	lab.Check(t, <-ended)
}

func TestRealNodesFormAClusterFromGuestinfo(t *testing.T) {
	lab.Sample(t, 5)
	s := newSite(t, template)
	user := s.user()
	user.Run("create cluster shop --provider vsphere --image ubuntu --virtual-ip %s --wait=false %s", s.startRack().FreeAddress(0), rack.Flags(false, *lab.Full))
	api := rack.Finish(t, user)
	for _, vm := range lab.Must(s.VMs()) {
		if left := vspherelab.Setting(vm, "guestinfo.userdata") + vspherelab.Setting(vm, "guestinfo.slipway.files"); left != "" {
			t.Errorf("%s is ready, and its guestinfo has %d bytes of secrets", vm.Name, len(left))
		}
	}
	first, worker := user.Machines("-l slipway.dev/control-plane")[0], user.Machines("-l !slipway.dev/control-plane")[0]
	lab.AssertContains(t, user.Run("logs machine %s", worker.Name), "slipway-bootstrap: done")
	config := lab.Must(api.CoreV1().Secrets("kube-system").Get(ctx, "cloud-config", metav1.GetOptions{})).Data
	name := provider.CloudName(user.Cluster("shop"))
	lab.AssertContains(t, string(config["csi.conf"]), `cluster-id = "`+name, `password = "pass\"wo\\rd $HOME"`, `datacenters = "DC0"`)

	vm := s.VM(worker.Name + "-*")
	retained := s.AddVolume(name, "pvc-retained", vm)
	rack.AddVolume(t, api, "pvc-retained", "csi.vsphere.vmware.com", retained, corev1.PersistentVolumeReclaimRetain)
	rack.AddVolume(t, api, "pvc-scratch", "csi.vsphere.vmware.com", s.AddVolume(name, "pvc-scratch", vm), corev1.PersistentVolumeReclaimDelete)
	if *lab.Full {
		if rules := s.Rules(); len(rules) != 1 || len(rules[0].Vm) != 3 {
			t.Errorf("the control plane is not in one rule: %v", rules)
		}
		run(t, user, api, "delete machine "+first.Name+" --yes --timeout 4m")
	}
	run(t, user, api, "scale cluster shop --workers 0 --timeout 6m")
	lab.AssertContains(t, user.Run("delete cluster shop --yes --timeout 3m"), "Kept", retained)
	lab.AssertContains(t, strings.Join(s.List(t), "\n"), retained+".vmdk")
	s.DeleteVolume(retained)
}

func TestOfTwoRealClustersInOneFolderOneIsDeletedAndTheOtherRestored(t *testing.T) {
	lab.Sample(t, 8)
	s := newSite(t, template)
	user, hosts := s.user(), s.startRack()
	for i, name := range []string{"blog", "shop"} {
		user.Run("create cluster %s --provider vsphere --image ubuntu --virtual-ip %s --wait=false %s", name, hosts.FreeAddress(i), rack.Flags(true, false))
	}
	api := rack.Finish(t, user)
	_, config := user.SaveKubeconfig("kubeconfig blog")
	lab.Eventually(t, func() error {
		time.Sleep(time.Second)
		if err := rack.InitializeNodes(t, kubernetes.NewForConfigOrDie(config), map[string]string{}); err != nil || v1alpha1.IsReady(user.Cluster("blog")) {
			return err
		}
		return errors.New(user.Run("why cluster blog"))
	})
	user.Run("delete cluster blog --yes --timeout 2m")
	rack.Restore(t, user, api)
	user.Run("delete cluster shop --yes --timeout 2m")
}
