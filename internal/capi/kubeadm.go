package capi

import (
	"cmp"
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/version"

	"slipway.dev/slipway/api/v1alpha1"
)

const noTemplates = "Slipway does not fill in templates on the machine"

// isTemplate reports whether cloud-init, which reads Cluster API's user data as Jinja, would change the text.
func isTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}

// convertKubeadm converts a KubeadmConfig's spec, but for its clusterConfiguration.
func (s *site) convertKubeadm(spec *field, to *v1alpha1.MachineSettings, controlPlane bool) {
	s.lostFiles = nil
	if spec.at("format").peek() == "ignition" {
		for _, name := range []string{"format", "ignition", "files", "preKubeadmCommands", "postKubeadmCommands"} {
			spec.at(name).lose("it is for Ignition, and Slipway's machines run Debian or Ubuntu")
		}
		s.notef("An image that boots by Ignition, such as Flatcar, will not work. Name another before you apply.")
	} else {
		spec.at("format").usual("cloud-config")
		to.Bootstrap.Files = s.files(spec.at("files"))
		to.Bootstrap.PreKubeadmCommands = s.commands(spec.at("preKubeadmCommands"))
		to.Bootstrap.PostKubeadmCommands = s.commands(spec.at("postKubeadmCommands"))
	}

	join := spec.at("joinConfiguration")
	args, nodeTaints := s.registration(join, controlPlane)
	if controlPlane {
		// Slipway sets all control-plane machines up alike, and in time each is replaced by one that joins.
		first := spec.at("initConfiguration")
		firstArgs, firstTaints := s.registration(first, true)
		const differs = "it differs from joinConfiguration's, which all control-plane machines get"
		if !join.at("nodeRegistration").present() {
			args, nodeTaints = firstArgs, firstTaints
		}
		if len(merge(slices.Clone(args), firstArgs)) > len(args) {
			first.at("nodeRegistration.kubeletExtraArgs").lose(differs)
		}
		if len(merge(slices.Clone(nodeTaints), firstTaints)) > len(nodeTaints) {
			first.at("nodeRegistration.taints").lose(differs)
		}
	}
	// kubeadm sets these once, and some program may be meant to take one off.
	to.Bootstrap.KubeletExtraArgs, to.Bootstrap.StartupTaints = args, merge(to.Bootstrap.StartupTaints, nodeTaints)
}

// registration takes an initConfiguration or a joinConfiguration.
func (s *site) registration(configuration *field, controlPlane bool) ([]v1alpha1.Arg, []v1alpha1.Taint) {
	if discovery := configuration.at("discovery"); discovery.object.document.GetUID() != "" {
		discovery.needless(serverState)
	}
	configuration.at("localAPIEndpoint.bindPort").usual("6443")
	node := configuration.at("nodeRegistration")
	if name := node.at("name"); isTemplate(name.peek()) {
		name.needless("node name templates, since Slipway names the nodes")
	}
	node.at("criSocket").usual("unix:///var/run/containerd/containerd.sock", "unix:///run/containerd/containerd.sock", "/var/run/containerd/containerd.sock", "/run/containerd/containerd.sock")
	node.at("imagePullPolicy").usual("IfNotPresent")
	list := node.at("taints")
	kept := taints(list.list(), controlPlane)
	if controlPlane && list.present() && !slices.ContainsFunc(list.list(), func(item *field) bool { return item.at("key").peek() == controlPlaneTaint && item.fate == needless }) {
		list.lose("control-plane nodes get the taint " + controlPlaneTaint + " besides any listed here")
	}
	return s.extraArgs(node.at("kubeletExtraArgs")), kept
}

// extraArgs reads v1beta1's map, or v1beta2's list.
func (s *site) extraArgs(from *field) (args []v1alpha1.Arg) {
	add := func(whole *field, name string, value *field) {
		switch {
		case name == "cloud-provider" && value.peek() == "external":
			whole.needless("cloud-provider: external, which Slipway sets")
		case name == "cloud-provider":
			whole.lose("Slipway runs the cloud's own controller")
		case name == "provider-id", name == "node-ip" && isTemplate(value.peek()):
			whole.needless("the kubelet's " + name + ", which Slipway sets")
		case name == "node-ip":
			whole.lose("Slipway gives each node its own IPv4 address")
		case strings.HasSuffix(name, "-address") && strings.HasPrefix(strings.TrimPrefix(value.peek(), "["), "::"):
			whole.lose("Slipway's clusters are IPv4 only")
		case isTemplate(value.peek()):
			whole.lose(noTemplates)
		// A volume may show the file in another folder.
		case slices.ContainsFunc(s.lostFiles, func(file string) bool { return strings.HasSuffix(value.peek(), "/"+path.Base(file)) }):
			whole.lose(name + " names a file that is not carried over, and its program would not start")
		default:
			args = append(args, v1alpha1.Arg{Name: name, Value: value.text()})
		}
	}
	if from.fields != nil {
		for name, value := range from.entries() {
			add(value, name, value)
		}
		return args
	}
	for _, item := range from.list() {
		add(item, item.at("name").text(), item.at("value"))
	}
	return args
}

