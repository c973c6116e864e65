//go:build linux

package rack

import (
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/test/lab"
)

// IsCloudConfig tells Cluster API's user data from a script.
func IsCloudConfig(userData []byte) bool {
	return strings.Contains(string(userData[:min(len(userData), 64)]), "#cloud-config")
}

// asScript does what cloud-init would with Cluster API's user data, on an image that has Kubernetes' packages.
// Like the wrapper of kubeadm, it adds what a shared kernel needs, and the addresses that a cloud controller would find.
func (r *Rack) asScript(userData []byte, instance Instance) ([]byte, error) {
	var config struct {
		Files    []struct{ Path, Content, Permissions string } `json:"write_files"`
		Commands []string                                      `json:"runcmd"`
	}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(string(userData), "{{ ds.meta_data.local_hostname }}", instance.Name+".ec2.internal")), &config); err != nil {
		return nil, err
	}
	script := fmt.Appendf([]byte("#!/bin/bash\nset -e\n"), lab.PlainNode, r.Registry())
	script = fmt.Appendf(script, "ip address add %s/16 dev eth0\n", instance.Address)
	for _, file := range config.Files {
		if strings.HasPrefix(file.Path, "/run/kubeadm/") {
			file.Content = strings.NewReplacer(
				"localAPIEndpoint: {}", "localAPIEndpoint: {advertiseAddress: "+instance.Address+"}",
				"  kubeletExtraArgs:\n", fmt.Sprintf("  kubeletExtraArgs:\n  - {name: node-ip, value: %q}\n  - {name: provider-id, value: %q}\n", instance.Address, instance.ProviderID),
			).Replace(file.Content)
		}
		if strings.Contains(file.Content, "kind: InitConfiguration") {
			file.Content += lab.SharedKernel
		}
		script = fmt.Appendf(script, "install -D -m %s /dev/null %s\nprintf %%s %s >%[2]s\n", file.Permissions, bootstrap.Quote(file.Path), bootstrap.Quote(file.Content))
	}
	script = append(script, "kubeadm() { /usr/local/bin/kubeadm \"$@\" --ignore-preflight-errors=SystemVerification,Swap,NumCPU; }\n"...)
	return append(script, strings.Join(config.Commands, "\n")...), nil
}
