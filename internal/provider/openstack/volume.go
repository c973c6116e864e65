package openstack

import (
	"context"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	volumeType = "volume"
	volumeKey  = "boot-volume"
)

func volumeKind() kind {
	return kind{Name: volumeType, Requires: cinder, ByID: true, PerMachine: true, List: resource.Listing((*session).volumes, volumeItem), Remove: (*session).deleteVolume}
}

func (s *session) volumes(ctx context.Context, q query) ([]volumes.Volume, error) {
	if q.ID != "" {
		volume, err := volumes.Get(ctx, s.client(cinder), q.ID).Extract()
		if err != nil {
			return nil, ignoreNotFound(err)
		}
		return []volumes.Volume{*volume}, nil
	}
	var options volumes.ListOpts
	if marked := descriptionOf(q); marked != "" {
		options.Metadata = map[string]string{markKey: marked}
	}
	return collect(ctx, volumes.List(s.client(cinder), options), volumes.ExtractVolumes)
}

func volumeItem(volume volumes.Volume) item {
	it := newItem(volume.ID, volume.Name, volume.Metadata[markKey], volume.CreatedAt)
	if volume.Metadata["src_backup_id"] != "" { // A restore copies the metadata, and is the user's doing.
		it.Tags = nil
	}
	switch it.Detail = "it is " + volume.Status; volume.Status {
	case "creating", "downloading":
		it.Status = engine.Starting
	case "deleting":
		it.Status = engine.Deleting
	case "error", "error_deleting":
		it.Status, it.Detail = engine.Broken, "Cinder has it in "+volume.Status
	}
	return it
}

// deleteVolume says which of its many reasons Cinder has for a 400. One that is still being
// made is not asked for: it could be available by the time of the answer, and seem to have snapshots.
func (s *session) deleteVolume(ctx context.Context, _ engine.Ref, id string) error {
	if volume, err := volumes.Get(ctx, s.client(cinder), id).Extract(); err == nil && volumeItem(*volume).Status == engine.Starting {
		return engine.Errorf(v1alpha1.Pending, "Cinder cannot delete it while it is %s", volume.Status)
	}
	refusal := volumes.Delete(ctx, s.client(cinder), id, nil).ExtractErr()
	if !gophercloud.ResponseCodeIs(refusal, http.StatusBadRequest) {
		return refusal
	}
	volume, err := volumes.Get(ctx, s.client(cinder), id).Extract()
	switch {
	case err != nil:
		return err
	case volumeItem(*volume).Status == engine.Starting || volume.Status == "detaching" || volume.Status == "reserved":
		return engine.Errorf(v1alpha1.Pending, "Cinder cannot delete it while it is %s", volume.Status)
	case len(volume.Attachments) > 0:
		return engine.Errorf(v1alpha1.InUse, "it is attached to server %s", volume.Attachments[0].ServerID)
	case volume.Status == "available":
		return engine.Errorf(v1alpha1.InUse, "it has snapshots, or is in a group").WithFix("those are yours, and are left alone. To see them: openstack volume snapshot list --volume %s", id)
	}
	return engine.Errorf(v1alpha1.Invalid, "Cinder cannot delete it while it is %s", volume.Status).WithFix("have the cloud's operator reset its state.")
}

// addBootVolume makes the volume itself. One that Nova made would have no mark, and be left behind by a server that fails.
func (p *plan) addBootVolume(spec *v1alpha1.OpenStackVolume, image v1alpha1.NameOrID) {
	p.add(volumeKind(), engine.Resource{
		Key: volumeKey, Name: p.name, Irreplaceable: true,
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			imageID, err := p.findImage(ctx, image)
			if err != nil {
				return engine.Found{}, err
			}
			return made(volumeItem)(volumes.Create(ctx, p.client(cinder), volumes.CreateOpts{
				Name: ref.Name, Metadata: map[string]string{markKey: markOf(ref).String()},
				ImageID: imageID, Size: int(spec.SizeGiB), VolumeType: string(spec.Type), AvailabilityZone: spec.Zone,
			}, nil).Extract())
		},
	})
}
