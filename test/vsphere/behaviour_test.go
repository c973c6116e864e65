//go:build linux

package vsphere_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/object"
	vimsession "github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/vspherelab"
	"slipway.dev/slipway/test/wire"
)

func TestWhatStopsACloneIsNamedAndHoldsUpNoDelete(t *testing.T) {
	for name, given := range map[string]struct {
		settings string
		prepare  func(*site)
		says     string
	}{
		"the clone privilege":    {template, func(s *site) { s.Revoke("VirtualMachine.Provisioning.DeployTemplate") }, "lacks VirtualMachine.Provisioning.DeployTemplate"},
		"the power-on privilege": {template, func(s *site) { s.Revoke("VirtualMachine.Interact.PowerOn") }, "lacks VirtualMachine.Interact.PowerOn"},
		"a full datastore":       {template, func(s *site) { s.FailClones(&types.NoDiskSpace{}) }, "free some of the resource pool or the datastore"},
		"a full cluster": {template, func(s *site) {
			s.Faults.AddRule(&simulator.FaultInjectionRule{
				MethodName: "PowerOnVM_Task", ObjectType: "*", ObjectName: "*", Probability: 1, Enabled: true, FaultType: simulator.FaultTypeCustom, Fault: &types.InsufficientMemoryResourcesFault{},
			})
		}, "free some of the resource pool"},
		"the template":       {"template: ubunut", nil, `there is no template "ubunut"`},
		"the library item":   {"libraryItem: images/none", nil, `there is no libraryItem "images/none"`},
		"the network":        {template + ", networks: [{name: none}]", nil, `there is no network "none"`},
		"the storage policy": {template + ", storagePolicy: gold", nil, `there is no storagePolicy "gold"`},
		"a snapshot":         {template + ", clone: Linked", nil, "has no snapshot"},
		"a smaller disk":     {template + ", diskGiB: 1", nil, "cannot shrink"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, given.settings)
			if given.prepare != nil {
				given.prepare(s)
			}
			assertWaits(t, s.Plane(t), given.says)
		})
	}
}

func TestADeleteThatOvertakesACloneWaitsForIt(t *testing.T) {
	for _, mishap := range []wire.Mishap{"", wire.LoseReply, wire.Crash} {
		t.Run("with the mishap "+string(mishap), func(t *testing.T) {
			s := newSite(t, template)
			p := s.Plane(t)
			release := s.HoldTasks()
			s.Bed.Tap.Set(wire.Rule{Actions: "vim:CloneVM_Task", Mishap: mishap, Times: 1})
			p.Run(func() bool { return p.Actions(func(call wire.Call) bool { return call.Writes }) != nil })
			for p.Delete(); p.Now().Before(time.Now().Add(time.Hour)); p.Skip(5 * time.Minute) {
				p.Round()
			}
			lab.AssertContains(t, p.String(), "its clone, task-", "has to end first")
			if release(); len(lab.Must(s.VMs())) != 1 {
				t.Error("the clone has not made just one virtual machine")
			}
		})
	}
}

func TestACloneThatFailsLateSaysWhy(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t)
	release := s.HoldTasks()
	assertWaits(t, p, "vCenter is cloning it")
	s.FailClones(&types.NoDiskSpace{})
	release()
	assertWaits(t, p, "NoDiskSpace")
}

func TestASlowDestroyIsAskedForOnce(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t).Build()
	release := s.HoldTasks()
	s.Bed.Tap.Set(wire.Rule{Actions: "vim:Destroy_Task", Mishap: wire.LoseReply})
	assertWaits(t, p.Delete(), "the cloud is deleting it")
	release()
	p.Finish()
	if calls := slices.DeleteFunc(p.Calls, func(call wire.Call) bool { return call.Action != "vim:Destroy_Task" }); len(calls) != 1 {
		t.Errorf("it was asked for %d times", len(calls))
	}
}

