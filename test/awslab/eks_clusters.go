package awslab

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

var eksName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$`)

// cluster is read from the request that creates it, and is its own description.
type cluster struct {
	eksObject
	Name      string    `json:"name"`
	ARN       string    `json:"arn"`
	Version   string    `json:"version"`
	RoleARN   string    `json:"roleArn"`
	Endpoint  string    `json:"endpoint,omitempty"`
	VPC       vpcConfig `json:"resourcesVpcConfig"`
	Authority struct {
		Data []byte `json:"data,omitempty"`
	} `json:"certificateAuthority"`
	Identity struct {
		OIDC struct {
			Issuer string `json:"issuer,omitempty"`
		} `json:"oidc"`
	} `json:"identity"`
	Network struct {
		ServiceRange string `json:"serviceIpv4Cidr"`
		Family       string `json:"ipFamily"`
	} `json:"kubernetesNetworkConfig"`
	Access struct {
		Mode           string `json:"authenticationMode"`
		CreatorIsAdmin bool   `json:"bootstrapClusterCreatorAdminPermissions"`
	} `json:"accessConfig"`
	Logging       json.RawMessage `json:"logging,omitempty"`
	Encryption    json.RawMessage `json:"encryptionConfig,omitempty"`
	UpgradePolicy json.RawMessage `json:"upgradePolicy,omitempty"`
	Token         string          `json:"clientRequestToken,omitempty"`

	interfaces []*resource
	nodegroups map[string]*nodegroup
	addons     map[string]*addon
	entries    map[string]*accessEntry
	updates    map[string]*update
	identities map[string]*podIdentity
}

type vpcConfig struct {
	Subnets       []string `json:"subnetIds"`
	Groups        []string `json:"securityGroupIds"`
	ClusterGroup  string   `json:"clusterSecurityGroupId"`
	ID            string   `json:"vpcId"`
	PublicAccess  bool     `json:"endpointPublicAccess"`
	PrivateAccess bool     `json:"endpointPrivateAccess"`
	PublicRanges  []string `json:"publicAccessCidrs"`
}

func (t *tenant) createCluster(c *call) ([]byte, error) {
	made := &cluster{
		Version: defaultVersion, VPC: vpcConfig{PublicAccess: true, PublicRanges: []string{"0.0.0.0/0"}},
		nodegroups: map[string]*nodegroup{}, addons: map[string]*addon{}, entries: map[string]*accessEntry{}, updates: map[string]*update{},
		identities: map[string]*podIdentity{},
	}
	made.Network.ServiceRange, made.Network.Family = "172.20.0.0/16", "ipv4"
	made.Access.Mode, made.Access.CreatorIsAdmin = modeConfigMap, true
	if err := c.decode(made); err != nil {
		return nil, err
	}
	if err := t.checkCluster(made); err != nil {
		return nil, err
	}
	endpoint, authority, err := t.endpoint(made.Name)
	if err != nil {
		return nil, err
	}
	made.ARN, made.VPC.ID = t.eksARN("cluster", made.Name), t.described(subnets, made.VPC.Subnets[0]).get("vpcId")
	made.VPC.ClusterGroup = t.createClusterGroup(made)
	made.interfaces = t.plant(footing{
		description: "Amazon EKS " + made.Name, interfaceType: "interface",
		subnets: made.VPC.Subnets, groups: append([]string{made.VPC.ClusterGroup}, made.VPC.Groups...),
	})
	if made.Access.Mode != modeConfigMap && made.Access.CreatorIsAdmin {
		t.admitCreator(made, t.caller(c).arn)
	}
	t.clusters[made.Name] = made
	t.later(func() { // A cluster that is being created has none of these.
		made.Endpoint, made.Authority.Data = endpoint, authority
		made.Identity.OIDC.Issuer = fmt.Sprintf("https://%s/id/%s", t.loopback(), strings.ToUpper(randomHex()+randomHex()))
	})
	t.begin(&made.eksObject)
	t.startLogging(made)
	return wrap("cluster", made)
}

// startLogging makes the log group of a cluster that logs, unless it is there. EKS never deletes that.
func (t *tenant) startLogging(owner *cluster) {
	if bytes.Contains(owner.Logging, []byte("true")) {
		request := fmt.Appendf(nil, `{"logGroupName": "/aws/eks/%s/cluster"}`, owner.Name)
		_, _ = t.moto.send(t.account, &call{region: t.region, service: serviceLogs, action: "CreateLogGroup", body: request})
	}
}

func (t *tenant) checkCluster(made *cluster) error {
	switch {
	case !eksName.MatchString(made.Name):
		return invalid("The cluster name '%s' must match %s", made.Name, eksName)
	case t.clusters[made.Name] != nil:
		return conflict("Cluster already exists with name: %s", made.Name)
	case !slices.Contains(kubernetesVersions, made.Version):
		return invalid("unsupported Kubernetes version %s", made.Version)
	case !t.iamKnows("Role", path.Base(made.RoleARN)):
		return invalid("Role with arn: %s, could not be assumed because it does not exist or the trusted entity is not correct", made.RoleARN)
	}
	zones := map[string]bool{}
	for _, id := range made.VPC.Subnets {
		subnet := t.described(subnets, id)
		if subnet == nil {
			return invalid("The subnet ID '%s' does not exist (Service: AmazonEC2; Status Code: 400; Error Code: InvalidSubnetID.NotFound)", id)
		}
		zones[subnet.get("availabilityZone")] = true
	}
	if len(zones) < 2 {
		return invalid("Subnets specified must be in at least two different AZs")
	}
	for _, id := range made.VPC.Groups {
		if t.lookup(groups, id) == nil {
			return invalid("The security group '%s' does not exist (Service: AmazonEC2; Status Code: 400; Error Code: InvalidGroup.NotFound)", id)
		}
	}
	return nil
}

// endpoint returns where a new cluster is said to be. By default nothing is there, and nobody has the authority's key.
func (t *tenant) endpoint(name string) (url string, caPEM []byte, err error) {
	if t.hooks.EKSEndpoint != nil {
		if url, caPEM = t.hooks.EKSEndpoint(name); url != "" {
			return url, caPEM, nil
		}
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "kubernetes"}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(10, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return "https://" + t.loopback(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), err
}

func (t *tenant) createClusterGroup(owner *cluster) string {
	name := "eks-cluster-sg-" + owner.Name + "-" + randomHex()[:9]
	id := t.must("CreateSecurityGroup", "VpcId", owner.VPC.ID, "GroupName", name, "GroupDescription", "EKS created security group").get("groupId")
	t.must("AuthorizeSecurityGroupIngress", "GroupId", id, "IpPermissions.1.IpProtocol", "-1", "IpPermissions.1.Groups.1.GroupId", id)
	t.hold(groups, id, nil).tags = map[string]string{"Name": name, "aws:eks:cluster-name": owner.Name, "kubernetes.io/cluster/" + owner.Name: "owned"}
	return id
}

func (t *tenant) serveCluster(c *call, owner *cluster) ([]byte, error) {
	switch c.action {
	case "DeleteCluster":
		if err := t.deleteCluster(owner); err != nil {
			return nil, err
		}
	case "UpdateClusterVersion":
		return t.updateClusterVersion(c, owner)
	case "UpdateClusterConfig":
		return t.updateClusterConfig(c, owner)
	case "AssociateEncryptionConfig":
		var next cluster
		if err := c.decode(&next); err != nil || owner.Encryption != nil {
			return nil, cmp.Or(err, invalid("Encryption is already enabled for the cluster."))
		}
		return t.startUpdate(owner, &owner.eksObject, update{Type: "AssociateEncryptionConfig"}, func() { owner.Encryption = next.Encryption })
	case "ListUpdates":
		return listNames(t, c, "updateIds", owner.updatesOf(c.get("nodegroupName")+c.get("addonName")))
	case "DescribeUpdate":
		if found := owner.updatesOf(c.get("nodegroupName") + c.get("addonName"))[c.path[1]]; found != nil {
			return wrap("update", found)
		}
		return nil, absent("No update found for ID: %s", c.path[1])
	case "ListFargateProfiles":
		return wrap("fargateProfileNames", []string{})
	}
	return wrap("cluster", owner)
}

func (t *tenant) deleteCluster(owner *cluster) error {
	switch {
	case owner.Status == statusDeleting:
		return nil
	case len(owner.nodegroups) > 0:
		return conflict("Cluster has nodegroups attached")
	case owner.Status != statusActive:
		return conflict("Cannot delete because cluster %s currently has an update in progress", owner.Name)
	}
	t.pass(&owner.eksObject, statusDeleting, func() {
		t.startLogging(owner) // It logs to the last.
		delete(t.clusters, owner.Name)
		t.uproot(owner.interfaces)
		// EKS tries once, and leaves behind a group that is in use.
		if group := t.lookup(groups, owner.VPC.ClusterGroup); group != nil && !t.groupInUse(group) {
			t.must("DeleteSecurityGroup", "GroupId", group.id)
			t.forget(group)
		}
	})
	return nil
}

// checkReady refuses to add to a cluster that is coming or going.
func (c *cluster) checkReady() error {
	if c.Status == statusCreating || c.Status == statusDeleting {
		return refuse("InvalidRequestException", "Cluster '%s' is not in ACTIVE status", c.Name)
	}
	return nil
}
