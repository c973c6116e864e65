package vsphere

import (
	"context"
	"errors"
	"slices"

	"github.com/vmware/govmomi/cns"
	cnstypes "github.com/vmware/govmomi/cns/types"
	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const csiDriver = "csi.vsphere.vmware.com"

func volumeID(source *corev1.PersistentVolumeSource) string {
	if source.CSI != nil && source.CSI.Driver == csiDriver {
		return source.CSI.VolumeHandle
	}
	return ""
}

// search finds a cluster's volumes and its anti-affinity rules.
func (s *session) search(ctx context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) ([]v1alpha1.LedgerEntry, error) {
	look := &provider.Findings{Ledger: ledger}
	rules, err := s.rulesOf(ctx, ref.Cluster)
	for _, r := range rules {
		if !look.Declared(r.id()) {
			look.Add(ruleType, r.Name, r.id())
		}
	}
	err = errors.Join(
		look.SkipIfDenied(ruleType, s.explain("list anti-affinity rules", err), false),
		look.SkipIfDenied(volumeType, s.explain("list volumes", s.addVolumes(ctx, look, ref.Cluster)), look.ExpectsVolumes()),
	)
	return look.Entries, err
}

// addVolumes goes by the cluster ID that the driver registers a volume under. The driver of an adopted
// cluster has an ID of its own choosing, so there a PersistentVolume has to claim the volume by name and ID.
func (s *session) addVolumes(ctx context.Context, look *provider.Findings, cluster string) error {
	all, err := s.volumes(ctx, cnstypes.CnsQueryFilter{})
	for _, volume := range all {
		users := resource.Map(volume.Metadata.ContainerClusterArray, func(user cnstypes.CnsContainerCluster) string { return user.ClusterId })
		users = slices.Compact(slices.Sorted(slices.Values(append(users, volume.Metadata.ContainerCluster.ClusterId))))
		users = slices.DeleteFunc(users, func(user string) bool { return user == "" })
		own := slices.ContainsFunc(users, func(user string) bool { return provider.IsCloudName(user, cluster) })
		switch id := volume.VolumeId.Id; {
		case !own && (look.Ledger.Adoption == nil || !look.Claims(volume.Name, id)):
		case len(users) > 1:
			look.Keep(volumeType, volume.Name, id, "another cluster uses it too")
		default:
			look.AddVolume(volumeType, volume.Name, id)
		}
	}
	return err
}

func (s *session) storage(ctx context.Context) (*cns.Client, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return cns.NewClient(ctx, client)
}

func (s *session) volumes(ctx context.Context, filter cnstypes.CnsQueryFilter) (all []cnstypes.CnsVolume, _ error) {
	client, err := s.storage(ctx)
	if err != nil {
		return nil, err
	}
	const pageSize = 500
	for filter.Cursor = (&cnstypes.CnsCursor{Limit: pageSize}); ; {
		page, err := client.QueryVolume(ctx, &filter)
		if err != nil {
			return nil, err
		}
		all, filter.Cursor.Offset = append(all, page.Volumes...), page.Cursor.Offset
		if len(page.Volumes) == 0 || page.Cursor.Offset >= page.Cursor.TotalRecords {
			return all, nil
		}
	}
}

func (s *session) volumeItems(ctx context.Context, q query) ([]item, error) {
	if q.ID == "" { // None has Slipway's own mark.
		return nil, nil
	}
	found, err := s.volumes(ctx, cnstypes.CnsQueryFilter{VolumeIds: []cnstypes.CnsVolumeId{{Id: q.ID}}})
	return resource.Map(found, func(volume cnstypes.CnsVolume) item {
		return item{Found: engine.Found{ID: volume.VolumeId.Id}, Name: volume.Name}
	}), err
}

func (s *session) deleteVolume(ctx context.Context, _ engine.Ref, id string) error {
	client, err := s.storage(ctx)
	if err != nil {
		return err
	}
	task, err := client.DeleteVolume(ctx, []cnstypes.CnsVolumeId{{Id: id}}, true)
	if err != nil {
		return err
	}
	info, err := task.WaitForResult(ctx)
	if err != nil {
		return err
	}
	// The task succeeds whatever becomes of each volume.
	result, err := cns.GetTaskResult(ctx, info)
	if err != nil {
		return err
	}
	refusal := result.GetCnsVolumeOperationResult().Fault
	if refusal == nil || fault.Is(refusal, &types.NotFound{}) {
		return nil
	}
	return engine.Errorf(v1alpha1.InUse, "vCenter refused to delete the volume: %s", refusal.LocalizedMessage).WithFix("remove its snapshots, and detach it from any other machine.")
}
