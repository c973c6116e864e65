package vsphere

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/virtualip"
)

//go:embed boot.sh
var bootSteps string

// Any process of the guest can read these, so those with a secret are emptied.
const (
	userDataKey   = "guestinfo.userdata"
	metadataKey   = "guestinfo.metadata"
	filesKey      = "guestinfo.slipway.files"
	providerIDKey = "guestinfo.slipway.provider-id"
	// valueLimit is what ESXi passes to a guest under one key.
	valueLimit = 64 << 10
)

// guestinfo returns what a clone's spec gives the guest.
func (l launch) guestinfo() (map[string]string, error) {
	script, files := l.data.Script, ""
	if l.data.Role != "" { // The user's own is passed as it is.
		script = slices.Concat([]byte(bootSteps), l.virtualIPSteps(), []byte("run_and_publish "+bootstrap.Quote(string(script))+"\n"))
	}
	if l.data.Private != nil {
		files = base64.StdEncoding.EncodeToString(bootstrap.Archive(l.data.Private))
	}
	userData := base64.StdEncoding.EncodeToString(bootstrap.Compress(script))
	if max(len(userData), len(files)) > valueLimit {
		return nil, engine.Errorf(v1alpha1.Invalid, "its user data or its private files are over guestinfo's limit of 48 KiB, even when compressed").
			WithFix("shorten bootstrap.files, or download them in a command.")
	}
	return map[string]string{userDataKey: userData, userDataKey + ".encoding": "gzip+base64", filesKey: files}, nil
}

func (l launch) virtualIPSteps() []byte {
	address := l.cluster.Spec.Provider.VSphere.Endpoint.VirtualIP
	if address == "" || !l.machine.IsControlPlane() {
		return nil
	}
	return fmt.Appendf(nil, "add_virtual_ip %s %s %s\n", bootstrap.Quote(address), virtualip.Lease(l.machine.Status.Ledger.Owner), bootstrap.Quote(virtualip.Functions))
}

// These are cloud-init's metadata, and version 2 of its network configuration.
type (
	instanceMetadata struct {
		InstanceID string   `json:"instance-id"`
		Hostname   string   `json:"local-hostname"`
		Network    netplan  `json:"network"`
		Redact     []string `json:"redact"`
	}
	netplan struct {
		Version   int                 `json:"version"`
		Ethernets map[string]ethernet `json:"ethernets"`
	}
	ethernet struct {
		Match struct {
			MACAddress string `json:"macaddress"`
		} `json:"match"`
		DHCP4 bool `json:"dhcp4"`
		// Clones of a template may share the machine ID that DHCP would otherwise go by, and would get one address.
		DHCPIdentifier string          `json:"dhcp-identifier"`
		DHCPOverrides  map[string]bool `json:"dhcp4-overrides,omitempty"`
		Addresses      []string        `json:"addresses,omitempty"`
		Routes         []route         `json:"routes,omitempty"`
		Nameservers    struct {
			Addresses []v1alpha1.IPv4 `json:"addresses"`
		} `json:"nameservers,omitzero"`
	}
	route struct {
		To  string        `json:"to"`
		Via v1alpha1.IPv4 `json:"via"`
	}
)

// metadata returns what the guest is told once its adapters and its BIOS UUID are known.
func (l launch) metadata(made *vm) map[string]string {
	network := netplan{Version: 2, Ethernets: map[string]ethernet{}}
	for i, device := range adaptersOf(&made.VirtualMachine) {
		link := ethernet{DHCP4: true, DHCPIdentifier: "mac"}
		if adapter, ok := device.(types.BaseVirtualEthernetCard); ok {
			link.Match.MACAddress = adapter.GetVirtualEthernetCard().MacAddress
		}
		if i < len(made.mark.Addresses) && i < len(l.settings.Networks) && l.settings.Networks[i].Static != nil {
			static := l.settings.Networks[i].Static
			link.DHCP4, link.Addresses, link.Nameservers.Addresses = false, []string{fmt.Sprint(made.mark.Addresses[i], "/", static.PrefixLength)}, static.DNSServers
			if static.Gateway != "" {
				link.Routes = []route{{"0.0.0.0/0", static.Gateway}}
			}
		}
		if i > 0 && link.DHCP4 { // The node's address is that of the default route.
			link.DHCPOverrides = map[string]bool{"use-routes": false}
		}
		network.Ethernets[fmt.Sprint("adapter", i)] = link
	}
	text, _ := json.Marshal(instanceMetadata{made.mark.Owner, made.mark.Name, network, []string{"userdata"}}) // It has only plain values.
	return map[string]string{
		metadataKey: base64.StdEncoding.EncodeToString(text), metadataKey + ".encoding": "base64", providerIDKey: providerIDPrefix + made.Config.Uuid,
	}
}
