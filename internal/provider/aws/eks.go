package aws

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
	"slipway.dev/slipway/internal/workload"
)

// managed is the provider eks.
type managed struct{ account }

const (
	clusterRoleKey = "cluster-role"
	nodeRoleKey    = "node-role"
)

// Connect implements provider.Connector.
func (a managed) Connect(credentials provider.Credentials) provider.Provider {
	return managed{a.connect(credentials)}
}

// ClusterResources implements provider.Provider.
func (a managed) ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource {
	spec := cluster.Spec.Provider.EKS
	p := a.planFor(cluster, &spec.AWSSite)
	n := p.addNetwork(spec.Network)
	p.addServiceRole(clusterRoleKey, "cluster", spec.Roles.Cluster, "eks", nil, "AmazonEKSClusterPolicy")
	nodePolicies := p.addServiceRole(nodeRoleKey, "nodes", spec.Roles.Nodes, "ec2", p.nodePolicies(), "AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
	// The control plane makes Services' balancers, so the search comes when it is gone, and cannot make them again.
	p.add(provider.Search(append(n.all(), nodeRoleKey)...))
	p.addControlPlane(cluster, n)
	if ptr.Deref(spec.OIDCProvider, true) {
		p.addOIDCProvider()
	}
	for _, entry := range spec.AccessEntries {
		p.addAccessEntry(entry)
	}
	for _, account := range spec.ServiceAccounts {
		p.addServiceAccount(account)
	}
	groups := provider.Groups(cluster)
	first := slices.IndexFunc(groups, func(group provider.Group) bool { return group.Count > 0 })
	// Nodes need these to start, and the pod network has to outlive them to give back their interfaces.
	nodeNeeds := slices.Concat([]string{provider.ControlPlaneKey, nodeRoleKey}, nodePolicies, n.egress)
	var needNodes []wantedAddon
	for _, addon := range p.addonsOf(cluster) {
		if addon.Name == dnsAddon || addon.Name == volumesAddon {
			needNodes = append(needNodes, addon)
			continue
		}
		p.addAddon(addon, first >= 0)
		if addon.Name == networkAddon || addon.Name == proxyAddon {
			nodeNeeds = append(nodeNeeds, addonKey(addon.Name))
		}
	}
	groupKeys := resource.Map(cluster.Spec.Workers, func(pool v1alpha1.WorkerPool) string { return p.addNodeGroup(cluster, pool, n, nodeNeeds) })
	for _, addon := range needNodes {
		// With nowhere to run, EKS would report it as degraded. Once it is there, no group holds up a change to it.
		if first >= 0 && !provider.Attempted(&cluster.Status.Ledger, addonKey(addon.Name)) {
			addon.after = groupKeys[first : first+1]
		}
		p.addAddon(addon, first >= 0)
	}
	return p.Resources
}

// addServiceRole declares a role with some of AWS's policies, or borrows one. It returns the keys of the extra policies.
func (p *plan) addServiceRole(key, name string, borrow v1alpha1.IAMName, service string, extra []string, policies ...string) []string {
	if borrow != "" {
		p.borrow(roleType, key, string(borrow))
		return nil
	}
	arns := resource.Map(policies, p.managedPolicy)
	extra = slices.DeleteFunc(extra, func(arn string) bool { return slices.Contains(arns, arn) })
	return p.addAttachments(*p.addRole(key, name, role{trust: trustService(service), managed: arns}), extra)
}

// minorOf returns a release as EKS writes it. All have two digits, so they sort as text.
func minorOf(version v1alpha1.Version) string { return fmt.Sprintf("1.%d", version.Minor()) }

// ClusterInfo implements provider.Provider.
func (a managed) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	l := &cluster.Status.Ledger
	server, ca := apiOf(l)
	address, err := url.Parse(server)
	if server == "" || err != nil {
		return provider.ClusterInfo{}
	}
	site := provider.ClusterInfo{
		Endpoint:       v1alpha1.APIEndpoint{Host: address.Hostname(), Port: number(cmp.Or(address.Port(), "443"))},
		FailureDomains: networkOf(cluster.Spec.Provider.EKS.Network).zonesIn(l),
		Version:        cluster.Spec.Version,
		Addons:         annotatedAccounts(cluster),
	}
	// EKS chooses the patch release, and does not tell it.
	if running := l.Output(provider.ControlPlaneKey, versionOutput); running != minorOf(site.Version) {
		site.Version = v1alpha1.Version("v" + running + ".0")
	}
	for _, entry := range l.Entries {
		if entry.Type == nodeGroupType && entry.State == v1alpha1.Created {
			if site.Nodes += number(entry.Outputs[sizeOutput]); entry.Problem == nil {
				site.ReadyNodes += number(entry.Outputs[sizeOutput])
			}
		}
	}
	site.Kubeconfig, _ = bootstrap.Kubeconfig(cluster.Name, server, ca, clientcmdv1.AuthInfo{Exec: a.tokenCommand(provider.CloudName(cluster))}) // It has only strings.
	return site
}

