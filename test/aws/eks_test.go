//go:build linux

package aws_test

import (
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/rack"
)

func (c *cloud) nodeGroups(cluster string) (groups []*types.Nodegroup) {
	api := eks.NewFromConfig(c.config)
	for _, name := range lab.Must(api.ListNodegroups(ctx, &eks.ListNodegroupsInput{ClusterName: &cluster})).Nodegroups {
		groups = append(groups, lab.Must(api.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})).Nodegroup)
	}
	return groups
}

func (c *cloud) clusterGroup(cluster string) string {
	return *lab.Must(eks.NewFromConfig(c.config).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &cluster})).Cluster.ResourcesVpcConfig.ClusterSecurityGroupId
}

func TestEKSFromTheCommandLine(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	user := c.user()
	user.Run("create cluster shop --provider eks --version v1.33.4 --workers 2 --timeout 3m")
	name := user.Cluster("shop").Status.Ledger.ID("control-plane")
	lab.AssertContains(t, user.Run("kubeconfig shop"), "get-token", name, "certificate-authority-data")
	proxyVersion := func() string {
		return *lab.Must(eks.NewFromConfig(c.config).DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: &name, AddonName: new("kube-proxy")})).Addon.AddonVersion
	}
	oldProxy := proxyVersion()

	user.Run("scale cluster shop --workers 5 --timeout 3m")
	user.Run("upgrade cluster shop --version v1.34.3 --timeout 3m")
	status, group := user.Cluster("shop").Status, c.nodeGroups(name)[0]
	if status.Version != "v1.34.3" || status.ReadyMachines != 5 || *group.Version != "1.34" || *group.ScalingConfig.DesiredSize != 5 || proxyVersion() == oldProxy {
		t.Errorf("the cluster has %s and %d nodes, its group %s and %d, and kube-proxy is %s", status.Version, status.ReadyMachines, *group.Version, *group.ScalingConfig.DesiredSize, proxyVersion())
	}
	for _, commandLine := range []string{"scale cluster shop --control-planes 3", "rollout restart cluster shop", "etcd snapshot shop " + t.TempDir() + "/db"} {
		if _, err := user.Try("%s", commandLine); err == nil || !strings.Contains(err.Error(), "eks") {
			t.Errorf("%s: %v", commandLine, err)
		}
	}
	user.Run("delete cluster shop --yes --timeout 3m")
}

func TestEKSFollowsItsSpec(t *testing.T) {
	lab.Sample(t, 3)
	c := newCloud(t, plainEKS)
	viewer := c.addRole("viewer")
	c.Cluster.Spec.Provider.EKS.DefaultStorageClass = new(false)
	p := c.Plane(t).Build()
	plain, name := c.List(t), p.Cluster().Status.Ledger.ID("control-plane")
	first := *c.nodeGroups(name)[0].NodegroupName

	p.Edit(func(spec *v1alpha1.ClusterSpec) {
		spec.Provider.EKS.AccessEntries = []v1alpha1.EKSAccessEntry{{PrincipalARN: viewer, Policies: []string{"AmazonEKSViewPolicy"}}}
		spec.Provider.EKS.Addons = []v1alpha1.EKSAddon{{Name: "aws-ebs-csi-driver", ServiceAccount: "kube-system/ebs", PolicyARNs: []v1alpha1.IAMARN{"arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"}}}
		spec.Provider.EKS.Endpoint.AllowedCIDRs = []v1alpha1.CIDR{"203.0.113.0/24"}
		spec.Workers[0].NodeLabels, spec.Workers[0].Taints = map[string]v1alpha1.LabelValue{"tier": "web"}, []v1alpha1.Taint{{Key: "web", Effect: "NoSchedule"}}
	}).Build()
	lab.AssertContains(t, strings.Join(c.List(t), "\n"), string(viewer), "aws-ebs-csi-driver", "slipway-shop-addon-")
	if group := c.nodeGroups(name)[0]; *group.NodegroupName != first || group.Labels["tier"] != "web" || len(group.Taints) != 1 {
		t.Errorf("group %s has %v and %v", *group.NodegroupName, group.Labels, group.Taints)
	}
	p.Edit(func(spec *v1alpha1.ClusterSpec) {
		spec.Provider.EKS.AccessEntries, spec.Provider.EKS.Addons, spec.Provider.EKS.Endpoint.AllowedCIDRs = nil, nil, nil
		spec.Workers[0].NodeLabels, spec.Workers[0].Taints = nil, nil
	}).Build()
	c.AssertListing(t, plain)

	// The old group stays for as long as the new one cannot be made.
	c.deny("eks:CreateNodegroup")
	p.Edit(func(spec *v1alpha1.ClusterSpec) {
		spec.Workers[0].Provider = &v1alpha1.MachineProvider{EKS: &v1alpha1.EKSNodes{InstanceType: "t4g.medium"}}
	}).Stall()
	if groups := c.nodeGroups(name); len(groups) != 1 || *groups[0].NodegroupName != first {
		t.Fatalf("there are %d groups", len(groups))
	}
	c.deny()
	p.Build()
	if groups := c.nodeGroups(name); len(groups) != 1 || groups[0].AmiType != types.AMITypesAl2023Arm64Standard {
		t.Errorf("there are %d groups, the first of %s", len(groups), groups[0].AmiType)
	}

	// So does that of a pool that is renamed.
	second := *c.nodeGroups(name)[0].NodegroupName
	c.deny("eks:CreateNodegroup")
	p.Edit(func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Name = "front" }).Stall()
	if groups := c.nodeGroups(name); len(groups) != 1 || *groups[0].NodegroupName != second || groups[0].Status != types.NodegroupStatusActive {
		t.Fatalf("there are %d groups while the new one cannot be made", len(groups))
	}
	c.deny()
	p.Build()
	if groups := c.nodeGroups(name); len(groups) != 1 || groups[0].Labels[v1alpha1.PoolLabel] != "front" {
		t.Errorf("there are %d groups, the first with %v", len(groups), groups[0].Labels)
	}
}