func TestAMachineIsFoundWhateverBecomesOfIt(t *testing.T) {
	for name, befall := range map[string]func(*site, *object.VirtualMachine){
		"renamed and moved": func(s *site, vm *object.VirtualMachine) {
			s.Finish(vm.Rename(ctx, "renamed"))
			s.Finish(lab.Must(s.Finder().DefaultFolder(ctx)).MoveInto(ctx, []types.ManagedObjectReference{vm.Reference()}))
		},
		"powered off": func(s *site, vm *object.VirtualMachine) { s.Finish(vm.PowerOff(ctx)) },
		"unmarked":    func(s *site, vm *object.VirtualMachine) { lab.Check(s.t, s.Set(vm, "slipway.mark", "")) },
		"orphaned": func(s *site, vm *object.VirtualMachine) {
			s.Finish(vm.PowerOff(ctx))
			s.SetConnection(vm, types.VirtualMachineConnectionStateOrphaned)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, template)
			befall(s, s.firstVM(s.Plane(t).Build()))
		})
	}
}

func TestWhatIsOutOfSightOrOutOfReachIsWaitedFor(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t).Build()
	vm := s.firstVM(p)
	show := s.Hide(vm)
	assertWaits(t, p.Delete(), "lacks System.Read")
	show()
	s.SetConnection(vm, types.VirtualMachineConnectionStateDisconnected)
	assertWaits(t, p, "as disconnected, so it may still run", "reconnect its host")
	s.SetConnection(vm, types.VirtualMachineConnectionStateConnected)
}

func TestACloneThatEndsOutOfSightIsNotTakenForGone(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t)
	release := s.HoldTasks()
	assertWaits(t, p, "vCenter is cloning it")
	release()
	show := s.Hide(s.firstVM(p))
	assertWaits(t, p.Delete(), "lacks System.Read")
	show()
}

func TestAtRestNoMachineListsTheWholeVCenterForItsRule(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t).Build()
	listings := func() (count int) {
		from := len(p.Calls)
		p.Skip(2 * time.Minute)
		p.Round()
		for _, call := range p.Calls[from:] {
			if call.Action == "vim:CreateContainerView" {
				count++
			}
		}
		return count
	}
	// One is the listing that all machines share.
	if listings(); listings() > 1 {
		t.Errorf("a round at rest lists it %d times", listings())
	}
}

func TestAMachineThatArrivesWithNoStatusIsNotClonedAgain(t *testing.T) {
	s := newSite(t, staticRange)
	p := s.Plane(t).Build()
	before, machine := s.List(t), p.Machines()[0].DeepCopy()
	address := machine.Status.Addresses[0].Address
	machine.Status = v1alpha1.MachineStatus{}
	lab.Check(t, p.User.Status().Update(ctx, machine))
	p.Run(func() bool { return len(p.Machines()[0].Status.Addresses) > 0 })
	s.AssertListing(t, before)
	if now := p.Machines()[0].Status.Addresses; len(now) == 0 || now[0].Address != address {
		t.Errorf("it had %s, and now has %v", address, now)
	}
}

func TestAUsersCloneOfANodeIsUntouched(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t).Build()
	node := s.firstVM(p)
	name := s.Read(node).Name
	s.Finish(node.Rename(ctx, "renamed"))
	copied := s.Clone(node, name)
	if vspherelab.Setting(s.Read(copied), "slipway.mark") == "" {
		t.Fatal("the copy has no mark")
	}
	p.Delete().Finish()
	if tagged := lab.Must(p.Provider().Inventory(ctx)); len(tagged) > 0 || s.Read(copied).Runtime.PowerState != types.VirtualMachinePowerStatePoweredOn {
		t.Errorf("the copy is off, or counts as Slipway's: %v", tagged)
	}
	s.Destroy(copied)
}

// hasRun gives the cluster the ledger of one whose API has been up.
func hasRun(t *testing.T, p *conformance.Plane, volumes ...v1alpha1.InventoryVolume) {
	cluster := p.Cluster()
	engine.ArmSearch(&cluster.Status.Ledger)
	cluster.Status.Ledger.Inventory = &v1alpha1.Inventory{Volumes: volumes}
	lab.Check(t, p.User.Status().Update(ctx, cluster))
}

func TestVolumesGoByTheirPersistentVolumes(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t).Build()
	name, vm := provider.CloudName(p.Cluster()), s.firstVM(p)
	retained, scratch := s.AddVolume(name, "pvc-retained", vm), s.AddVolume(name, "pvc-scratch", vm)
	unknown, namesakes := s.AddVolume(name, "pvc-unknown", nil), s.AddVolume("shop", "pvc-scratch", vm)
	hasRun(t, p, v1alpha1.InventoryVolume{Name: "pvc-retained", ID: retained, Retain: true}, v1alpha1.InventoryVolume{Name: "pvc-scratch", ID: scratch})
	p.Delete().Finish()
	left := strings.Join(s.List(t), "\n")
	for _, id := range []string{retained, unknown, namesakes} {
		lab.AssertContains(t, left, "volume "+id, "/"+id+".vmdk")
		s.DeleteVolume(id)
	}
	if !slices.Equal(p.Stayed, []string{"Kept volume", "Kept volume"}) {
		t.Errorf("the delete tells of %q", p.Stayed)
	}
}

