package vspherelab

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	vimtask "github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/test/lab"
)

// enforce comes before each call of the simulator's.
func (v *VCenter) enforce(call *simulator.Context, method *simulator.Method) (mo.Reference, types.BaseMethodFault) {
	if login, ok := method.Body.(*types.Login); ok && login.UserName != admin {
		v.change(func() { v.logins++ })
		if login.UserName != User || login.Password != Password {
			return nil, &types.InvalidLogin{}
		}
	}
	if call.Session == nil || call.Session.UserName == admin {
		return nil, nil
	}
	if refusal := v.refuse(method); refusal != nil {
		return nil, refusal
	}
	switch request := method.Body.(type) {
	case *types.CloneVM_Task, *types.Destroy_Task, *types.HasUserPrivilegeOnEntities:
		return v.answer(method), nil
	case *types.FindAllByUuid:
		if v.isHidden(request.Uuid) {
			return v.answer(method), nil
		}
	case *types.PowerOnVM_Task:
		if !v.NoDHCP {
			var lease int
			v.change(func() { v.leases++; lease = v.leases })
			v.Report(method.This, fmt.Sprintf("198.18.%d.%d", lease/250, 1+lease%250))
		}
	}
	return nil, nil
}

func (v *VCenter) change(locked func()) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	locked()
}

func (v *VCenter) isHidden(uuid string) (hidden bool) {
	v.change(func() { hidden = slices.Contains(slices.Collect(maps.Values(v.hidden)), uuid) })
	return hidden
}

func (v *VCenter) has(privilege string) (granted bool) {
	v.change(func() { granted = slices.Contains(v.granted, privilege) })
	return granted
}

func (v *VCenter) refuse(method *simulator.Method) types.BaseMethodFault {
	subject := method.This
	if read, ok := method.Body.(*types.RetrievePropertiesEx); ok {
		subject = read.SpecSet[0].ObjectSet[0].Obj
	}
	needed := privilegesOf(method)
	v.change(func() {
		if v.hidden[subject.Value] != "" {
			needed = []string{"System.Read"}
		}
	})
	for _, privilege := range needed {
		if !v.has(privilege) {
			return &types.NoPermission{Object: &subject, PrivilegeId: privilege}
		}
	}
	if vm, ok := v.inner.Map.Get(method.This).(*simulator.VirtualMachine); ok && vm.Runtime.ConnectionState == types.VirtualMachineConnectionStateDisconnected {
		return &types.HostNotConnected{}
	}
	return nil
}

// privilegesOf goes by the API reference.
func privilegesOf(method *simulator.Method) []string {
	switch request := method.Body.(type) {
	case *types.CloneVM_Task:
		return append(privilegesOfSpec(request.Spec.Config),
			"VirtualMachine.Provisioning.DeployTemplate", "VirtualMachine.Inventory.CreateFromExisting", "Resource.AssignVMToPool", "Datastore.AllocateSpace")
	case *types.ReconfigVM_Task:
		return privilegesOfSpec(&request.Spec)
	case *types.PowerOnVM_Task:
		return []string{"VirtualMachine.Interact.PowerOn"}
	case *types.PowerOffVM_Task:
		return []string{"VirtualMachine.Interact.PowerOff"}
	case *types.Destroy_Task:
		return []string{"VirtualMachine.Inventory.Delete"}
	case *types.ReconfigureComputeResource_Task:
		return []string{"Host.Inventory.EditCluster"}
	}
	return nil
}

func privilegesOfSpec(spec *types.VirtualMachineConfigSpec) (needed []string) {
	for privilege, used := range map[string]bool{
		"Settings": spec.InstanceUuid != "" || spec.Flags != nil, "AdvancedConfig": spec.ExtraConfig != nil, "CPUCount": spec.NumCPUs != 0, "Memory": spec.MemoryMB != 0,
	} {
		if used {
			needed = append(needed, "VirtualMachine.Config."+privilege)
		}
	}
	ofDisks := map[types.VirtualDeviceConfigSpecOperation]string{"add": "AddNewDisk", "edit": "DiskExtend", "remove": "RemoveDisk"}
	for _, each := range spec.DeviceChange {
		change := each.GetVirtualDeviceConfigSpec()
		if _, isDisk := change.Device.(*types.VirtualDisk); isDisk {
			needed = append(needed, "VirtualMachine.Config."+ofDisks[change.Operation])
		} else {
			needed = append(needed, "VirtualMachine.Config.AddRemoveDevice", "Network.Assign")
		}
	}
	return needed
}

// strict answers a call in the simulator's place.
type strict struct {
	*VCenter
	method *simulator.Method
}

func (v *VCenter) answer(method *simulator.Method) *strict {
	s := &strict{v, method}
	method.This = s.Reference() // The simulator prefers any object that it knows.
	return s
}

func (s *strict) Reference() types.ManagedObjectReference {
	return types.ManagedObjectReference{Type: "VirtualMachine", Value: fmt.Sprintf("call-%p", s)}
}

// task locks no object while it runs, and has its call's operation ID in its activation ID.
func (s *strict) task(call *simulator.Context, name string, run func() (types.AnyType, types.BaseMethodFault)) types.ManagedObjectReference {
	s.tasks.Add(1)
	task := simulator.CreateTask(s, name, func(*simulator.Task) (types.AnyType, types.BaseMethodFault) {
		defer s.tasks.Done()
		var held chan struct{}
		if s.change(func() { held = s.held }); held != nil {
			<-held
		}
		return run()
	})
	task.Info.ActivationId = s.method.Header.ID + "-4f"
	return task.Run(call)
}

