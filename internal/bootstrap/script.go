package bootstrap

import (
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
)

//go:embed steps.sh
var commentedSteps string

//go:embed restore.sh
var commentedRestore string

// The steps have no comments, since user data is short of room.
var (
	comment      = regexp.MustCompile(`(?m)^ *# .*\n`)
	steps        = comment.ReplaceAllString(commentedSteps+logSteps, "")
	restoreSteps = comment.ReplaceAllString(commentedRestore, "")
)

// DefaultReleaseURL is where the Kubernetes project publishes its binaries.
const DefaultReleaseURL = "https://dl.k8s.io/release"

// DefaultRuntimeURL is where containerd, runc and the CNI plugins are published.
const DefaultRuntimeURL = "https://github.com"

// CoreDNSImageAnnotation is set by each control-plane host on its own Node. It
// names the CoreDNS that the host's kubeadm goes with.
const CoreDNSImageAnnotation = "slipway.dev/coredns-image"

// Script returns the node's bootstrap script: the functions of steps.sh, then
// calls to them. Every value is passed as one quoted word.
func Script(node Node) ([]byte, error) {
	files, kubeadmErr := node.kubeadmFiles()
	providerFiles, err := node.Platform.CredentialProvider.files()
	if err = errors.Join(kubeadmErr, err); err != nil {
		return nil, err
	}
	var script strings.Builder
	script.WriteString(steps)
	if node.Role == Restore {
		script.WriteString(restoreSteps)
	}
	call := func(function string, args ...string) {
		script.WriteString("\n" + function)
		for _, arg := range args {
			script.WriteString(" " + Quote(arg))
		}
	}

	call("begin")
	settings := node.Settings.Bootstrap
	for _, file := range slices.Concat(files, providerFiles, node.securityFiles(), node.proxyFiles(), node.mirrorFiles(), node.userFiles()) {
		mode := strconv.FormatUint(uint64(file.Mode), 8)
		if slices.Contains(file.Content, 0) { // No shell word can hold a NUL.
			call("write_encoded_file", file.Path, mode, base64.StdEncoding.EncodeToString(file.Content))
		} else {
			call("write_file", file.Path, mode, string(file.Content))
		}
	}
	if node.Platform.ExternalCloud || node.Platform.NamedAddress {
		call("name_node")
	}
	call("load_proxy")
	for _, command := range settings.PreKubeadmCommands {
		call("run_command", command)
	}
	call("use_sources", strings.TrimSuffix(settings.DownloadMirror, "/"), node.Configuration.ImageRepository, node.etcdTag())
	if minor := versions.Of(node.Version); !node.Platform.SuppliedRuntime {
		call("install_tools")
		call("install_runtime", DefaultRuntimeURL, minor.Runtime.Containerd, minor.Runtime.Runc, versions.OldestContainerd(), strconv.FormatBool(minor.RunsOnOldRuntime))
		call("install_network_plugins", DefaultRuntimeURL, minor.Runtime.CNIPlugins)
	}
	if helper := node.Platform.CredentialProvider; helper != nil {
		call("install_program", helper.URL, credentialProvidersDir+"/"+helper.Name)
	}
	call("install_kubernetes", string(node.Version), DefaultReleaseURL, "/usr/local/bin")
	if !node.Platform.SharedKernel {
		call("prepare_kernel")
	}
	call("start_runtime", string(node.Version), strconv.FormatBool(node.Platform.SharedKernel), node.Platform.ImageMirror)
	if node.Platform.ImageArchives != "" {
		call("import_images", node.Platform.ImageArchives)
	}
	if node.Role == Restore {
		call("restore_etcd", string(node.Version), node.NodeName)
	}
	call("choose_resolver")
	if node.Role != JoinWorker && node.Access.AuditLog {
		call("add_folder", auditFolder)
	}
	if node.Role == JoinControlPlane && node.Keyring.Trusted != nil {
		call("bridge_authorities", "join", "phase", "control-plane-prepare", "certs")
	} else if node.Role == Restore && node.Keyring.Trusted != nil {
		call("bridge_authorities", "init", "phase", "certs", "apiserver")
	}
	if node.Role.Joins() {
		call("run_kubeadm", "join")
	} else {
		call("init_cluster")
	}
	if node.Role != JoinWorker {
		call("publish_coredns_image", string(node.Version), node.NodeName, CoreDNSImageAnnotation)
	}
	for _, command := range settings.PostKubeadmCommands {
		call("run_command", command)
	}
	call("finish\n")
	return []byte(script.String()), nil
}

// Quote returns text as one word of the shell.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func (n Node) userFiles() (files []File) {
	for _, file := range n.Settings.Bootstrap.Files {
		if file.ContentFrom == nil {
			files = append(files, UserFile(file, []byte(file.Content)))
		}
	}
	return files
}

// UserFile returns a file of the spec with its content. One whose content is from a Secret goes in Data.Private.
func UserFile(file v1alpha1.File, content []byte) File {
	mode, err := strconv.ParseUint(file.Permissions, 8, 32)
	switch { // The schema admits octal digits, or nothing.
	case err != nil && file.ContentFrom != nil:
		mode = 0o600
	case err != nil:
		mode = 0o644
	}
	return File{Path: file.Path, Mode: fs.FileMode(mode), Content: content}
}

// proxyFiles returns the proxy variables in the form that both systemd and bash read.
func (n Node) proxyFiles() []File {
	proxy := n.Settings.Bootstrap.Proxy
	if proxy.HTTPProxy == "" && proxy.HTTPSProxy == "" {
		return nil
	}
	direct := slices.Concat([]string{"localhost", "127.0.0.1", ".svc", "." + n.Network.ServiceDomain, n.Endpoint.Host},
		n.Network.Pods.CIDRBlocks, n.Network.Services.CIDRBlocks, n.Platform.NoProxy, proxy.NoProxy)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	var content []byte
	for _, variable := range [][2]string{{"http_proxy", proxy.HTTPProxy}, {"https_proxy", proxy.HTTPSProxy}, {"no_proxy", strings.Join(direct, ",")}} {
		content = fmt.Appendf(content, "%s=\"%s\"\n", variable[0], escape.Replace(variable[1]))
	}
	return []File{
		{"/var/lib/slipway/proxy.env", 0o600, content},
		{"/etc/systemd/system/containerd.service.d/proxy.conf", 0o644, []byte("[Service]\nEnvironmentFile=/var/lib/slipway/proxy.env\n")},
	}
}

func (n Node) mirrorFiles() (files []File) {
	for _, mirror := range n.Settings.Bootstrap.RegistryMirrors {
		var content []byte
		for _, endpoint := range mirror.Endpoints {
			content = fmt.Appendf(content, "[host.%q]\n  capabilities = [\"pull\", \"resolve\"]\n", endpoint)
		}
		files = append(files, File{"/etc/containerd/certs.d/" + mirror.Registry + "/hosts.toml", 0o644, content})
	}
	return files
}
