package vsphere

import (
	"cmp"
	"context"
	"path"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// destroy takes a virtual machine's volumes off it first, since vSphere deletes every disk that is attached.
func (s *session) destroy(ctx context.Context, ref engine.Ref, id string) error {
	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	switch seen, err := s.observeVM(ctx, id, ref); {
	case err != nil || seen == nil:
		return err
	case seen.Status == engine.Starting:
		return engine.Errorf(v1alpha1.Pending, "its clone, %s, has to end first", cmp.Or(seen.Outputs[taskOutput], "whose task is not listed"))
	case seen.Outputs[objectOutput] == "": // A clone that has failed leaves nothing.
		return nil
	default:
		return s.powerOffAndDestroy(ctx, object.NewVirtualMachine(client, vmRef(seen.Outputs[objectOutput])))
	}
}

const byHand = "register it again from its datastore, or remove it from the inventory and delete its own files."

func (s *session) powerOffAndDestroy(ctx context.Context, machine *object.VirtualMachine) error {
	found, err := s.readVM(ctx, machine.Reference())
	if err != nil {
		return err
	}
	if found.outOfReach() {
		return engine.Errorf(v1alpha1.InUse, "vCenter has %s as %s, so it may still run", found.Name, found.Runtime.ConnectionState).
			WithFix("reconnect its host and its datastore. If they are gone for good, remove the host from the inventory.")
	}
	orphaned := found.Runtime.ConnectionState == types.VirtualMachineConnectionStateOrphaned
	if !orphaned && found.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOff {
		if err := finish(ctx)(machine.PowerOff(ctx)); err != nil && !fault.IsAlreadyPoweredOffError(err) {
			return err
		}
	}
	// The driver may have attached a volume until the last moment.
	if found, err = s.readVM(ctx, machine.Reference(), "config.hardware.device", "config.files.vmPathName"); err != nil {
		return err
	}
	if found.Config == nil {
		return engine.Errorf(v1alpha1.InUse, "vCenter cannot read the settings of %s, so it may have volumes that would be destroyed with it", found.Name).WithFix(byHand)
	}
	switch guests := found.attachedDisks(); {
	case guests == nil:
	case orphaned:
		return engine.Errorf(v1alpha1.InUse, "%s is orphaned, so its %d volumes cannot be detached, and would be destroyed with it", found.Name, len(guests)).WithFix(byHand)
	default:
		if err := machine.RemoveDevice(ctx, true, guests...); err != nil {
			return err
		}
	}
	return finish(ctx)(machine.Destroy(ctx))
}

// attachedDisks returns those that are not the machine's own.
func (v *vm) attachedDisks() (attached []types.BaseVirtualDevice) {
	for _, device := range v.Config.Hardware.Device {
		if disk, isDisk := device.(*types.VirtualDisk); isDisk && !v.owns(disk) {
			attached = append(attached, disk)
		}
	}
	return attached
}

// owns goes by the folder only for a machine that has no record, since a move to another datastore gathers all disks in one.
func (v *vm) owns(disk *types.VirtualDisk) bool {
	file, hasFile := disk.Backing.(types.BaseVirtualDeviceFileBackingInfo)
	switch {
	case disk.VDiskId != nil || !hasFile: // The driver's volumes are first class disks.
		return false
	case v.mark.Disks != nil:
		id, recorded := v.mark.Disks[disk.Key]
		return recorded && id == uuidOf(disk)
	case v.mark.HoldsKeys: // It has never been started.
		return true
	}
	return folderOf(file.GetVirtualDeviceFileBackingInfo().FileName) == folderOf(v.Config.Files.VmPathName)
}

// uuidOf is empty for the kinds of disk that no clone is made with.
func uuidOf(disk types.BaseVirtualDevice) string {
	switch backing := disk.GetVirtualDevice().Backing.(type) {
	case *types.VirtualDiskFlatVer2BackingInfo:
		return backing.Uuid
	case *types.VirtualDiskSeSparseBackingInfo:
		return backing.Uuid
	}
	return ""
}

// folderOf leaves out the datastore: a disk that is moved to another gets a folder of the same name.
func folderOf(file string) string {
	var parsed object.DatastorePath
	parsed.FromString(file)
	return path.Dir(parsed.Path)
}