func TestAUsersDiskInTheMachinesFolderIsDetached(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t).Build()
	vm := s.firstVM(p)
	devices, datastore := lab.Must(vm.Device(ctx)), lab.Must(s.Finder().Datastore(ctx, vspherelab.Datastore))
	file := s.Read(vm).Name + "/data.vmdk"
	disk := devices.CreateDisk(lab.Must(devices.FindDiskController("")), datastore.Reference(), datastore.Path(file))
	disk.CapacityInKB = 1024
	lab.Check(t, vm.AddDevice(ctx, disk))
	s.Revoke("VirtualMachine.Inventory.Delete")
	assertWaits(t, p.Delete(), "lacks VirtualMachine.Inventory.Delete")
	if left := lab.Must(vm.Device(ctx)).SelectByType(disk); len(left) != 1 {
		t.Errorf("%d disks would be destroyed", len(left))
	}
	s.Finish(vm.Destroy(ctx))
}

func TestAUsersDiskInThePlaceOfTheMachinesOwnIsDetached(t *testing.T) {
	s := newSite(t, template+", dataDisksGiB: [1]")
	p := s.Plane(t).Build()
	vm := s.firstVM(p)
	disks := lab.Must(vm.Device(ctx)).SelectByType(&types.VirtualDisk{})
	disk, _ := disks[len(disks)-1].(*types.VirtualDisk)
	backing, _ := disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo)
	backing.Uuid = "6000C290-0000-0000-0000-000000000001" // It has the key, and is another disk.
	lab.Check(t, vm.EditDevice(ctx, disk))
	s.Revoke("VirtualMachine.Inventory.Delete")
	assertWaits(t, p.Delete(), "lacks VirtualMachine.Inventory.Delete")
	if left := lab.Must(vm.Device(ctx)).SelectByType(disk); len(left) != 1 {
		t.Errorf("%d disks would be destroyed", len(left))
	}
	s.Finish(vm.Destroy(ctx))
}

func TestTheBedDestroysAnAttachedVolumeWithItsMachine(t *testing.T) {
	s := newSite(t, template)
	vm := s.Clone(s.VM(vspherelab.Template), "own")
	id := s.AddVolume("shop", "pvc-1", vm)
	s.Finish(vm.PowerOff(ctx))
	user := lab.Must(govmomi.NewClient(ctx, &url.URL{Scheme: "https", Host: s.Address, Path: "/sdk", User: url.UserPassword(vspherelab.User, vspherelab.Password)}, true))
	s.Finish(object.NewVirtualMachine(user.Client, vm.Reference()).Destroy(ctx))
	if left := strings.Join(s.List(t), " "); strings.Contains(left, id+".vmdk") {
		t.Errorf("the disk is left: %s", left)
	}
}

func TestACloneHasWhatItsSettingsSay(t *testing.T) {
	s := newSite(t, `libraryItem: images/noble, cpus: 4, memoryMiB: 8192, diskGiB: 50, dataDisksGiB: [2, 3], networks: [{name: VM Network}]`)
	s.AddLibraryItem("images", "noble")
	pool := lab.Must(lab.Must(s.Finder().ResourcePool(ctx, vspherelab.Pool)).Create(ctx, "east", types.DefaultResourceConfigSpec()))
	s.Cluster.Spec.Provider.VSphere.FailureDomains = []v1alpha1.VSphereFailureDomain{{Name: "east", VSpherePlace: v1alpha1.VSpherePlace{
		ResourcePool: vspherelab.Pool + "/east", StoragePolicy: "vSAN Default Storage Policy", Networks: []v1alpha1.VSphereNetwork{{Name: vspherelab.Network}, {Name: "VM Network"}},
	}}}
	vm := s.Read(s.firstVM(s.Plane(t).Build()))
	devices := object.VirtualDeviceList(vm.Config.Hardware.Device)
	var sizes []int64
	for _, device := range devices {
		if disk, ok := device.(*types.VirtualDisk); ok {
			sizes = append(sizes, disk.CapacityInKB>>20)
		}
	}
	slices.Sort(sizes)
	got := fmt.Sprint(vm.Config.Hardware.NumCPU, vm.Config.Hardware.MemoryMB, sizes, len(devices.SelectByType(&types.VirtualEthernetCard{})), *vm.ResourcePool, *vm.Parent)
	if want := fmt.Sprint(4, 8192, []int{2, 3, 50}, 2, pool.Reference(), lab.Must(s.Finder().Folder(ctx, vspherelab.Folder)).Reference()); got != want {
		t.Errorf("it has %s; want %s", got, want)
	}
}

