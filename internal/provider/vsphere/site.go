package vsphere

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/pbm"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/library/finder"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/vcenter"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// site is the objects that a machine's settings name.
type site struct {
	client   *vim25.Client
	finder   *find.Finder
	template mo.VirtualMachine
	folder   *object.Folder
	pool     *object.ResourcePool
	// These may be empty.
	datastore *types.ManagedObjectReference
	policy    string
	networks  []object.NetworkReference
}

// settingsIn returns a machine's settings with those of its failure domain laid over them.
func settingsIn(cluster *v1alpha1.VSphereCluster, settings v1alpha1.VSphereMachine, failureDomain string) v1alpha1.VSphereMachine {
	for _, domain := range cluster.FailureDomains {
		if own := &settings.VSpherePlace; domain.Name == failureDomain {
			own.Folder, own.ResourcePool = cmp.Or(domain.Folder, own.Folder), cmp.Or(domain.ResourcePool, own.ResourcePool)
			own.Datastore, own.StoragePolicy = cmp.Or(domain.Datastore, own.Datastore), cmp.Or(domain.StoragePolicy, own.StoragePolicy)
			if domain.Networks != nil {
				own.Networks = domain.Networks
			}
		}
	}
	return settings
}

// named words the finder's errors for the field that has a path.
func (s *session) named(field string, path v1alpha1.InventoryPath, err error) error {
	_, missing := errors.AsType[*find.NotFoundError](err)
	_, several := errors.AsType[*find.MultipleFoundError](err)
	_, noDefault := errors.AsType[*find.DefaultNotFoundError](err)
	_, defaults := errors.AsType[*find.DefaultMultipleFoundError](err)
	switch {
	case missing || noDefault:
		return engine.Errorf(v1alpha1.NotFound, "there is no %s %q that %s can see", field, path, s.username).
			WithFix("correct %s in the spec, or give that user a role on it: vCenter hides what it forbids.", field)
	case defaults || several && path == "*":
		return engine.Errorf(v1alpha1.Invalid, "there is more than one %s", field).WithFix("say which, in the spec's %s.", field)
	case several:
		return engine.Errorf(v1alpha1.Invalid, "%q fits more than one %s", path, field).WithFix("give its whole path.")
	}
	return s.explain("look for the "+field, err)
}

func (s *session) findDatacenter(ctx context.Context, path v1alpha1.InventoryPath) (*find.Finder, *object.Datacenter, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, nil, s.explain("log in", err)
	}
	finder := find.NewFinder(client, false)
	datacenter, err := finder.Datacenter(ctx, cmp.Or(string(path), "*"))
	return finder.SetDatacenter(datacenter), datacenter, s.named("datacenter", cmp.Or(path, "*"), err)
}

// pathOutput is a datacenter's whole path.
const pathOutput = "path"

func (s *session) datacenters(ctx context.Context, q query) ([]item, error) {
	_, datacenter, err := s.findDatacenter(ctx, v1alpha1.InventoryPath(q.Ref.ID))
	if err != nil {
		return nil, err
	}
	return []item{{Found: engine.Found{ID: datacenter.Reference().Value, Outputs: map[string]string{pathOutput: datacenter.InventoryPath}}}}, nil
}

// lookUp finds each object that a clone needs, and says of each how that went. Nothing else looks for them, so they may go afterwards.
func (s *session) lookUp(ctx context.Context, datacenter v1alpha1.InventoryPath, settings v1alpha1.VSphereMachine) (*site, []provider.Check) {
	var checks []provider.Check
	note := func(field string, path v1alpha1.InventoryPath, err error) bool {
		checks = append(checks, provider.Check{Name: field, Found: cmp.Or(string(path), "the default"), Err: s.named(field, path, err)})
		return err == nil
	}
	finder, found, err := s.findDatacenter(ctx, datacenter)
	if !note("datacenter", datacenter, err) {
		return nil, checks
	}
	at := &site{client: found.Client(), finder: finder}
	if settings.LibraryItem != "" {
		note("libraryItem", settings.LibraryItem, s.findLibraryItem(ctx, at, string(settings.LibraryItem)))
	} else if settings.Template != "" {
		note("template", settings.Template, at.findTemplate(ctx, string(settings.Template)))
	}
	at.folder, err = finder.FolderOrDefault(ctx, string(settings.Folder))
	note("folder", settings.Folder, err)
	at.pool, err = finder.ResourcePoolOrDefault(ctx, string(settings.ResourcePool))
	note("resourcePool", settings.ResourcePool, err)
	if settings.Datastore != "" {
		datastore, err := finder.Datastore(ctx, string(settings.Datastore))
		if note("datastore", settings.Datastore, err) {
			at.datastore = new(datastore.Reference())
		}
	}
	if settings.StoragePolicy != "" && at.pool != nil {
		note("storagePolicy", v1alpha1.InventoryPath(settings.StoragePolicy), at.applyPolicy(ctx, settings.StoragePolicy))
	}
	for _, each := range settings.Networks {
		network, err := finder.Network(ctx, string(each.Name))
		if note("network", each.Name, err) {
			at.networks = append(at.networks, network)
		}
	}
	return at, checks
}

