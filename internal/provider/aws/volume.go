package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// volumeType is the volume of a PersistentVolume. An instance's own go with it.
const volumeType = "volume"

func volumeKind() kind {
	return kind{
		Name: volumeType, UniqueIDs: true,
		List: resource.Listing(func(s *session, ctx context.Context, q query) ([]types.Volume, error) {
			return s.volumes(ctx, filtersOf(q, "volume-id")...)
		}, volumeItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, id string) error {
			_, err := s.ec2.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &id})
			return err
		},
	}
}

func (s *session) volumes(ctx context.Context, filters ...types.Filter) ([]types.Volume, error) {
	return collect(ctx, ec2.NewDescribeVolumesPaginator(s.ec2, &ec2.DescribeVolumesInput{Filters: filters}),
		func(page *ec2.DescribeVolumesOutput) []types.Volume { return page.Volumes })
}

func volumeItem(volume types.Volume) item {
	it := ec2Item(volume.VolumeId, volume.Tags)
	switch volume.State {
	case types.VolumeStateDeleted:
		it.ID = ""
	case types.VolumeStateDeleting:
		it.Status = engine.Deleting
	default:
	}
	return it
}