func TestALinkedCloneStartsFromTheSnapshot(t *testing.T) {
	// A full clone would be refused a disk so small.
	s := newSite(t, "template: base, clone: Auto, diskGiB: 1")
	base := s.Clone(s.VM(vspherelab.Template), "base")
	s.Finish(base.CreateSnapshot(ctx, "first", "", false, false))
	s.Plane(t).Build()
}

const staticRange = template + ", networks: [{name: VM Network, static: {first: 10.1.0.1, last: 10.1.0.5, prefixLength: 24, gateway: 10.1.0.1, dnsServers: [10.1.0.53]}}]"

func TestNoAddressIsGivenTwice(t *testing.T) {
	s := newSite(t, staticRange)
	stranger := s.Clone(s.VM(vspherelab.Template), "stranger")
	s.Report(stranger, "10.1.0.3")
	var addresses []string
	for range 3 {
		p := s.Plane(t).Build()
		address := p.Machines()[0].Status.Addresses[0].Address
		metadata := lab.Must(base64.StdEncoding.DecodeString(vspherelab.Setting(s.Read(s.firstVM(p)), "guestinfo.metadata")))
		lab.AssertContains(t, string(metadata), `"dhcp4":false`, `"addresses":["`+address+`/24"]`, `"via":"10.1.0.1"`, `"10.1.0.53"`)
		addresses = append(addresses, address)
	}
	if !slices.Equal(addresses, []string{"10.1.0.2", "10.1.0.4", "10.1.0.5"}) {
		t.Errorf("the machines have %v", addresses)
	}
	assertWaits(t, s.Plane(t), "no address from 10.1.0.1 to 10.1.0.5 is free")
}

func TestAnAddressThatAnotherPlaneTakesMeanwhileIsGivenUp(t *testing.T) {
	s := newSite(t, staticRange)
	rival := s.Clone(s.VM(vspherelab.Template), "rival")
	writes := 0
	s.Bed.Tap.OnWrite(func() {
		if writes++; writes == 2 { // The first is the clone, and this is the claim.
			s.Report(rival, "10.1.0.2")
		}
	})
	if got := s.Plane(t).Build().Machines()[0].Status.Addresses[0].Address; got != "10.1.0.3" {
		t.Errorf("the machine has %s", got)
	}
}

func TestASessionIsReusedAndRenewed(t *testing.T) {
	s := newSite(t, template)
	p := s.Plane(t).Build()
	keys, logins := s.Sessions()
	lab.Check(t, vimsession.NewManager(s.Admin).TerminateSession(ctx, keys))
	p.Delete().Finish()
	// Each version of the Secret has a session, and its finalizer makes a second.
	if _, later := s.Sessions(); logins > 2 || later != logins+1 {
		t.Errorf("it has logged in %d times for the create, and %d in all", logins, later)
	}
}

func TestBadCredentialsAreNamedAndLockNoAccount(t *testing.T) {
	for name, given := range map[string]struct {
		spoil func(*site)
		says  string
	}{
		"password": {func(s *site) { s.Secrets[0].Data["password"] = []byte("wrong") }, "does not take the password of"},
		"no CA":    {func(s *site) { delete(s.Secrets[0].Data, "ca.crt") }, "check and pin its thumbprint"},
		"thumbprint": {func(s *site) {
			s.Cluster.Spec.Provider.VSphere.Credentials.Thumbprint = "00" + strings.Repeat(":00", 19)
		}, "does not have the pinned thumbprint"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, template)
			given.spoil(s)
			lab.AssertContains(t, s.Plane(t).Stall(), given.says)
			if _, logins := s.Sessions(); logins > 2 || logins > 0 && name != "password" {
				t.Errorf("the password was sent %d times", logins)
			}
		})
	}
}