func (at *site) findTemplate(ctx context.Context, path string) error {
	template, err := at.finder.VirtualMachine(ctx, path)
	if err != nil {
		return err
	}
	return at.readTemplate(ctx, template.Reference())
}

func (at *site) readTemplate(ctx context.Context, ref types.ManagedObjectReference) error {
	err := property.DefaultCollector(at.client).RetrieveOne(ctx, ref, []string{"name", "config.hardware.device", "config.vAppConfig", "snapshot"}, &at.template)
	if err == nil && at.template.Config == nil {
		return engine.Errorf(v1alpha1.Invalid, "vCenter cannot read the files of template %s", at.template.Name).WithFix("reconnect its host and its datastore, or name another.")
	}
	return err
}

// findLibraryItem takes the template that stands behind an item. The library's own deploy could not give the clone its mark.
func (s *session) findLibraryItem(ctx context.Context, at *site, path string) error {
	client := rest.NewClient(at.client)
	if err := client.Login(ctx, s.user()); err != nil {
		return err
	}
	defer client.Logout(ctx) //nolint:errcheck // It ends by itself in time.
	results, err := finder.NewFinder(library.NewManager(client)).Find(ctx, "/"+strings.TrimPrefix(path, "/"))
	switch {
	case err != nil:
		return err
	case len(results) > 1:
		return &find.MultipleFoundError{}
	case len(results) == 0:
		return &find.NotFoundError{}
	}
	found, isItem := results[0].GetResult().(library.Item)
	if !isItem || found.Type != library.ItemTypeVMTX {
		return engine.Errorf(v1alpha1.Invalid, "%s is no VM template", path).WithFix("give LIBRARY/ITEM. Deploy an OVF once, and clone that to the library as a VM template.")
	}
	info, err := vcenter.NewManager(client).GetLibraryTemplateInfo(ctx, found.ID)
	if err != nil {
		return err
	}
	return at.readTemplate(ctx, vmRef(info.VmTemplate))
}

// applyPolicy finds a storage policy, and unless a datastore is named, the emptiest of the pool's that fits it.
func (at *site) applyPolicy(ctx context.Context, name string) error {
	client, err := pbm.NewClient(ctx, at.client)
	if err != nil {
		return err
	}
	policies, err := client.ProfileMap(ctx)
	if err != nil {
		return err
	} else if policies.Name[name] == nil {
		return &find.NotFoundError{}
	}
	id := policies.Name[name].GetPbmProfile().ProfileId
	if at.policy = id.UniqueId; at.datastore != nil {
		return nil
	}
	candidates, err := at.poolsDatastores(ctx)
	if err != nil {
		return err
	}
	hubOf := func(datastore mo.Datastore) pbmtypes.PbmPlacementHub {
		return pbmtypes.PbmPlacementHub{HubType: datastore.Self.Type, HubId: datastore.Self.Value}
	}
	verdicts, err := client.CheckRequirements(ctx, resource.Map(candidates, hubOf), nil,
		[]pbmtypes.BasePbmPlacementRequirement{&pbmtypes.PbmPlacementCapabilityProfileRequirement{ProfileId: id}})
	if err != nil {
		return err
	}
	candidates = slices.DeleteFunc(candidates, func(datastore mo.Datastore) bool {
		return !datastore.Summary.Accessible || !slices.Contains(verdicts.CompatibleDatastores(), hubOf(datastore))
	})
	if len(candidates) == 0 {
		return engine.Errorf(v1alpha1.Invalid, "no datastore of %s fits the storage policy %q", at.pool.InventoryPath, name)
	}
	at.datastore = new(slices.MaxFunc(candidates, func(a, b mo.Datastore) int { return cmp.Compare(a.Summary.FreeSpace, b.Summary.FreeSpace) }).Self)
	return nil
}

func (at *site) poolsDatastores(ctx context.Context) (all []mo.Datastore, _ error) {
	owner, err := at.pool.Owner(ctx)
	if err != nil {
		return nil, err
	}
	attached, err := object.NewComputeResource(at.client, owner.Reference()).Datastores(ctx)
	if len(attached) == 0 {
		return nil, err
	}
	err = property.DefaultCollector(at.client).Retrieve(ctx, resource.Map(attached, (*object.Datastore).Reference), []string{"summary"}, &all)
	return all, err
}
