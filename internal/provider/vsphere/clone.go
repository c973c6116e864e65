package vsphere

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vmware/govmomi/object"
	vimtask "github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// clonePatience is long enough to hear of most refusals, and of a linked clone's end.
const clonePatience = 2 * time.Second

// clone starts the task that makes a virtual machine, powered off: a task that fails then leaves nothing.
func (l launch) clone(ctx context.Context, ref engine.Ref) (engine.Found, error) {
	settings, err := l.guestinfo()
	if err != nil {
		return engine.Found{}, err
	}
	at, checks := l.lookUp(ctx, l.cluster.Spec.Provider.VSphere.Datacenter, l.settings)
	for _, check := range checks {
		if check.Err != nil {
			return engine.Found{}, check.Err
		}
	}
	spec, err := at.cloneSpec(ctx, l.settings)
	if err != nil {
		return engine.Found{}, err
	}
	own := mark{
		Instance: instanceOf(ref.Owner), Owner: ref.Owner, Key: ref.Key, Cluster: ref.Cluster, Name: ref.Name,
		Placement: provider.PlacementOf(l.machine).String(), HoldsKeys: true,
	}
	// The template may be a copy of another machine.
	settings[markKey], settings[holderKey], settings[logKey], settings[metadataKey] = own.String(), "", "", ""
	spec.Config.InstanceUuid, spec.Config.ExtraConfig = own.Instance, object.OptionValueListFromMap(settings)

	task, err := object.NewVirtualMachine(at.client, at.template.Self).Clone(context.WithValue(ctx, types.ID{}, operationOf(ref.Owner)), at.folder, nameOf(ref), spec)
	if err != nil {
		return engine.Found{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, clonePatience)
	defer cancel()
	// Only the task's own error says that nothing was made. One of the wait says nothing.
	if failure, failed := errors.AsType[vimtask.Error](task.Wait(waiting)); failed {
		return engine.Found{}, failure
	}
	started := cloning(task.Reference().Value).Found
	started.ID = own.Instance
	return started, nil
}

func (at *site) cloneSpec(ctx context.Context, settings v1alpha1.VSphereMachine) (types.VirtualMachineCloneSpec, error) {
	spec := types.VirtualMachineCloneSpec{
		Location: types.VirtualMachineRelocateSpec{Pool: new(at.pool.Reference()), Datastore: at.datastore},
		// The volume driver finds a disk by its UUID.
		Config: &types.VirtualMachineConfigSpec{NumCPUs: settings.CPUs, MemoryMB: int64(settings.MemoryMiB), Flags: &types.VirtualMachineFlagInfo{DiskUuidEnabled: new(true)}},
	}
	if at.template.Config.VAppConfig != nil { // cloud-init would read that, and not the guestinfo.
		spec.Config.VAppConfigRemoved = new(true)
	}
	if at.policy != "" {
		spec.Location.Profile = []types.BaseVirtualMachineProfileSpec{&types.VirtualMachineDefinedProfileSpec{ProfileId: at.policy}}
	}
	switch snapshots := at.template.Snapshot; {
	case settings.Clone == "Linked" && snapshots == nil:
		return spec, engine.Errorf(v1alpha1.Invalid, "template %s has no snapshot for a linked clone", at.template.Name).WithFix("take one, or set clone to Full.")
	case snapshots != nil && (settings.Clone == "Linked" || settings.Clone == "Auto"):
		spec.Snapshot, spec.Location.DiskMoveType = snapshots.CurrentSnapshot, string(types.VirtualMachineRelocateDiskMoveOptionsCreateNewChildDiskBacking)
		settings.DiskGiB = 0
	}
	disks, err := at.diskChanges(settings)
	if err != nil {
		return spec, err
	}
	if at.policy != "" { // That of the location is for the machine's own files alone.
		for _, disk := range object.VirtualDeviceList(at.template.Config.Hardware.Device).SelectByType(&types.VirtualDisk{}) {
			spec.Location.Disk = append(spec.Location.Disk, types.VirtualMachineRelocateSpecDiskLocator{
				DiskId: disk.GetVirtualDevice().Key, Datastore: *at.datastore, DiskMoveType: spec.Location.DiskMoveType, Profile: spec.Location.Profile,
			})
		}
		for _, change := range disks {
			change.GetVirtualDeviceConfigSpec().Profile = spec.Location.Profile
		}
	}
	adapters, err := at.adapterChanges(ctx)
	spec.Config.DeviceChange = slices.Concat(disks, adapters)
	return spec, err
}

const kibPerGiB = 1 << 20

func (at *site) diskChanges(settings v1alpha1.VSphereMachine) (changes []types.BaseVirtualDeviceConfigSpec, _ error) {
	devices := object.VirtualDeviceList(slices.Clone(at.template.Config.Hardware.Device))
	disks := devices.SelectByType(&types.VirtualDisk{})
	if len(disks) == 0 {
		return nil, engine.Errorf(v1alpha1.Invalid, "template %s has no disk", at.template.Name)
	}
	first, _ := disks[0].(*types.VirtualDisk)
	if wanted := int64(settings.DiskGiB) * kibPerGiB; wanted != 0 && wanted < first.CapacityInKB {
		return nil, engine.Errorf(v1alpha1.Invalid, "the disk of template %s has %d GiB, and cannot shrink", at.template.Name, (first.CapacityInKB+kibPerGiB-1)/kibPerGiB).
			WithFix("raise diskGiB, or leave it out.")
	} else if wanted > first.CapacityInKB {
		grown := *first
		grown.CapacityInKB, grown.CapacityInBytes = wanted, wanted<<10
		changes = append(changes, &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: &grown})
	}
	for _, size := range settings.DataDisksGiB {
		controller, err := devices.FindDiskController("")
		if err != nil {
			return nil, engine.Errorf(v1alpha1.Invalid, "template %s has no SCSI controller with room for a data disk", at.template.Name)
		}
		disk := &types.VirtualDisk{CapacityInKB: int64(size) * kibPerGiB, VirtualDevice: types.VirtualDevice{
			Key: devices.NewKey(), Backing: &types.VirtualDiskFlatVer2BackingInfo{DiskMode: string(types.VirtualDiskModePersistent), ThinProvisioned: new(true)},
		}}
		devices.AssignController(disk, controller)
		devices = append(devices, disk)
		changes = append(changes, &types.VirtualDeviceConfigSpec{
			Operation: types.VirtualDeviceConfigSpecOperationAdd, FileOperation: types.VirtualDeviceConfigSpecFileOperationCreate, Device: disk,
		})
	}
	return changes, nil
}

func (at *site) adapterChanges(ctx context.Context) (changes []types.BaseVirtualDeviceConfigSpec, _ error) {
	if at.networks == nil {
		return nil, nil
	}
	for _, old := range adaptersOf(&at.template) {
		changes = append(changes, &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationRemove, Device: old})
	}
	key := int32(-100) // A new device has a key below zero, and the disks have the first of those.
	for _, network := range at.networks {
		backing, err := network.EthernetCardBackingInfo(ctx)
		if err != nil {
			return nil, err
		}
		key--
		adapter := &types.VirtualVmxnet3{}
		adapter.Key, adapter.Backing, adapter.Connectable = key, backing, &types.VirtualDeviceConnectInfo{StartConnected: true}
		changes = append(changes, &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationAdd, Device: adapter})
	}
	return changes, nil
}

func adaptersOf(machine *mo.VirtualMachine) object.VirtualDeviceList {
	return object.VirtualDeviceList(machine.Config.Hardware.Device).SelectByType(&types.VirtualEthernetCard{})
}
