package openstack

import (
	"context"
	"errors"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/keypairs"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	serverType = "server"
	// markKey has the mark in the metadata of a server or a volume.
	markKey = "slipway.dev"
	// placementKey has a provider.Placement in the metadata of a server. Nova takes no slash in a key.
	placementKey = "slipway.dev:placement"
	// lockedOutput is set while a server's metadata has the key to its private files.
	lockedOutput = "holdsKey"
)

func serverKind() kind {
	return kind{
		Name: serverType, Requires: nova, ByID: true, PerMachine: true, Needs: []string{portType, volumeType, serverGroupType}, List: resource.Listing((*session).servers, serverItem),
		Remove: func(s *session, ctx context.Context, ref engine.Ref, id string) error {
			if ref.Deleted {
				// A cloud that keeps deleted servers for a while keeps their volumes attached too.
				if server, err := servers.Get(ctx, s.client(nova), id).Extract(); err == nil && server.Status == "SOFT_DELETED" {
					return servers.ForceDelete(ctx, s.client(nova), id).ExtractErr()
				}
			}
			return servers.Delete(ctx, s.client(nova), id).ExtractErr()
		},
	}
}

// ownerTag is for Nova's filter, which ignores metadata. A tag has no room for a whole mark.
func ownerTag(owner string) string { return "slipway-" + owner }

func (s *session) servers(ctx context.Context, q query) (all []servers.Server, err error) {
	var options servers.ListOpts
	if q.Ref.Owner != "" {
		options.Tags = ownerTag(q.Ref.Owner)
	}
	if q.ID == "" {
		all, err = collect(ctx, servers.List(s.client(nova), options), servers.ExtractServers)
	} else if server, getErr := servers.Get(ctx, s.client(nova), q.ID).Extract(); getErr == nil {
		all = []servers.Server{*server}
	} else {
		err = ignoreNotFound(getErr)
	}
	return slices.DeleteFunc(all, func(server servers.Server) bool { return server.Status == "DELETED" }), err
}

func serverItem(server servers.Server) item {
	it := newItem(server.ID, server.Name, server.Metadata[markKey], server.Created)
	it.Tags[resource.PlacementTag] = server.Metadata[placementKey]
	if it.Outputs, it.Detail = map[string]string{}, "it is "+server.Status; server.Metadata[unlockKey] != "" {
		it.Outputs[lockedOutput] = "true"
	}
	switch {
	case server.TaskState == "deleting" && server.Status != "ERROR":
		it.Status, it.Detail = engine.Deleting, "Nova is deleting it"
	case server.Status == "ERROR":
		it.Status, it.Detail = engine.Broken, "Nova has it in ERROR: "+server.Fault.Message
	case server.Status == "SHUTOFF" || server.Status == "SHELVED_OFFLOADED" || server.Status == "SOFT_DELETED":
		it.Status = engine.Broken
	case server.Status == "BUILD" || server.Status == "": // The answer to a create has no status.
		it.Status, it.Detail = engine.Starting, "Nova is building it"
	}
	return it
}

// launch is all that a server is made from. The keys are in its own ledger.
type launch struct {
	v1alpha1.OpenStackServer
	portKey, volumeKey string
	zone, group        string
	placement          string
	delivery
	// lock takes the key to the private files out of the metadata, where pods could read it.
	lock bool
}

