package vspherelab

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/vmware/govmomi/cns"
	cnstypes "github.com/vmware/govmomi/cns/types"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/vcenter"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/test/lab"
)

// Revoke takes a privilege from the User, and returns what gives it back.
func (v *VCenter) Revoke(privilege string) (grant func()) {
	v.change(func() {
		v.granted = slices.DeleteFunc(v.granted, func(other string) bool { return other == privilege })
	})
	return func() { v.change(func() { v.granted = append(v.granted, privilege) }) }
}

// Hide gives the User no access to a virtual machine, and returns what undoes that. Only a listing of all still shows it.
func (v *VCenter) Hide(vm mo.Reference) (show func()) {
	instance := v.Read(vm).Config.InstanceUuid
	v.change(func() { v.hidden[vm.Reference().Value] = instance })
	return func() { v.change(func() { delete(v.hidden, vm.Reference().Value) }) }
}

// HoldTasks keeps each clone and each destroy running, and returns what lets them end.
func (v *VCenter) HoldTasks() (release func()) {
	held := make(chan struct{})
	v.change(func() { v.held = held })
	release = sync.OnceFunc(func() {
		close(held)
		v.tasks.Wait()
	})
	v.t.Cleanup(release)
	return release
}

// FailClones has each clone's task end in a fault, or with nil none.
func (v *VCenter) FailClones(failure types.BaseMethodFault) { v.change(func() { v.failure = failure }) }

// SetConnection says how vCenter stands with a virtual machine.
func (v *VCenter) SetConnection(vm mo.Reference, state types.VirtualMachineConnectionState) {
	v.inner.Map.AtomicUpdate(v.inner, v.inner.Map.Get(vm.Reference()), []types.PropertyChange{{Name: "runtime.connectionState", Val: state}})
}

// Set changes a key of a virtual machine's extraConfig, as its guest can.
func (v *VCenter) Set(vm mo.Reference, key, value string) error {
	task, err := object.NewVirtualMachine(v.Admin, vm.Reference()).Reconfigure(ctx, types.VirtualMachineConfigSpec{ExtraConfig: object.OptionValueListFromMap(map[string]string{key: value})})
	if err != nil {
		return err
	}
	return task.Wait(ctx)
}

// Report has a guest's tools report an address.
func (v *VCenter) Report(vm mo.Reference, address string) {
	lab.Check(v.t, v.Set(vm, "SET.guest.ipAddress", address))
}

// Clone copies a virtual machine as a user would, and powers the copy on.
func (v *VCenter) Clone(source mo.Reference, name string) *object.VirtualMachine {
	spec := types.VirtualMachineCloneSpec{PowerOn: true, Config: &types.VirtualMachineConfigSpec{}}
	spec.Location.Pool = new(lab.Must(v.finder.ResourcePool(ctx, Pool)).Reference())
	v.Finish(v.clone(source.Reference(), lab.Must(v.finder.Folder(ctx, Folder)).Reference(), name, spec))
	return v.VM(name)
}

// Destroy removes a virtual machine that runs.
func (v *VCenter) Destroy(vm *object.VirtualMachine) {
	v.Finish(vm.PowerOff(ctx))
	lab.Check(v.t, vm.RemoveDevice(ctx, false, lab.Must(vm.Device(ctx)).SelectByType(&types.VirtualDisk{})...))
	v.Finish(vm.Destroy(ctx))
}

// Sessions returns the keys of the User's sessions, and how often it has tried to log in.
func (v *VCenter) Sessions() (keys []string, logins int) {
	var manager mo.SessionManager
	lab.Check(v.t, property.DefaultCollector(v.Admin).RetrieveOne(ctx, *v.Admin.ServiceContent.SessionManager, nil, &manager))
	for _, session := range manager.SessionList {
		if session.UserName == User {
			keys = append(keys, session.Key)
		}
	}
	v.change(func() { logins = v.logins })
	return keys, logins
}

func (v *VCenter) storage() *cns.Client { return lab.Must(cns.NewClient(ctx, v.Admin)) }

// AddVolume makes one as the driver of a cluster would, attaches it to a virtual machine unless that is nil, and returns its ID.
func (v *VCenter) AddVolume(cluster, name string, vm *object.VirtualMachine) string {
	datastore, user := lab.Must(v.finder.Datastore(ctx, Datastore)), cnstypes.CnsContainerCluster{ClusterType: "KUBERNETES", ClusterId: cluster}
	info := v.Finish(v.storage().CreateVolume(ctx, []cnstypes.CnsVolumeCreateSpec{{
		Name: name, VolumeType: "BLOCK", Datastores: []types.ManagedObjectReference{datastore.Reference()},
		Metadata:             cnstypes.CnsVolumeMetadata{ContainerCluster: user, ContainerClusterArray: []cnstypes.CnsContainerCluster{user}},
		BackingObjectDetails: &cnstypes.CnsBlockBackingDetails{CnsBackingObjectDetails: cnstypes.CnsBackingObjectDetails{CapacityInMb: 1}},
	}}))
	id := lab.Must(cns.GetTaskResult(ctx, info)).GetCnsVolumeOperationResult().VolumeId.Id
	if vm != nil { // The simulator's own attach adds no device.
		devices := lab.Must(vm.Device(ctx))
		disk := devices.CreateDisk(lab.Must(devices.FindDiskController("")), datastore.Reference(), datastore.Path("fcd/"+id+".vmdk"))
		disk.VDiskId = &types.ID{Id: id}
		lab.Check(v.t, vm.AddDevice(ctx, disk))
	}
	return id
}

// DeleteVolume removes one, with its disk.
func (v *VCenter) DeleteVolume(id string) {
	v.Finish(v.storage().DeleteVolume(ctx, []cnstypes.CnsVolumeId{{Id: id}}, true))
}

// AddLibraryItem puts a copy of the Template in a new content library.
func (v *VCenter) AddLibraryItem(libraryName, name string) {
	client := rest.NewClient(v.Admin)
	lab.Check(v.t, client.Login(ctx, url.UserPassword(admin, admin)))
	storage := []library.StorageBacking{{DatastoreID: lab.Must(v.finder.Datastore(ctx, Datastore)).Reference().Value, Type: "DATASTORE"}}
	id := lab.Must(vcenter.NewManager(client).CreateTemplate(ctx, vcenter.Template{
		Name: name, SourceVM: v.VM(Template).Reference().Value, Library: lab.Must(library.NewManager(client).CreateLibrary(ctx, library.Library{Name: libraryName, Type: "LOCAL", Storage: storage})),
		Placement: &vcenter.Placement{Folder: lab.Must(v.finder.DefaultFolder(ctx)).Reference().Value, ResourcePool: lab.Must(v.finder.ResourcePool(ctx, Pool)).Reference().Value},
	}))
	v.items.Store(id, vcenter.TemplateInfo{VmTemplate: v.VM(name).Reference().Value})
}

// describeItem names the template behind a library item, which the simulator leaves out.
func (v *VCenter) describeItem(w http.ResponseWriter, request *http.Request) {
	stored, _ := v.items.Load(request.PathValue("item"))
	info, _ := stored.(vcenter.TemplateInfo)
	lab.Check(v.t, json.NewEncoder(w).Encode(map[string]vcenter.TemplateInfo{"value": info}))
}