func number(digits string) int32 {
	parsed, _ := strconv.ParseInt(digits, 10, 32) // What is no number counts as none.
	return int32(parsed)
}

func apiOf(l *ledger) (server string, ca []byte) {
	ca, _ = base64.StdEncoding.DecodeString(l.Output(provider.ControlPlaneKey, caOutput)) // With no CA, no connection is trusted.
	return l.Output(provider.ControlPlaneKey, provider.AddressOutput), ca
}

// tokenCommand has the AWS command line sign in, so the kubeconfig holds no secret.
func (s *session) tokenCommand(name string) *clientcmdv1.ExecConfig {
	command := &clientcmdv1.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1beta1", Command: "aws", InteractiveMode: clientcmdv1.IfAvailableExecInteractiveMode,
		Args:        []string{"eks", "get-token", "--output", "json", "--region", s.access.Region, "--cluster-name", name},
		InstallHint: "This kubeconfig needs the AWS command line, aws.",
	}
	if s.access.Role != "" {
		command.Args = append(command.Args, "--role-arn", s.access.Role)
	}
	if s.access.Profile != "" {
		command.Env = []clientcmdv1.ExecEnvVar{{Name: "AWS_PROFILE", Value: s.access.Profile}}
	}
	return command
}

// Workload implements provider.Provider.
func (a managed) Workload(cluster *v1alpha1.Cluster, _ bootstrap.PKI) (workload.Cluster, error) {
	server, ca := apiOf(&cluster.Status.Ledger)
	if a.broken != nil || server == "" {
		return nil, cmp.Or(a.broken, errors.New("its address is not known yet"))
	}
	name := provider.CloudName(cluster)
	return workload.ConnectWithToken(server, ca, func(ctx context.Context) (string, error) { return a.token(ctx, name) })
}

// token is a signed request that EKS sends on to STS, to learn who signed it. Making one calls nothing.
func (s *session) token(ctx context.Context, cluster string) (string, error) {
	request, err := sts.NewPresignClient(s.sts).PresignGetCallerIdentity(ctx, nil, sts.WithPresignClientFromClientOptions(
		sts.WithAPIOptions(smithyhttp.SetHeaderValue("x-k8s-aws-id", cluster), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"))))
	if err != nil {
		return "", s.invalidf("no token can be signed with the AWS credentials")
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(request.URL)), nil
}

// MachineResources implements provider.Provider. The nodes of EKS are not Machines.
func (managed) MachineResources(*v1alpha1.Cluster, *v1alpha1.Machine, bootstrap.Data) []engine.Resource {
	return []engine.Resource{{
		Type: instanceType, Key: provider.HostKey, Name: "of a node group",
		Create: func(context.Context, engine.Ref, *ledger) (engine.Found, error) {
			return engine.Found{}, engine.Errorf(v1alpha1.Invalid, "EKS runs no single machines").WithFix("use provider.aws, or a pool in a Cluster's spec.workers.")
		},
	}}
}
