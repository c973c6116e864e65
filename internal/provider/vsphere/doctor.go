package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// grant is some privileges, and the field that names the object to grant them on.
type grant struct {
	field      string
	privileges []string
	// without says what is lost, if a cluster works with none of them.
	without string
}

// role is the least that Slipway and the cluster's drivers need.
func role() []grant {
	return []grant{
		{field: "template", privileges: []string{"VirtualMachine.Provisioning.Clone", "VirtualMachine.Provisioning.DeployTemplate"}},
		{field: "folder", privileges: []string{
			"VApp.ApplicationConfig", "VirtualMachine.Config.AddExistingDisk", "VirtualMachine.Config.AddNewDisk", "VirtualMachine.Config.AddRemoveDevice",
			"VirtualMachine.Config.AdvancedConfig", "VirtualMachine.Config.CPUCount", "VirtualMachine.Config.DiskExtend", "VirtualMachine.Config.EditDevice",
			"VirtualMachine.Config.Memory", "VirtualMachine.Config.RemoveDisk", "VirtualMachine.Config.Settings", "VirtualMachine.Interact.PowerOff",
			"VirtualMachine.Interact.PowerOn", "VirtualMachine.Inventory.CreateFromExisting", "VirtualMachine.Inventory.Delete",
		}},
		{field: "resourcePool", privileges: []string{"Resource.AssignVMToPool"}},
		{field: "datastore", privileges: []string{"Datastore.AllocateSpace", "Datastore.FileManagement"}},
		{field: "network", privileges: []string{"Network.Assign"}},
		{field: "compute cluster", privileges: []string{"Host.Inventory.EditCluster"}, without: "control-plane machines may share a host"},
		{field: "vCenter", privileges: []string{"Cns.Searchable", "StorageProfile.View"}, without: "the cluster gets no volumes"},
	}
}

func roleScript() string {
	text := "govc role.create slipway \\\n"
	var places string
	for _, each := range role() {
		text += "  " + strings.Join(each.privileges, " \\\n  ") + " \\\n"
		places += "# on the " + each.field + ": " + strings.Join(slices.Compact(resource.Map(each.privileges, func(privilege string) string {
			return privilege[:strings.LastIndexByte(privilege, '.')]
		})), ", ") + "\n"
	}
	return places + strings.TrimSuffix(text, " \\\n") + "\n"
}

func examine(ctx context.Context, given provider.Examination) (provider.Report, error) {
	report := provider.Report{Caption: "This role is all that Slipway needs. Its user also has to see the datacenter and its hosts:", Document: roleScript()}
	cluster, credentials, err := given.Credentials()
	s := newSession(credentials)
	if err == nil {
		_, err = s.identify(ctx)
	}
	if report.Checks = []provider.Check{{Name: "credentials", Found: s.username + " at " + s.access.Server, Err: provider.WithFix(err)}}; err == nil {
		report.Checks = append(report.Checks, provider.Preflight(ctx, vCenter{session: s}, cluster)...)
	}
	return report, nil
}

// Preflight implements provider.Preflighter.
func (p vCenter) Preflight(ctx context.Context, cluster *v1alpha1.Cluster) (all []provider.Check) {
	spec := cluster.Spec.Provider.VSphere
	for _, group := range provider.Groups(cluster) {
		if group.Provider == nil || group.Provider.VSphere == nil || group.Count == 0 {
			continue
		}
		domains := []string{group.FailureDomain}
		if group.FailureDomain == "" && spec.FailureDomains != nil {
			domains = p.ClusterInfo(cluster).FailureDomains
		}
		for _, domain := range domains {
			for _, check := range p.checkSite(ctx, spec.Datacenter, settingsIn(spec, *group.Provider.VSphere, domain)) {
				if class := engine.ClassOf(check.Err); check.Err != nil && !check.Advice && (!class.Blocks() || class == v1alpha1.Denied) {
					check = provider.Skipped(check.Name, check.Err)
				}
				if check.Err = provider.WithFix(check.Err); !slices.ContainsFunc(all, func(other provider.Check) bool { return fmt.Sprint(other) == fmt.Sprint(check) }) {
					all = append(all, check)
				}
			}
		}
	}
	return all
}

func (s *session) checkSite(ctx context.Context, datacenter v1alpha1.InventoryPath, settings v1alpha1.VSphereMachine) []provider.Check {
	at, checks := s.lookUp(ctx, datacenter, settings)
	if failures, _ := provider.Problems(checks); failures != nil {
		return checks
	}
	objects := map[string][]types.ManagedObjectReference{
		"folder": {at.folder.Reference()}, "resourcePool": {at.pool.Reference()}, "vCenter": {at.client.ServiceContent.RootFolder},
		"network": resource.Map(at.networks, object.NetworkReference.Reference),
	}
	if at.template.Config != nil {
		_, err := at.cloneSpec(ctx, settings)
		checks = append(checks, provider.Check{Name: "clone", Found: "the template fits the settings", Err: s.explain("plan the clone", err)})
		objects["template"] = []types.ManagedObjectReference{at.template.Self}
	}
	if at.datastore != nil {
		objects["datastore"] = []types.ManagedObjectReference{*at.datastore}
	}
	if owner, err := at.pool.Owner(ctx); err == nil {
		objects["compute cluster"] = []types.ManagedObjectReference{owner.Reference()}
	}
	return append(checks, s.checkPrivileges(ctx, at.client, objects)...)
}

// checkPrivileges only advises: which of them a clone takes depends on its template and its settings.
func (s *session) checkPrivileges(ctx context.Context, client *vim25.Client, objects map[string][]types.ManagedObjectReference) (checks []provider.Check) {
	for _, each := range role() {
		for _, ref := range objects[each.field] {
			check := provider.Check{Name: "privileges", Found: "all on the " + each.field, Advice: true}
			granted, err := object.NewAuthorizationManager(client).HasUserPrivilegeOnEntities(ctx, []types.ManagedObjectReference{ref}, s.username, each.privileges)
			if len(granted) == 0 {
				return append(checks, provider.Skipped("privileges", cmp.Or(err, errors.New("vCenter tells them only for a username that has its domain"))))
			}
			var lacks []string
			for _, privilege := range granted[0].PrivAvailability {
				if !privilege.IsGranted {
					lacks = append(lacks, privilege.PrivId)
				}
			}
			if lacks != nil {
				check.Err = fmt.Errorf("%s lacks %s on the %s, so %s", s.username, strings.Join(lacks, ", "), each.field, cmp.Or(each.without, "a create or a delete may have to wait for that"))
			}
			checks = append(checks, check)
		}
	}
	return checks
}
