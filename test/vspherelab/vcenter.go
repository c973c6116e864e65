// Package vspherelab is govmomi's simulator, behind a layer that enforces what a vCenter does and the simulator does
// not. It shares no code with the provider.
package vspherelab

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	stdlog "log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vmware/govmomi"
	_ "github.com/vmware/govmomi/cns/simulator" // It adds its endpoint.
	cnstypes "github.com/vmware/govmomi/cns/types"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	_ "github.com/vmware/govmomi/pbm/simulator" // It adds its endpoint.
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/simulator"
	_ "github.com/vmware/govmomi/vapi/simulator" // It adds its endpoint.
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

// What a new vCenter has.
const (
	User       = "slipway@vsphere.local"
	Password   = `pass"wo\rd $HOME` //nolint:gosec // Only the lab takes it.
	Datacenter = "DC0"
	Template   = "ubuntu"
	Folder     = "kubernetes"
	Pool       = "DC0_C0/Resources"
	Datastore  = "LocalDS_0"
	Network    = "DC0_DVPG0"
	// admin is the lab's own user, and the simulator's. The layer lets it by.
	admin = "user"
)

var ctx = context.Background()

// VCenter is one that a test has to itself.
type VCenter struct {
	t testing.TB
	// Tap sees every call but the lab's own, which go by Admin.
	Tap   *wire.Tap
	Admin *vim25.Client
	// Faults is the simulator's own injection.
	Faults *simulator.FaultInjector
	// Address is where users reach it.
	Address     string
	Certificate *x509.Certificate
	// NoDHCP leaves it to the test to say what address a guest reports.
	NoDHCP bool

	finder *find.Finder
	inner  *simulator.Context

	mutex   sync.Mutex
	granted []string
	hidden  map[string]string
	held    chan struct{}
	failure types.BaseMethodFault
	logins  int
	leases  int
	tasks   sync.WaitGroup
	items   sync.Map
}

// Start returns a vCenter whose User has some privileges, on everything.
func Start(t testing.TB, privileges []string) *VCenter {
	model := simulator.VPX()
	model.Host, model.Machine, model.Autostart = 0, 1, false
	lab.Check(t, model.Create())
	t.Cleanup(model.Remove)
	model.Service.RegisterEndpoints = true
	inner := model.Service.NewServer()
	t.Cleanup(inner.Close)

	v := &VCenter{t: t, Tap: &wire.Tap{}, Faults: model.Service.FaultInjector(), inner: model.Service.Context, granted: slices.Clone(privileges), hidden: map[string]string{}}
	v.inner.Map.Handler = v.enforce
	own := *inner.URL
	own.User = url.UserPassword(admin, admin)
	v.Admin = lab.Must(govmomi.NewClient(ctx, &own, false)).Client
	v.finder = find.NewFinder(v.Admin)
	v.finder.SetDatacenter(lab.Must(v.finder.Datacenter(ctx, Datacenter)))
	lab.Must(lab.Must(v.finder.DefaultFolder(ctx)).CreateFolder(ctx, Folder))
	template := v.VM("DC0_C0_RP0_VM0")
	v.Finish(template.Rename(ctx, Template))
	lab.Check(t, template.MarkAsTemplate(ctx))

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: own.Scheme, Host: own.Host})
	proxy.Transport = wire.Transport{Tap: v.Tap, Dialect: dialect{}, Next: &http.Transport{}}
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	routes := http.NewServeMux()
	routes.Handle("/", proxy)
	routes.HandleFunc("GET /rest/vcenter/vm-template/library-items/{item}", v.describeItem)
	front := httptest.NewUnstartedServer(routes)
	front.Config.ErrorLog = stdlog.New(io.Discard, "", 0)
	front.StartTLS()
	t.Cleanup(front.Close)
	t.Cleanup(v.tasks.Wait)
	v.Address, v.Certificate = front.Listener.Addr().String(), front.Certificate()
	return v
}

// CA returns the certificate in PEM.
func (v *VCenter) CA() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: v.Certificate.Raw})
}

