package vsphere

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// The keys of a virtual machine's extraConfig. The guest can read only those that start with guestinfo.
const (
	markKey   = "slipway.mark"
	holderKey = "slipway.holder"
	logKey    = "guestinfo.slipway.log"
)

// The outputs of a virtual machine.
const (
	// objectOutput is its managed object ID. It has none while it is being cloned, which taskOutput is for.
	objectOutput = "object"
	taskOutput   = "task"
	biosOutput   = "biosUUID"
	keysOutput   = "holdsKeys"
	ruleOutput   = "antiAffinity"
	// reportedOutput has the addresses of its first adapter, on their way to the one that is recorded.
	reportedOutput = "reported"
)

// mark says whose a virtual machine is. A clone inherits it, but gets another instance UUID.
type mark struct {
	Instance  string `json:"instance"`
	Owner     string `json:"owner"`
	Key       string `json:"key"`
	Cluster   string `json:"cluster,omitempty"`
	Name      string `json:"name"`
	Placement string `json:"placement,omitempty"`
	AdoptedAs string `json:"adoptedAs,omitempty"`
	// Addresses has the static one of each adapter, or "".
	Addresses []string `json:"addresses,omitempty"`
	// Disks has the UUID of each that it was made with, by its key, from its first start on. A key alone may be given out again.
	Disks     map[int32]string `json:"disks,omitempty"`
	HoldsKeys bool             `json:"holdsKeys,omitempty"`
}

func (m mark) String() string {
	text, _ := json.Marshal(m) // It has only plain values.
	return string(text)
}

func (m mark) tags() map[string]string {
	return map[string]string{
		resource.OwnerTag: m.Owner, resource.KeyTag: m.Key, resource.ClusterTag: m.Cluster, resource.PlacementTag: m.Placement, resource.AdoptedTag: m.AdoptedAs,
	}
}

// instanceOf returns the instance UUID that a machine's clone is made with, by which it is found wherever it is moved.
func instanceOf(owner string) string {
	return uuid.NewSHA1(uuid.NameSpaceDNS, []byte(owner+".slipway.dev")).String()
}

// nameOf returns a name that no other machine in the folder has.
func nameOf(ref engine.Ref) string { return provider.UniqueName(ref.Name, ref.Owner, 80) }

// vm is a virtual machine as it was read.
type vm struct {
	mo.VirtualMachine
	// mark is empty unless it is this machine's own.
	mark mark
}

func settingPath(key string) string { return fmt.Sprintf("config.extraConfig[%q]", key) }

// properties leave out the rest of extraConfig, which may be large and may have keys.
func properties(more ...string) []string {
	return append(more, "name", "config.instanceUuid", "config.uuid", "config.createDate", settingPath(markKey), settingPath(holderKey),
		"runtime.powerState", "runtime.connectionState", "resourcePool", "guest.net")
}

func newVM(read mo.VirtualMachine) *vm {
	found := &vm{VirtualMachine: read}
	if err := json.Unmarshal([]byte(found.setting(markKey)), &found.mark); err != nil || found.mark.Instance != found.instance() {
		found.mark = mark{}
	}
	return found
}

// instance is empty if vCenter cannot read the machine's files, or has not yet written them.
func (v *vm) instance() string {
	if v.Config == nil {
		return ""
	}
	return v.Config.InstanceUuid
}

func (v *vm) setting(key string) (value string) {
	if v.Config != nil {
		value, _ = object.OptionValueList(v.Config.ExtraConfig).GetString(key)
	}
	return value
}

// reported returns the IPv4 addresses that the guest has on each adapter, by the adapter's key.
func (v *vm) reported() map[int32][]string {
	addresses := map[int32][]string{}
	if v.Guest == nil {
		return addresses
	}
	for _, adapter := range v.Guest.Net {
		for _, text := range adapter.IpAddress {
			if address, _ := netip.ParseAddr(text); address.Is4() && address.IsGlobalUnicast() && adapter.DeviceConfigId > 0 {
				addresses[adapter.DeviceConfigId] = append(addresses[adapter.DeviceConfigId], text)
			}
		}
	}
	return addresses
}

func (v *vm) item() item {
	it := item{Found: engine.Found{ID: v.instance(), Outputs: map[string]string{objectOutput: v.Self.Value}}, Name: cmp.Or(v.mark.Name, v.Name), Tags: v.mark.tags()}
	if v.Config != nil {
		it.Outputs[biosOutput], it.Created = v.Config.Uuid, ptr.Deref(v.Config.CreateDate, time.Time{})
	}
	if reported := v.reported(); len(v.mark.Addresses) > 0 && v.mark.Addresses[0] != "" {
		it.Outputs[reportedOutput] = v.mark.Addresses[0]
	} else if len(reported) > 0 {
		it.Outputs[reportedOutput] = strings.Join(reported[slices.Min(slices.Collect(maps.Keys(reported)))], " ")
	}
	if v.mark.HoldsKeys {
		it.Outputs[keysOutput] = "true"
	}
	switch state := v.Runtime.ConnectionState; {
	case v.outOfReach(): // It may well run on, and its Node says so.
	case state != types.VirtualMachineConnectionStateConnected:
		it.Status, it.Detail = engine.Broken, "vCenter has it as "+string(state)
	case v.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOn:
		it.Status, it.Detail = engine.Broken, "it is "+string(v.Runtime.PowerState)
	}
	return it
}

func (v *vm) outOfReach() bool {
	return v.Runtime.ConnectionState == types.VirtualMachineConnectionStateDisconnected || v.Runtime.ConnectionState == types.VirtualMachineConnectionStateInaccessible
}

func vmRef(id string) types.ManagedObjectReference {
	return types.ManagedObjectReference{Type: "VirtualMachine", Value: id}
}