var kubeadmFile = regexp.MustCompile(`/run/kubeadm/|/tmp/kubeadm(-join-config)?[.]yaml`)

func (s *site) setsUpItself(item *field) bool {
	own := s.ownSetup != nil && s.ownSetup(s, item)
	if own {
		item.needless("files and commands that set the host's name or the virtual IP, which Slipway does")
	}
	return own
}

func (s *site) commands(list *field) (commands []string) {
	for _, command := range list.list() {
		switch {
		case s.setsUpItself(command):
		case isTemplate(command.peek()):
			command.lose(noTemplates)
		case kubeadmFile.MatchString(command.peek()):
			command.lose("it uses Cluster API's kubeadm file, which Slipway's machines lack: say that in the spec, such as in clusterNetwork.kubeProxy")
		default:
			commands = append(commands, command.text())
			s.notef("Each bootstrap command runs in its own shell, and preKubeadmCommands run before Slipway installs containerd and Kubernetes.")
		}
	}
	return commands
}

func (s *site) files(list *field) (all []v1alpha1.File) {
	for _, item := range list.list() {
		if s.setsUpItself(item) {
			continue
		}
		content, whyNot := fileContent(item)
		if whyNot != "" {
			item.lose(whyNot)
			if !item.at("append").flag() { // One that is appended to may be there anyway.
				s.lostFiles = append(s.lostFiles, item.at("path").peek())
			}
			continue
		}
		item.at("owner").usual("root:root", "root")
		file := v1alpha1.File{Path: item.at("path").text(), Content: content, Permissions: item.at("permissions").text()}
		if source := item.at("contentFrom.secret"); source.present() {
			file.ContentFrom = &v1alpha1.FileSource{Secret: v1alpha1.SecretKey{Name: source.at("name").text(), Key: source.at("key").text()}}
			file.Permissions = cmp.Or(file.Permissions, "0644") // That is cloud-init's default.
			s.fileSecrets = merge(s.fileSecrets, []string{file.ContentFrom.Secret.Name})
			s.notef("File %s is read from Secret %s, which has to be beside the cluster.", file.Path, file.ContentFrom.Secret.Name)
		}
		all = append(all, file)
	}
	return all
}

func fileContent(file *field) (content, whyNot string) {
	content = file.at("content").text()
	switch encoding := file.at("encoding").text(); {
	case file.at("contentFrom").present() && encoding != "":
		return "", "Slipway writes a Secret's value as it is: store it decoded"
	case file.at("append").flag():
		return "", "Slipway only writes whole files: append with a command"
	case file.at("contentFormat").text() == "Template" || isTemplate(content):
		return "", noTemplates
	case encoding == "":
		return content, ""
	case encoding == "base64":
		if decoded, err := base64.StdEncoding.DecodeString(content); err == nil && utf8.Valid(decoded) {
			return string(decoded), ""
		}
	}
	return "", "Slipway takes a file as plain text"
}

func (s *site) clusterConfiguration(from *field) (to v1alpha1.ClusterConfiguration) {
	from.at("clusterName").is(s.name)
	from.at("kubernetesVersion").is(string(s.cluster.Spec.Version))
	if repository := from.at("imageRepository"); !repository.is("registry.k8s.io", "k8s.gcr.io") { // The second is the first's old name.
		to.ImageRepository = repository.text()
	}
	if tag, repository := from.at("etcd.local.imageTag"), from.at("etcd.local.imageRepository"); repository.present() && !repository.is(cmp.Or(to.ImageRepository, "registry.k8s.io")) {
		tag.lose("it is a tag of a repository that only etcd has")
	} else if _, err := version.ParseGeneric(tag.peek()); err == nil {
		to.Etcd.ImageTag = tag.text()
	}
	from.at("certificatesDir").usual("/etc/kubernetes/pki")
	from.at("etcd.local.dataDir").usual("/var/lib/etcd")
	from.at("etcd.external").lose("Slipway runs etcd on the control-plane machines")
	from.at("dns.imageRepository").usual("registry.k8s.io/coredns")
	from.at("networking.dnsDomain").usual("cluster.local")
	to.APIServer = v1alpha1.APIServer{Component: s.component(from.at("apiServer"))}
	for _, name := range from.at("apiServer.certSANs").list() {
		if isTemplate(name.peek()) {
			name.lose(noTemplates)
		} else {
			to.APIServer.CertSANs = append(to.APIServer.CertSANs, name.text())
		}
	}
	to.ControllerManager, to.Scheduler = s.component(from.at("controllerManager")), s.component(from.at("scheduler"))
	to.Etcd.ExtraArgs = s.extraArgs(from.at("etcd.local.extraArgs"))
	return to
}

func (s *site) component(from *field) v1alpha1.Component {
	to := v1alpha1.Component{ExtraArgs: s.extraArgs(from.at("extraArgs"))}
	for _, volume := range from.at("extraVolumes").list() {
		to.ExtraVolumes = append(to.ExtraVolumes, v1alpha1.HostPathMount{
			Name: volume.at("name").text(), HostPath: volume.at("hostPath").text(), MountPath: volume.at("mountPath").text(), ReadOnly: volume.at("readOnly").flag(),
		})
	}
	return to
}
