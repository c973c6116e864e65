package vsphere

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// launch is all that a machine's virtual machine is made from.
type launch struct {
	*session
	cluster  *v1alpha1.Cluster
	machine  *v1alpha1.Machine
	settings v1alpha1.VSphereMachine
	data     bootstrap.Data
}

// MachineResources implements provider.Provider.
func (p vCenter) MachineResources(cluster *v1alpha1.Cluster, machine *v1alpha1.Machine, data bootstrap.Data) []engine.Resource {
	l := launch{session: p.session, cluster: cluster, machine: machine, data: data}
	host := provider.AdoptedHost(machine, vmType)
	if own := machine.Spec.Provider; cluster != nil && own != nil && own.VSphere != nil {
		l.settings = settingsIn(cluster.Spec.Provider.VSphere, *own.VSphere, machine.Spec.FailureDomain)
	}
	if machine.Status.Ledger.Adoption == nil {
		host.Create = func(ctx context.Context, ref engine.Ref, _ *v1alpha1.Ledger) (engine.Found, error) {
			if l.settings.Template == "" && l.settings.LibraryItem == "" {
				return engine.Found{}, engine.Errorf(v1alpha1.Invalid, "it has no cluster, or no template").WithFix("set provider.vsphere.template of its pool or control plane.")
			}
			return l.clone(ctx, ref)
		}
	}
	host.AlwaysObserve, host.Update = l.hasBooted() && machine.Status.Ledger.Output(provider.HostKey, keysOutput) != "", l.tend
	var plan resource.Plan
	plan.Add(host, func(verb string, err error) error { return p.explain(verb+" the virtual machine", err) })
	return plan.Resources
}

// hasBooted is true once its script has ended, well or not.
func (l launch) hasBooted() bool {
	script := meta.FindStatusCondition(l.machine.Status.Conditions, v1alpha1.BootstrappedCondition)
	return script != nil && (script.Status == metav1.ConditionTrue || script.Reason == v1alpha1.BootstrapFailedReason)
}

// tend takes a virtual machine from its clone to its first boot, and afterwards takes its secrets away.
func (l launch) tend(ctx context.Context, found engine.Found, own *v1alpha1.Ledger) (engine.Found, error) {
	again := func() (err error) {
		seen, err := l.observeVM(ctx, found.ID, engine.Ref{Owner: own.Owner, Name: l.machine.Name, Outputs: found.Outputs})
		if seen != nil {
			found.Status, found.Detail, found.Outputs = seen.Status, seen.Detail, seen.Outputs
		}
		return err
	}
	if found.Status == engine.Starting {
		if err := again(); err != nil {
			return found, err
		}
	}
	if found.Outputs[objectOutput] == "" || l.cluster == nil {
		return found, nil
	}
	self, isNew := vmRef(found.Outputs[objectOutput]), found.Outputs[keysOutput] != "" && !l.hasBooted()
	if isNew && found.Status == engine.Broken && l.machine.Status.NodeRef == nil {
		if err := l.start(ctx, self); err != nil {
			return found, err
		}
		if err := again(); err != nil {
			return found, err
		}
	}
	if !isNew && found.Outputs[keysOutput] != "" {
		if err := l.emptyGuestinfo(ctx, self); err != nil {
			return found, err
		}
		delete(found.Outputs, keysOutput)
	}
	if known := own.Output(provider.HostKey, ruleOutput); known != "" {
		found.Outputs[ruleOutput] = known
	} else if found.Status == engine.Ready && l.machine.IsControlPlane() && own.Adoption == nil {
		// That lists the whole vCenter, so each machine does it once. A cluster runs without it.
		if err := l.explain("keep it apart from the others", l.keepApart(ctx, own.Cluster)); err == nil {
			found.Outputs[ruleOutput] = "kept"
		} else if engine.ClassOf(err) == v1alpha1.Denied {
			found.Outputs[ruleOutput] = err.Error()
		}
	}
	return l.withAddress(found, own.Output(provider.HostKey, provider.AddressOutput)), nil
}

// withAddress keeps the address that is known while the guest has it or says nothing. The API's is only passing through.
func (l launch) withAddress(found engine.Found, known string) engine.Found {
	endpoint := l.cluster.Status.ControlPlaneEndpoint.Host
	reported := slices.DeleteFunc(strings.Fields(found.Outputs[reportedOutput]), func(address string) bool { return address == endpoint })
	if delete(found.Outputs, reportedOutput); len(reported) > 0 && !slices.Contains(reported, known) {
		known = reported[0]
	}
	if known != "" {
		found.Outputs[provider.AddressOutput] = known
	} else if found.Status == engine.Ready && l.machine.Status.Ledger.Adoption == nil {
		found.Status, found.Detail = engine.Starting, "it has reported no address yet: it needs open-vm-tools, and DHCP or a static range"
	}
	return found
}

// start tells a new virtual machine what only its clone has settled, and powers it on.
func (l launch) start(ctx context.Context, self types.ManagedObjectReference) error {
	client, err := l.connect(ctx)
	if err != nil {
		return err
	}
	made, err := l.readVM(ctx, self, "config.hardware.device")
	if err != nil || made.Runtime.ConnectionState != types.VirtualMachineConnectionStateConnected || made.mark.Owner == "" {
		return err
	}
	if err := l.claimAddresses(ctx, made); err != nil {
		return err
	}
	if made.mark.Disks == nil {
		made.mark.Disks = map[int32]string{}
		for _, disk := range object.VirtualDeviceList(made.Config.Hardware.Device).SelectByType(&types.VirtualDisk{}) {
			made.mark.Disks[disk.GetVirtualDevice().Key] = uuidOf(disk)
		}
	}
	settings := l.metadata(made)
	settings[markKey] = made.mark.String()
	if err := l.reconfigure(ctx, self, settings); err != nil {
		return err
	}
	return finish(ctx)(object.NewVirtualMachine(client, self).PowerOn(ctx))
}

func (s *session) emptyGuestinfo(ctx context.Context, self types.ManagedObjectReference) error {
	booted, err := s.readVM(ctx, self)
	if err != nil || !booted.mark.HoldsKeys {
		return err
	}
	booted.mark.HoldsKeys = false
	return s.reconfigure(ctx, self, map[string]string{markKey: booted.mark.String(), filesKey: "", userDataKey: "", userDataKey + ".encoding": ""})
}

const providerIDPrefix = "vsphere://"

// ProviderID implements provider.Provider.
func (vCenter) ProviderID(machine *v1alpha1.Machine) string {
	if id := machine.Status.Ledger.Output(provider.HostKey, biosOutput); id != "" {
		return providerIDPrefix + id
	}
	return ""
}

// Log implements provider.Provider. vSphere keeps no console, so the script publishes the end of its output.
func (p vCenter) Log(ctx context.Context, machine *v1alpha1.Machine) (string, error) {
	id := machine.Status.Ledger.Output(provider.HostKey, objectOutput)
	if id == "" {
		return "", fmt.Errorf("machine %s has no virtual machine yet", machine.Name)
	}
	return p.consoles.Read(id, func() (string, error) {
		found, err := p.readVM(ctx, vmRef(id), settingPath(logKey))
		if err != nil {
			return "", p.explain("read the log", err)
		}
		log, err := base64.StdEncoding.DecodeString(found.setting(logKey))
		return string(log), err
	})
}