func outcome(task *object.Task, err error) (types.AnyType, types.BaseMethodFault) {
	if err != nil {
		return nil, &types.SystemError{Reason: err.Error()}
	}
	info, err := task.WaitForResult(ctx)
	if failure, failed := errors.AsType[vimtask.Error](err); failed {
		return nil, failure.Fault()
	}
	return info.Result, nil
}

// CloneVMTask gives the clone its source's extraConfig too.
func (s *strict) CloneVMTask(call *simulator.Context, request *types.CloneVM_Task) soap.HasFault {
	return &methods.CloneVM_TaskBody{Res: &types.CloneVM_TaskResponse{Returnval: s.task(call, "clone", func() (types.AnyType, types.BaseMethodFault) {
		var failure types.BaseMethodFault
		if s.change(func() { failure = s.failure }); failure != nil {
			return nil, failure
		}
		// The simulator would give a disk that is grown its source's file.
		var size int64
		request.Spec.Config.DeviceChange = slices.DeleteFunc(request.Spec.Config.DeviceChange, func(each types.BaseVirtualDeviceConfigSpec) bool {
			change := each.GetVirtualDeviceConfigSpec()
			disk, isDisk := change.Device.(*types.VirtualDisk)
			if isDisk = isDisk && change.Operation == types.VirtualDeviceConfigSpecOperationEdit; isDisk {
				size = disk.CapacityInKB
			}
			return isDisk
		})
		made, failure := outcome(s.clone(request.This, request.Folder, request.Name, request.Spec))
		if ref, ok := made.(types.ManagedObjectReference); ok && size != 0 {
			s.growFirstDisk(object.NewVirtualMachine(s.Admin, ref), size)
		}
		return made, failure
	})}}
}

func (v *VCenter) growFirstDisk(vm *object.VirtualMachine, kibibytes int64) {
	disk, _ := lab.Must(vm.Device(ctx)).SelectByType(&types.VirtualDisk{})[0].(*types.VirtualDisk)
	disk.CapacityInKB, disk.CapacityInBytes = kibibytes, kibibytes<<10
	v.Finish(vm.Reconfigure(ctx, types.VirtualMachineConfigSpec{DeviceChange: []types.BaseVirtualDeviceConfigSpec{
		&types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: disk},
	}}))
}

func (v *VCenter) clone(source, folder types.ManagedObjectReference, name string, spec types.VirtualMachineCloneSpec) (*object.Task, error) {
	settings := object.OptionValueList(v.Read(source).Config.ExtraConfig).StringMap()
	maps.Copy(settings, object.OptionValueList(spec.Config.ExtraConfig).StringMap())
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	spec.Config.ExtraConfig = object.OptionValueListFromMap(settings)
	// The simulator would derive both from the name.
	spec.Config.Uuid, spec.Config.InstanceUuid = uuid.NewString(), cmp.Or(spec.Config.InstanceUuid, uuid.NewString())
	return object.NewVirtualMachine(v.Admin, source).Clone(ctx, object.NewFolder(v.Admin, folder), name, spec)
}

// DestroyTask deletes every disk that is attached.
func (s *strict) DestroyTask(call *simulator.Context, request *types.Destroy_Task) soap.HasFault {
	doomed, exists := s.inner.Map.Get(request.This).(*simulator.VirtualMachine)
	if !exists {
		return &methods.Destroy_TaskBody{Fault_: simulator.Fault("", &types.ManagedObjectNotFound{Obj: request.This})}
	}
	task := s.task(call, "destroy", func() (types.AnyType, types.BaseMethodFault) {
		vm := object.NewVirtualMachine(s.Admin, request.This)
		if s.Read(vm).Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn {
			return nil, &types.InvalidPowerState{}
		}
		lab.Check(s.t, vm.RemoveDevice(ctx, false, lab.Must(vm.Device(ctx)).SelectByType(&types.VirtualDisk{})...))
		return outcome(vm.Destroy(ctx))
	})
	call.WithLock(doomed, func() { doomed.RecentTask = append(doomed.RecentTask, task) })
	return &methods.Destroy_TaskBody{Res: &types.Destroy_TaskResponse{Returnval: task}}
}

// FindAllByUuid leaves out what the user may not see.
func (*strict) FindAllByUuid(*types.FindAllByUuid) soap.HasFault { //nolint:revive // The simulator calls it by this name.
	return &methods.FindAllByUuidBody{Res: &types.FindAllByUuidResponse{}}
}

// HasUserPrivilegeOnEntities is always true in the simulator.
func (s *strict) HasUserPrivilegeOnEntities(request *types.HasUserPrivilegeOnEntities) soap.HasFault {
	answer := &types.HasUserPrivilegeOnEntitiesResponse{Returnval: []types.EntityPrivilege{{Entity: request.Entities[0]}}}
	for _, privilege := range request.PrivId {
		answer.Returnval[0].PrivAvailability = append(answer.Returnval[0].PrivAvailability, types.PrivilegeAvailability{PrivId: privilege, IsGranted: s.has(privilege)})
	}
	return &methods.HasUserPrivilegeOnEntitiesBody{Res: answer}
}
