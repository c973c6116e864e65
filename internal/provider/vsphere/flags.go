package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	vimsession "github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25/soap"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// flags default to what govc would use.
type flags struct {
	server, thumbprint                                   string
	datacenter, folder, resourcePool, datastore, network string
	template, libraryItem                                string
	virtualIP, endpoint                                  string
	cpus, memoryMiB, diskGiB                             int32
}

func (f *flags) Add(access, create *pflag.FlagSet) {
	access.StringVar(&f.server, "vcenter", "", "the vCenter, as ADDRESS[:PORT] (or GOVC_URL)")
	access.StringVar(&f.thumbprint, "thumbprint", "", "pins its certificate (or GOVC_TLS_KNOWN_HOSTS; for a CA, GOVC_TLS_CA_CERTS)")
	create.StringVar(&f.datacenter, "datacenter", "", "name or path (or GOVC_DATACENTER)")
	create.StringVar(&f.folder, "folder", "", "name or path (or GOVC_FOLDER)")
	create.StringVar(&f.resourcePool, "resource-pool", "", "name or path (or GOVC_RESOURCE_POOL)")
	create.StringVar(&f.datastore, "datastore", "", "name or path (or GOVC_DATASTORE)")
	create.StringVar(&f.network, "network", "", "name or path of a port group with DHCP (or GOVC_NETWORK)")
	create.StringVar(&f.template, "image", "", "name or path of a template")
	create.StringVar(&f.libraryItem, "library-item", "", "VM template in a content library, as LIBRARY/ITEM")
	create.StringVar(&f.virtualIP, "virtual-ip", "", "free address of the hosts' subnet, for the cluster's API")
	create.StringVar(&f.endpoint, "endpoint", "", "load balancer of your own for that API, as ADDRESS[:PORT]")
	create.Int32Var(&f.cpus, "cpus", 2, "processors of each machine")
	create.Int32Var(&f.memoryMiB, "memory-mib", 4096, "memory of each machine")
	create.Int32Var(&f.diskGiB, "disk-gib", 0, "size of its disk (default the template's)")
}

// variable returns GOVC_NAME. A file that sets it may have been saved on Windows.
func variable(name string) string { return strings.TrimSuffix(os.Getenv("GOVC_"+name), "\r") }

func pathOf(flag, variableName string) v1alpha1.InventoryPath {
	return v1alpha1.InventoryPath(cmp.Or(flag, variable(variableName)))
}

// address returns the vCenter's URL, which may have a user and a password.
func (f *flags) address() (*url.URL, error) {
	text := cmp.Or(f.server, variable("URL"))
	if text == "" {
		return nil, errors.New("say which vCenter, with --vcenter or GOVC_URL")
	}
	parsed, err := soap.ParseURL(text)
	if err != nil || parsed.Scheme != "https" { // The error would quote the password.
		return nil, errors.New("--vcenter or GOVC_URL is neither ADDRESS[:PORT] nor an https URL")
	}
	return parsed, nil
}

func (f *flags) Settings(_ context.Context, secret string) (chosen v1alpha1.ClusterProvider, _ error) {
	address, err := f.address()
	if err != nil {
		return chosen, err
	}
	known := soap.NewClient(address, false)
	if err := known.LoadThumbprints(variable("TLS_KNOWN_HOSTS")); err != nil {
		return chosen, fmt.Errorf("GOVC_TLS_KNOWN_HOSTS: %w", err)
	}
	credentials := v1alpha1.VSphereCredentials{SecretName: secret, Thumbprint: f.thumbprint}
	if f.thumbprint == "" {
		credentials.Thumbprint = known.Thumbprint(address.Host)
	}
	chosen.VSphere = &v1alpha1.VSphereCluster{Server: address.Host, Credentials: credentials, Datacenter: pathOf(f.datacenter, "DATACENTER")}
	return chosen, nil
}

// Complete fills in all that it can before it complains, for the doctor's sake.
func (f *flags) Complete(cluster *v1alpha1.Cluster) error {
	settings := cluster.Spec.Provider.VSphere
	settings.Credentials.SecretName = cmp.Or(settings.Credentials.SecretName, cluster.Name+"-cloud")
	machines := &v1alpha1.VSphereMachine{
		Template: v1alpha1.InventoryPath(f.template), LibraryItem: v1alpha1.InventoryPath(f.libraryItem), CPUs: f.cpus, MemoryMiB: f.memoryMiB, DiskGiB: f.diskGiB,
		VSpherePlace: v1alpha1.VSpherePlace{Folder: pathOf(f.folder, "FOLDER"), ResourcePool: pathOf(f.resourcePool, "RESOURCE_POOL"), Datastore: pathOf(f.datastore, "DATASTORE")},
	}
	if network := pathOf(f.network, "NETWORK"); network != "" {
		machines.Networks = []v1alpha1.VSphereNetwork{{Name: network}}
	}
	provider.SetMachines(cluster, v1alpha1.MachineProvider{VSphere: machines})
	host, portText, hasPort := strings.Cut(f.endpoint, ":")
	port, err := strconv.ParseUint(portText, 10, 16)
	settings.Endpoint = v1alpha1.VSphereEndpoint{VirtualIP: f.virtualIP, Host: v1alpha1.HostAddress(host), Port: int32(port)}
	switch {
	case (f.template == "") == (f.libraryItem == ""):
		return errors.New("say what to clone, with either --image TEMPLATE or --library-item LIBRARY/ITEM")
	case (f.virtualIP == "") == (f.endpoint == ""):
		return errors.New("say where the API answers, with either --virtual-ip, a free address of the machines' subnet, or --endpoint, a load balancer of your own")
	case hasPort && (err != nil || port == 0):
		return fmt.Errorf("--endpoint: %q is not of the form ADDRESS[:PORT]", f.endpoint)
	}
	return nil
}

// Secret takes no notice of GOVC_INSECURE: the password would go to whoever answers.
func (f *flags) Secret() (*corev1.Secret, error) {
	address, err := f.address()
	if err != nil {
		return nil, err
	}
	inURL, _ := address.User.Password()
	data := map[string][]byte{}
	for key, value := range map[string]string{usernameKey: cmp.Or(variable("USERNAME"), address.User.Username()), passwordKey: cmp.Or(variable("PASSWORD"), inURL)} {
		if value, err = vimsession.Secret(value); err != nil { // govc takes the path of a file, too.
			return nil, fmt.Errorf("reading the file that GOVC_%s names: %w", strings.ToUpper(key), errors.Unwrap(err))
		} else if value == "" {
			return nil, errors.New("there are no vSphere credentials here: set GOVC_USERNAME and GOVC_PASSWORD, or give --secret")
		}
		data[key] = []byte(value)
	}
	for _, path := range filepath.SplitList(variable("TLS_CA_CERTS")) {
		ca, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("GOVC_TLS_CA_CERTS: %w", err)
		}
		data[caKey] = slices.Concat(data[caKey], ca, []byte("\n"))
	}
	return &corev1.Secret{Data: data}, nil
}