func (s *session) readVM(ctx context.Context, ref types.ManagedObjectReference, more ...string) (*vm, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	var read mo.VirtualMachine
	err = property.DefaultCollector(client).RetrieveOne(ctx, ref, properties(more...), &read)
	return newVM(read), err
}

// retrieveAll reads the objects of a type from the whole inventory, since anything can be moved.
func retrieveAll[T mo.Reference](ctx context.Context, s *session, objectType string, paths []string) (all []T, _ error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	whole, err := view.NewManager(client).CreateContainerView(ctx, client.ServiceContent.RootFolder, []string{objectType}, true)
	if err != nil {
		return nil, err
	}
	defer whole.Destroy(ctx) //nolint:errcheck // It ends with the session.
	var contents []types.ObjectContent
	if err := whole.Retrieve(ctx, []string{objectType}, paths, &contents); err != nil {
		return nil, err
	}
	return loadEach[T](contents)
}

// loadEach leaves out an object that went while vCenter was listing it.
func loadEach[T mo.Reference](contents []types.ObjectContent) (all []T, _ error) {
	for _, content := range contents {
		var loaded T
		if err := mo.LoadObjectContent([]types.ObjectContent{content}, &loaded); err == nil {
			all = append(all, loaded)
		} else if !isGone(err) {
			return nil, err
		}
	}
	return all, nil
}

func (s *session) allVMs(ctx context.Context) ([]*vm, error) {
	all, err := retrieveAll[mo.VirtualMachine](ctx, s, "VirtualMachine", properties())
	return resource.Map(all, newVM), err
}

// vmsOf returns a cluster's virtual machines, or with no ID those of all.
func (s *session) vmsOf(ctx context.Context, cluster string) ([]*vm, error) {
	all, err := s.allVMs(ctx)
	return slices.DeleteFunc(all, func(v *vm) bool { return v.mark.Owner == "" || cluster != "" && v.mark.Cluster != cluster }), err
}

// byUUID returns the virtual machines that have an instance UUID, or else a BIOS UUID.
func (s *session) byUUID(ctx context.Context, id string, isInstance bool) ([]types.ManagedObjectReference, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	found, err := object.NewSearchIndex(client).FindAllByUuid(ctx, nil, id, true, &isInstance)
	return resource.Map(found, object.Reference.Reference), err
}

// findVM returns nil if there is none with an instance UUID. A search leaves out what is forbidden
// and what has lost its files, so the object that the machine last was is asked first.
func (s *session) findVM(ctx context.Context, instance, lastObject string, more ...string) (*vm, error) {
	if lastObject != "" {
		found, err := s.readVM(ctx, vmRef(lastObject), more...)
		if err == nil && (found.instance() == instance || found.instance() == "") {
			return found, nil
		} else if err != nil && !isGone(err) {
			return nil, err
		}
	}
	refs, err := s.byUUID(ctx, instance, true)
	if len(refs) == 0 {
		return nil, err
	}
	found, err := s.readVM(ctx, refs[0], more...)
	if isGone(err) {
		return nil, nil
	}
	return found, err
}

func (s *session) vmItems(ctx context.Context, q query) ([]item, error) {
	if q.ID == "" && q.Ref.Owner == "" {
		all, err := s.vmsOf(ctx, q.Cluster)
		return resource.Map(all, (*vm).item), err
	}
	instance := cmp.Or(q.ID, instanceOf(q.Ref.Owner))
	it, err := s.observeVM(ctx, instance, q.Ref)
	if it == nil {
		return nil, err
	}
	// Only Slipway gives out that UUID, so it is proof even where the mark has been taken off.
	it.ID, it.Tags[resource.OwnerTag], it.Tags[resource.KeyTag] = instance, q.Ref.Owner, q.Ref.Key
	return []item{*it}, nil
}

// observeVM returns a virtual machine, or the clone that is to become it, or nil.
func (s *session) observeVM(ctx context.Context, instance string, ref engine.Ref) (*item, error) {
	// The clone comes first: if it ends between the two looks, the second sees what it has made.
	var failed *item
	var made string
	if ref.Outputs[objectOutput] == "" && !ref.Adopted {
		clone, result, err := s.observeClone(ctx, ref)
		if err != nil || clone != nil && clone.Status == engine.Starting {
			return clone, err
		}
		failed, made = clone, result
	}
	found, err := s.findVM(ctx, instance, cmp.Or(ref.Outputs[objectOutput], made), "recentTask")
	switch {
	case made != "" && fault.Is(err, &types.NoPermission{}): // vCenter soon forgets the task, so its result has to reach the ledger.
		unseen := cloning(ref.Outputs[taskOutput])
		unseen.Outputs[objectOutput], unseen.Detail = made, s.explain("read what it has cloned", err).Error()
		return unseen, nil
	case err != nil:
		return nil, err
	case found == nil && failed == nil && ref.Outputs[objectOutput]+ref.Outputs[taskOutput] == "" && !ref.Adopted:
		return s.observeHalfMade(ctx, ref)
	case found == nil:
		return failed, nil
	}
	it := found.item()
	destroying, err := s.isBeingDestroyed(ctx, found)
	if destroying {
		it.Status, it.Detail = engine.Deleting, "vCenter is destroying it"
	}
	if err != nil {
		return nil, err
	}
	return &it, nil
}

// reconfigure changes some of a virtual machine's extraConfig. An empty value removes its key.
func (s *session) reconfigure(ctx context.Context, ref types.ManagedObjectReference, settings map[string]string) error {
	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	return finish(ctx)(object.NewVirtualMachine(client, ref).Reconfigure(ctx, types.VirtualMachineConfigSpec{ExtraConfig: object.OptionValueListFromMap(settings)}))
}
