package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// serverRecord is what Slipway reads of an OpenStackMachine, or of the OpenStackServer that has the IDs first.
type serverRecord struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct{ ProviderID string }
	Status   struct {
		InstanceID string
		Resources  struct{ Ports []identified }
	}
}

// serverRecordIn adds what an OpenStackServer knows to what its owner does.
func serverRecordIn(owner json.RawMessage, parts []json.RawMessage) (record serverRecord) {
	_ = json.Unmarshal(owner, &record) // A Machine may have none.
	for _, text := range parts {
		var part serverRecord
		if json.Unmarshal(text, &part) == nil && part.Kind == "OpenStackServer" {
			record.Metadata, record.Status.InstanceID = part.Metadata, cmp.Or(record.Status.InstanceID, part.Status.InstanceID)
			record.Status.Resources = part.Status.Resources
		}
	}
	return record
}

func serverRecordOf(host *provider.RunningHost) serverRecord {
	record := serverRecordIn(host.Record, host.Parts)
	if providerID := cmp.Or(record.Spec.ProviderID, host.ProviderID); providerID != "" {
		record.Status.InstanceID = path.Base(providerID)
	}
	return record
}

func (s *survey) bastionRecord() serverRecord {
	record := serverRecordIn(nil, s.Parts)
	record.Status.InstanceID = cmp.Or(s.record.Status.Bastion.ID, record.Status.InstanceID)
	return record
}

// findNamesake looks for a server of another cluster with this one's name. Cluster API finds all but servers by name, so two such clusters share those.
func (s *survey) findNamesake(ctx context.Context) error {
	status := s.record.Status
	if status.Network.ID == "" {
		return nil
	}
	all, err := s.portsWith(ctx, ports.ListOpts{ProjectID: s.projectID()})
	records := append(resource.Map(s.Hosts, serverRecordOf), s.bastionRecord())
	for _, port := range all {
		shares := port.NetworkID == status.Network.ID || slices.Contains(port.SecurityGroups, status.WorkerSecurityGroup.ID) ||
			slices.Contains(port.SecurityGroups, status.ControlPlaneSecurityGroup.ID)
		known := slices.ContainsFunc(records, func(record serverRecord) bool {
			return record.Status.InstanceID == port.DeviceID || record.Status.InstanceID == "" && strings.HasPrefix(port.Name, record.Metadata.Name+"-")
		})
		if shares && !known && port.DeviceID != "" && s.madeFor(port.Description) {
			s.shared = true
			s.Notef("Another cluster of the name %s is in the project, with server %s. So the network, the groups and the endpoint are borrowed, and outlive both.", s.Name, port.DeviceID)
			break
		}
	}
	return err
}

// addServers takes those that are recorded, and on the cluster's own network those whose port has its description.
func (s *survey) addServers(ctx context.Context) error {
	for _, host := range s.Hosts {
		if err := s.addRecorded(ctx, serverRecordOf(host), &host.Resources, host); err != nil {
			return err
		}
	}
	if !s.shared { // The bastion is found by name too.
		if err := s.addRecorded(ctx, s.bastionRecord(), &s.Resources, nil); err != nil {
			return err
		}
	}
	for _, port := range s.ports {
		if !s.Has(port.ID) && s.ownNetwork && s.madeFor(port.Description) && port.DeviceID == "" {
			s.take(portType, "", portItem(port), true)
		}
	}
	return nil
}

// addRecorded takes a server, and the ports that were made for it: one that has failed, or never came, has none attached.
func (s *survey) addRecorded(ctx context.Context, record serverRecord, into *provider.Holdings, host *provider.RunningHost) error {
	id := record.Status.InstanceID
	for _, port := range s.ports {
		if id == "" && s.ownNetwork && s.madeFor(port.Description) && port.Name == record.Metadata.Name+"-0" {
			id = port.DeviceID
		}
	}
	if err := s.addServer(ctx, id, into, host); err != nil {
		return err
	}
	for _, recorded := range record.Status.Resources.Ports {
		if recorded.ID == "" || into.Has(recorded.ID) {
			continue
		}
		found, err := s.portsWith(ctx, ports.ListOpts{ID: recorded.ID})
		if err != nil {
			return err
		}
		for _, port := range found {
			if port.DeviceID == "" && (s.madeFor(port.Description) || strings.HasPrefix(port.Name, record.Metadata.Name+"-")) {
				portItem(port).Adopt(s.Survey, into, portType, "")
			}
		}
	}
	return nil
}

// addServer takes a nil host for the bastion. A port that somebody else has attached stays theirs.
func (s *survey) addServer(ctx context.Context, id string, into *provider.Holdings, host *provider.RunningHost) error {
	if id == "" {
		return nil
	}
	all, err := s.servers(ctx, query{ID: id})
	if len(all) == 0 {
		return err
	}
	attached, err := s.portsWith(ctx, ports.ListOpts{DeviceID: id})
	if err != nil {
		return err
	}
	server, key := serverItem(all[0]), ""
	for _, port := range attached {
		if host != nil && into.Entry(portKey) == nil && port.NetworkID == s.record.Status.Network.ID {
			key, server.Outputs[provider.AddressOutput] = portKey, portItem(port).Outputs[provider.AddressOutput]
		}
		if port.DeviceID == id && (s.madeFor(port.Description) || strings.HasPrefix(port.Name, server.Name+"-")) {
			portItem(port).Adopt(s.Survey, into, portType, key)
		}
		key = ""
	}
	if host != nil {
		key = provider.HostKey
		if host.FailureDomain = ""; slices.Contains(s.spec.Zones, all[0].AvailabilityZone) {
			host.FailureDomain = all[0].AvailabilityZone
		}
		if server.Status != engine.Ready {
			host.Trouble = server.Detail
		}
		if into.Entry(portKey) == nil {
			s.Obstaclef("server %s has no port of Cluster API's on the cluster's network", server.Name)
		}
	}
	server.Adopt(s.Survey, into, serverType, key)
	return nil
}
