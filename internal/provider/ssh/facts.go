package ssh

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
)

// facts are what a host says of itself.
type facts struct {
	// seen is the host with the keys that it showed.
	seen server
	arch string
	// address is the one that it was reached at, with the length of its link's prefix.
	address netip.Prefix
	missing []string
	// missingModules are those of the kernel that are neither loaded nor installed.
	missingModules []string
	// runtime is the version of its containerd, if it has one.
	runtime string
	// It has the CNI plugins, is some cluster's node, runs containers, and has cgroup v1.
	plugins, node, containers, cgroupV1 bool

	claim tags
	// mark is its copy of the mark of the cluster that has claimed it.
	mark string
	// These are how far its claim has come.
	supplied, started, member, resetting bool
	resetLog                             string
	// These are told only for an adoption.
	sharedKernel bool
	staticPods   []string
}

// tags are kept on a claimed host, and are enough to free it with no ledger.
type tags struct {
	Owner   string    `json:"owner"`
	Cluster string    `json:"cluster,omitempty"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Placement is the text of a provider.Placement.
	Placement string `json:"placement,omitempty"`
	// Node is the name of its Node, if kubeadm made that before Slipway came.
	Node string `json:"node,omitempty"`
}

// ask makes a call that ends in a survey, or in a part of one.
func (s *session) ask(ctx context.Context, on server, c call) (facts, error) {
	answer, seen, err := s.run(ctx, on, c)
	if err != nil {
		return facts{}, err
	}
	f, err := parseFacts(answer)
	if f.seen = seen; err != nil {
		return f, fmt.Errorf("the claim on %s cannot be read: %w", on, err)
	}
	return f, nil
}

func parseFacts(answer string) (f facts, err error) {
	flags := map[string]*bool{
		"shared-kernel": &f.sharedKernel, "cgroup-v1": &f.cgroupV1, "plugins": &f.plugins, "node": &f.node, "containers": &f.containers,
		"supplied": &f.supplied, "started": &f.started, "member": &f.member, "resetting": &f.resetting,
	}
	for line := range strings.Lines(answer) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name {
		case "arch":
			f.arch = strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(value)
		case "address":
			f.address, _ = netip.ParsePrefix(value) // One with none is found unfit.
		case "missing":
			f.missing = append(f.missing, value)
		case "missing-module":
			f.missingModules = append(f.missingModules, value)
		case "static-pod":
			f.staticPods = append(f.staticPods, value)
		case "runtime":
			f.runtime = cmp.Or(value, "unknown")
		case "tags":
			err = json.Unmarshal([]byte(value), &f.claim)
		case "mark":
			f.mark = value
		case "reset-log":
			f.resetLog = lastLine(value)
		default:
			if flag := flags[name]; flag != nil {
				*flag = true
			}
		}
	}
	return f, err
}

// unfit says why a host cannot become a new node of a release, or is empty.
func (f facts) unfit(version v1alpha1.Version, sharedKernel bool) string {
	switch {
	case f.claim.Owner != "":
		return "is claimed by machine " + f.claim.Name
	case f.missing != nil:
		return "lacks " + strings.Join(f.missing, ", ")
	case f.arch != "amd64" && f.arch != "arm64":
		return "has a processor other than amd64 or arm64"
	case !f.address.IsValid():
		return "is not reached at an IPv4 address"
	case f.node:
		return "is a node of a cluster already, or has data in /var/lib/etcd"
	case f.containers:
		return "runs containers, which a node would disturb"
	case sharedKernel: // Its kernel is not its own to set up, and its kubelet is told to take what there is.
	case f.missingModules != nil:
		return "lacks the kernel module " + strings.Join(f.missingModules, " and ") + ", which is in the distribution's package of extra modules as a rule"
	case f.cgroupV1 && !versions.Of(version).RunsOnCgroupV1:
		return fmt.Sprintf("has cgroup v1, on which the kubelet of %s does not start, and needs a boot with systemd.unified_cgroup_hierarchy=1", version)
	}
	return ""
}
