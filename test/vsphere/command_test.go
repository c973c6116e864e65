//go:build linux

package vsphere_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/vspherelab"
)

// create is the command for a cluster whose API never answers.
const create = "create cluster %s --provider vsphere --image " + vspherelab.Template + " --endpoint 127.0.0.1:1 --wait=false"

const firstMachineWaits = "kubeadm is starting the control plane"

func TestTheDoctorChecksEachObjectAndLogsOut(t *testing.T) {
	s := newSite(t, template)
	user := s.user()
	lab.AssertContains(t, user.Run("doctor --provider vsphere --image ubuntu"), "govc role.create slipway")
	s.Revoke("Resource.AssignVMToPool")
	_, err := user.Try("doctor --provider vsphere --image ubunut --datastore none")
	lab.AssertContains(t, fmt.Sprint(err), `no template "ubunut"`, `no datastore "none"`)
	report := lab.Must(user.Command("doctor", "--provider", "vsphere").CombinedOutput())
	lab.AssertContains(t, string(report), "lacks Resource.AssignVMToPool on the resourcePool")
	_, err = user.Try("create cluster shop --provider vsphere --image ubunut --virtual-ip 192.0.2.9")
	lab.AssertContains(t, fmt.Sprint(err), "nothing was made", `no template "ubunut"`)
	user.Run("plane stop")
	if open, logins := s.Sessions(); open != nil || logins == 0 {
		t.Errorf("of %d sessions, %d are left", logins, len(open))
	}
}

func TestTwoClustersShareAFolderAndOneIsSwept(t *testing.T) {
	s := newSite(t, template)
	user := s.user()
	user.Run(create, "blog")
	user.Await("why cluster blog", firstMachineWaits)
	blog := s.VM("blog-cp-*")
	user.Run(create, "shop")
	user.Await("why cluster shop", firstMachineWaits)
	user.Run("delete cluster shop --yes --timeout 2m")
	lab.AssertContains(t, user.Run("receipt shop --verify"), "virtual-machine", "nothing is left that should not be")
	if left := lab.Must(s.VMs()); len(left) != 1 || left[0].Self != blog.Reference() || left[0].Runtime.PowerState != types.VirtualMachinePowerStatePoweredOn {
		t.Errorf("the other cluster is not whole: %v", s.List(t))
	}

	id := user.Cluster("blog").Status.Ledger.Owner
	user.Run("plane stop")
	if open, _ := s.Sessions(); open != nil {
		t.Error("the plane has not logged out")
	}
	lab.Check(t, os.RemoveAll(user.State))
	lab.AssertContains(t, user.Run("sweep --provider vsphere"), id, "virtual-machine")
	user.Run("sweep --provider vsphere --delete %s --yes", id)
}

func TestAnImportedTemplateIsCreatedAndDeleted(t *testing.T) {
	for _, path := range lab.Templates("vsphere") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := newSite(t, template)
			user := s.user()
			user.Env = nil // The credentials have to come from the imported Secret.
			manifests := user.Import(path, "NAMESPACE=default", "CONTROL_PLANE_ENDPOINT_IP=127.0.0.9", "CPI_IMAGE_K8S_VERSION=v1.34.0", "VSPHERE_SSH_AUTHORIZED_KEY=",
				"VSPHERE_SERVER="+s.Address, "VSPHERE_TLS_THUMBPRINT="+soap.ThumbprintSHA1(s.Certificate), "VSPHERE_USERNAME="+vspherelab.User, "VSPHERE_PASSWORD="+vspherelab.Password,
				"VSPHERE_DATACENTER="+vspherelab.Datacenter, "VSPHERE_DATASTORE="+vspherelab.Datastore, "VSPHERE_FOLDER="+vspherelab.Folder, "VSPHERE_NETWORK="+vspherelab.Network,
				"VSPHERE_RESOURCE_POOL=*/Resources", "VSPHERE_STORAGE_POLICY=", "VSPHERE_TEMPLATE="+vspherelab.Template)
			user.Run("apply -f %s --wait=false", manifests)
			user.Await("why cluster shop", firstMachineWaits)
			if vm := s.Read(s.VM("shop-cp-*")); vm.Config.Hardware.MemoryMB != 8192 {
				t.Errorf("the machine has %d MiB", vm.Config.Hardware.MemoryMB)
			}
			user.Run("delete -f %s --yes --timeout 2m", manifests)
		})
	}
}