func (p *plan) addServer(key, name string, l launch) *engine.Resource {
	return p.add(serverKind(), engine.Resource{
		Key: key, Name: name, AlwaysObserve: l.lock && p.ledger.Output(key, lockedOutput) != "",
		Create: func(ctx context.Context, ref engine.Ref, own *ledger) (engine.Found, error) {
			options, err := p.serverOptions(ctx, ref, own, l)
			if err != nil {
				return engine.Found{}, err
			}
			request := keypairs.CreateOptsExt{CreateOptsBuilder: options, KeyName: l.SSHKey}
			return made(serverItem)(servers.Create(ctx, p.client(nova), request, servers.SchedulerHintOpts{Group: l.group}).Extract())
		},
		Update: func(ctx context.Context, found engine.Found, own *ledger) (engine.Found, error) {
			found.Outputs[provider.AddressOutput] = own.Output(l.portKey, provider.AddressOutput)
			if !l.lock || found.Outputs[lockedOutput] == "" || found.Status != engine.Ready {
				return found, nil
			}
			err := ignoreNotFound(servers.DeleteMetadatum(ctx, p.client(nova), found.ID, unlockKey).ExtractErr())
			if err == nil {
				delete(found.Outputs, lockedOutput)
			}
			return found, err
		},
	})
}

// serverOptions looks up the image and the flavor. Nothing else ever does, so they may be deleted afterwards.
func (s *session) serverOptions(ctx context.Context, ref engine.Ref, own *ledger, l launch) (options servers.CreateOpts, _ error) {
	if l.err != nil {
		return options, l.err
	}
	options = servers.CreateOpts{
		Name: ref.Name, AvailabilityZone: l.zone, Networks: []servers.Network{{Port: own.ID(l.portKey)}}, UserData: l.userData,
		Tags: []string{ownerTag(ref.Owner)}, Metadata: map[string]string{markKey: markOf(ref).String()},
	}
	if l.placement != "" {
		options.Metadata[placementKey] = l.placement
	}
	if l.key != "" {
		options.Metadata[unlockKey] = l.key
	}
	var imageErr error
	if l.volumeKey == "" {
		options.ImageRef, imageErr = s.findImage(ctx, l.Image)
	} else {
		options.BlockDevice = []servers.BlockDevice{{SourceType: servers.SourceVolume, DestinationType: servers.DestinationVolume, UUID: own.ID(l.volumeKey)}}
	}
	flavor, flavorErr := s.findFlavor(ctx, l.Flavor)
	options.FlavorRef = flavor.ID
	if imageErr != nil && flavorErr != nil && engine.ClassOf(imageErr) == engine.ClassOf(flavorErr) {
		return options, engine.Errorf(engine.ClassOf(imageErr), "%v. Also, %v", imageErr, flavorErr)
	}
	return options, errors.Join(imageErr, flavorErr)
}

// findImage takes any image by its ID, even one that is hidden. By name it takes none that a stranger has published.
func (s *session) findImage(ctx context.Context, nameOrID v1alpha1.NameOrID) (string, error) {
	if uuidPattern.MatchString(string(nameOrID)) {
		if err := images.Get(ctx, s.client(glance), string(nameOrID)).Err; !isNotFound(err) {
			return string(nameOrID), s.explain(glance, "read the image", err)
		}
	}
	list := resource.Listing(func(s *session, ctx context.Context, q query) ([]images.Image, error) {
		return collect(ctx, images.List(s.client(glance), images.ListOpts{ID: q.ID, Name: q.Name}), images.ExtractImages)
	}, func(image images.Image) item { return newItem(image.ID, image.Name, "", image.CreatedAt) })
	image, err := s.driver(kind{Name: "image", Requires: glance, List: list}).resolve(ctx, string(nameOrID))
	return image.ID, err
}

func (s *session) findFlavor(ctx context.Context, nameOrID v1alpha1.NameOrID) (flavors.Flavor, error) {
	all, err := collect(ctx, flavors.ListDetail(s.client(nova), nil), flavors.ExtractFlavors)
	if err != nil {
		return flavors.Flavor{}, s.explain(nova, "list flavors", err)
	}
	flavor, err := choose("flavor", string(nameOrID), resource.Map(all, func(flavor flavors.Flavor) item { return item{Found: engine.Found{ID: flavor.ID}, Name: flavor.Name} }))
	if err != nil {
		return flavors.Flavor{}, err
	}
	return all[slices.IndexFunc(all, func(other flavors.Flavor) bool { return other.ID == flavor.ID })], nil
}