// Env returns the variables of a user of govc.
func (v *VCenter) Env() []string {
	ca := filepath.Join(v.t.TempDir(), "ca.crt")
	lab.Check(v.t, os.WriteFile(ca, v.CA(), 0o600))
	return []string{"GOVC_URL=" + v.Address, "GOVC_USERNAME=" + User, "GOVC_PASSWORD=" + Password, "GOVC_TLS_CA_CERTS=" + ca, "GOVC_FOLDER=" + Folder}
}

// Finish waits for a task of the lab's own.
func (v *VCenter) Finish(task *object.Task, err error) *types.TaskInfo {
	v.t.Helper()
	lab.Check(v.t, err)
	return lab.Must(task.WaitForResult(ctx))
}

// VM returns the one virtual machine that fits a pattern.
func (v *VCenter) VM(pattern string) *object.VirtualMachine {
	return lab.Must(v.finder.VirtualMachine(ctx, pattern))
}

// Finder looks in the datacenter.
func (v *VCenter) Finder() *find.Finder { return v.finder }

func all[T mo.Reference](v *VCenter, objectType string, properties ...string) (found []T, _ error) {
	whole, err := view.NewManager(v.Admin).CreateContainerView(ctx, v.Admin.ServiceContent.RootFolder, []string{objectType}, true)
	if err != nil {
		return nil, err
	}
	err = whole.Retrieve(ctx, []string{objectType}, properties, &found)
	return found, errors.Join(err, whole.Destroy(ctx))
}

// VMs returns all virtual machines but the templates.
func (v *VCenter) VMs() ([]mo.VirtualMachine, error) {
	found, err := all[mo.VirtualMachine](v, "VirtualMachine", "name", "config", "runtime", "parent", "resourcePool", "network")
	return slices.DeleteFunc(found, func(vm mo.VirtualMachine) bool { return vm.Config == nil || vm.Config.Template }), err
}

// Read returns a virtual machine's properties.
func (v *VCenter) Read(vm mo.Reference) (read mo.VirtualMachine) {
	lab.Check(v.t, property.DefaultCollector(v.Admin).RetrieveOne(ctx, vm.Reference(), []string{"name", "config", "runtime", "parent", "resourcePool", "network"}, &read))
	return read
}

// Setting returns a value of a virtual machine's extraConfig.
func Setting(vm mo.VirtualMachine, key string) string {
	value, _ := object.OptionValueList(vm.Config.ExtraConfig).GetString(key)
	return value
}

// Rules returns the DRS rules.
func (v *VCenter) Rules() (rules []*types.ClusterAntiAffinityRuleSpec) {
	for _, rule := range lab.Must(v.compute().Configuration(ctx)).Rule {
		if apart, ok := rule.(*types.ClusterAntiAffinityRuleSpec); ok {
			rules = append(rules, apart)
		}
	}
	return rules
}

func (v *VCenter) compute() *object.ClusterComputeResource {
	return lab.Must(v.finder.ClusterComputeResource(ctx, "DC0_C0"))
}

// Listing has the virtual machines, the rules, the volumes and the disks' files.
func (v *VCenter) Listing(context.Context) (lines []string, _ error) {
	for _, each := range v.inner.Map.AllReference("Task") { // The simulator does not wait for the files that it deletes.
		if task, ok := each.(*simulator.Task); ok && strings.HasPrefix(task.Info.Name, "Delete") {
			task.Wait()
		}
	}
	machines, err := v.VMs()
	for _, vm := range machines {
		lines = append(lines, fmt.Sprintf("virtual-machine %s %s %s %s %s", vm.Self.Value, vm.Name, vm.Runtime.PowerState, Setting(vm, "slipway.mark"), Setting(vm, "slipway.holder")))
	}
	for _, rule := range v.Rules() {
		lines = append(lines, "rule "+rule.Name)
	}
	for _, volume := range lab.Must(v.storage().QueryVolume(ctx, &cnstypes.CnsQueryFilter{})).Volumes {
		lines = append(lines, "volume "+volume.VolumeId.Id)
	}
	for _, datastore := range lab.Must(all[mo.Datastore](v, "Datastore", "summary")) {
		for _, file := range lab.Must(fs.Glob(os.DirFS(datastore.Summary.Url), "*/*.vmdk")) {
			if !strings.HasSuffix(file, "-flat.vmdk") {
				lines = append(lines, "disk "+file)
			}
		}
	}
	slices.Sort(lines)
	return lines, err
}