// serveEKS puts a real API server at the endpoint of the next EKS cluster. It takes only what looks like a token of EKS's.
func (c *cloud) serveEKS() (api kubernetes.Interface, down *atomic.Bool) {
	_, config := lab.StartKubernetes(c.t)
	proxy, down := httputil.NewSingleHostReverseProxy(lab.Must(url.Parse(config.Host))), &atomic.Bool{}
	proxy.Transport = lab.Must(rest.TransportFor(config))
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signed, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer k8s-aws-v1."))
		if down.Load() || !strings.Contains(string(signed), "Action=GetCallerIdentity") || !strings.Contains(string(signed), "x-k8s-aws-id") {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		r.Header.Del("Authorization")
		proxy.ServeHTTP(w, r)
	}))
	c.t.Cleanup(front.Close)
	c.EKSEndpoint = func(string) (string, []byte) {
		return front.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	}
	return kubernetes.NewForConfigOrDie(config), down
}

func TestWhatEKSMadeForItselfGoesWithIt(t *testing.T) {
	lab.Sample(t, 3)
	for state, isDown := range map[string]bool{"up": false, "down": true} {
		t.Run("its API is "+state, func(t *testing.T) {
			c := newCloud(t, plainEKS)
			api, down := c.serveEKS()
			p := c.Plane(t).Build()
			ledger := p.Cluster().Status.Ledger
			name := ledger.ID("control-plane")
			// This controller was told the cluster's plain name, so only the Service proves whose its balancer is.
			balancer := c.addNetworkBalancer("shop", ledger.ID("vpc"), ledger.ID("public-1"))
			rack.AddService(t, api, corev1.LoadBalancerIngress{IP: *balancer.DNSName})
			retained := c.addVolumes(api, name)
			// This makes the node group's delete fail at first.
			c.addInterface(ledger.ID("private-1"), c.clusterGroup(name), "aws-K8S-i-0123456789abcdef0")
			if isDown {
				p.Stall()
				down.Store(true)
			}
			p.Delete().Finish()
			if len(p.Stayed) != 1 || p.Stayed[0] != "Kept volume" {
				t.Errorf("it reports %v", p.Stayed)
			}
			c.deleteVolume(retained)
		})
	}
}

// addVolumes makes two volumes with their PersistentVolumes, and returns the one to retain.
func (c *cloud) addVolumes(api kubernetes.Interface, cluster string) (retained string) {
	retained = c.addVolume(cluster, "pvc-retained")
	rack.AddVolume(c.t, api, "pvc-retained", "ebs.csi.aws.com", retained, corev1.PersistentVolumeReclaimRetain)
	rack.AddVolume(c.t, api, "pvc-scratch", "ebs.csi.aws.com", c.addVolume(cluster, "pvc-scratch"), corev1.PersistentVolumeReclaimDelete)
	return retained
}
