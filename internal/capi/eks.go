package capi

import (
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

func init() {
	importers["eks"] = &importer{
		clusterKinds: []string{"AWSManagedCluster", "AWSManagedControlPlane"},
		machineKinds: []string{"AWSManagedMachinePool", "AWSMachineTemplate", "AWSMachinePool"},
		leftOut:      map[string]string{"AWSFargateProfile": "Slipway has no Fargate profiles"},
		managed:      &managedService{title: "EKS", classKind: "AWSManagedClusterTemplate", poolKind: "AWSManagedMachinePool", bootstrap: (*site).useEKSConfig},
		convertProvider: func(s *site, controlPlaneRef *field) bool {
			controlPlane := s.follow(controlPlaneRef, "AWSManagedControlPlane")
			if controlPlane == nil {
				return false
			}
			s.convertEndpoint(s.infrastructure.at("controlPlaneEndpoint"))
			s.infrastructure = controlPlane.use()
			s.cluster.Spec.Provider.EKS = s.eksCluster()
			return true
		},
		convertMachine: func(s *site, spec *field, to *v1alpha1.MachineSettings) {
			to.Provider = &v1alpha1.MachineProvider{EKS: s.eksNodes(s.launchTemplate(spec, to), to)}
		},
	}
}

const noEKSKeys = "Slipway's node groups take no SSH key"

func (s *site) eksCluster() *v1alpha1.EKSCluster {
	spec := s.infrastructure
	to := &v1alpha1.EKSCluster{AWSSite: s.awsSite()}
	s.cluster.Spec.Provider.EKS = to // The form of a version depends on it.
	s.cluster.Spec.Version = s.version(spec.at("version"))
	spec.at("eksClusterName").lose("in EKS the cluster gets a name of Slipway's")
	spec.at("sshKeyName").lose(noEKSKeys)
	spec.at("tokenMethod").needless("tokenMethod, since the kubeconfig runs aws eks get-token")
	spec.at("accessConfig.authenticationMode").usual("api")
	spec.at("accessConfig.bootstrapClusterCreatorAdminPermissions").usual("true")
	spec.at("iamAuthenticatorConfig").lose("list these principals in accessEntries")
	for _, path := range []string{"bastion.enabled", "kubeProxy.disable", "restrictPrivateSubnets"} {
		spec.at(path).usual("false")
	}
	if spec.at("vpcCni.disable").flag() {
		s.cluster.Spec.ClusterNetwork.CNI = v1alpha1.NoCNI
	}
	if role := spec.at("roleName"); role.present() && !isStockIAM(role) {
		to.Roles.Cluster = v1alpha1.IAMName(role.text())
		s.notef("The control plane's role has to exist already, and to outlive the old cluster. To have Slipway make one, remove roles.cluster.")
	}
	if !spec.at("associateOIDCProvider").flag() {
		to.OIDCProvider = new(false)
	}

	if to.Logs = eksLogs(spec.at("logging")); to.Logs != nil {
		s.notef("The control plane's logs are kept for 90 days, and go with the cluster. To keep them for good, set logs.keep.")
	}
	spec.at("encryptionConfig").lose("a key can never be changed, so put its ARN in kmsKey yourself")

	access := spec.at("endpointAccess")
	access.at("private").usual("true")
	if public := access.at("public"); public.present() && !public.flag() {
		to.Endpoint.Private = true
	} else {
		to.Endpoint.AllowedCIDRs = cidrs(access.at("publicCIDRs"))
	}
	for _, addon := range spec.at("addons").list() {
		addon.at("conflictResolution").usual("overwrite")
		addon.at("serviceAccountRoleARN").lose("that role trusts the old cluster: set serviceAccount and policyARNs, and Slipway makes one")
		to.Addons = append(to.Addons, v1alpha1.EKSAddon{Name: addon.at("name").text(), Version: addon.at("version").text(), Configuration: addon.at("configuration").text()})
	}
	for _, entry := range spec.at("accessEntries").list() {
		if kind := entry.at("type"); kind.present() && !kind.is("standard") {
			entry.lose("Slipway has only standard entries")
		} else {
			to.AccessEntries = append(to.AccessEntries, accessEntry(entry))
		}
	}
	return to
}

func eksLogs(from *field) *v1alpha1.EKSLogs {
	var types []string
	for _, name := range []string{"apiServer", "audit", "authenticator", "controllerManager", "scheduler"} {
		if from.at(name).flag() {
			types = append(types, strings.TrimSuffix(name, "Server"))
		}
	}
	if types == nil {
		return nil
	}
	return &v1alpha1.EKSLogs{Types: types}
}

func accessEntry(from *field) v1alpha1.EKSAccessEntry {
	to := v1alpha1.EKSAccessEntry{PrincipalARN: v1alpha1.IAMARN(from.at("principalARN").text()), Groups: texts[string](from.at("kubernetesGroups"))}
	for _, policy := range from.at("accessPolicies").list() {
		var namespaces []string
		if scope := policy.at("accessScope"); scope.at("type").text() == "namespace" {
			if namespaces = texts[string](scope.at("namespaces")); namespaces == nil {
				scope.failf("it names no namespaces: list them")
			}
		}
		if to.Policies != nil && !slices.Equal(namespaces, to.Namespaces) {
			policy.lose("an entry's policies share one scope, which is that of the first")
			continue
		}
		arn := policy.at("policyARN").text()
		to.Policies, to.Namespaces = append(to.Policies, arn[strings.LastIndex(arn, "/")+1:]), namespaces
	}
	return to
}

// eksNodes takes the spec of an AWSManagedMachinePool, or of instances that were not managed.
func (s *site) eksNodes(spec *field, settings *v1alpha1.MachineSettings) *v1alpha1.EKSNodes {
	if spec.object.kind != "AWSManagedMachinePool" {
		s.notef("On EKS every pool becomes a managed node group, also one of plain instances.")
		return launchedNodes(spec)
	}
	to := launchedNodes(spec.at("awsLaunchTemplate"))
	if kind := spec.at("instanceType"); kind.present() {
		to.InstanceType = v1alpha1.AWSInstanceType(kind.text())
	}
	if size := spec.at("diskSize"); size.present() {
		to.DiskSizeGiB = size.number()
	}
	if image := spec.at("amiType"); image.peek() == "CUSTOM" || spec.at("awsLaunchTemplate.ami.id").present() {
		image.lose(eksImages)
	} else {
		to.AMIType = image.text()
	}
	spec.at("capacityType").is("onDemand")
	to.Spot = spec.at("capacityType").is("spot") || to.Spot
	for key, value := range spec.at("labels").entries() {
		s.setNodeLabel(settings, key, value)
	}
	settings.Taints = merge(settings.Taints, taints(spec.at("taints").list(), false))
	s.convertZones(spec.at("availabilityZones"), settings)
	spec.at("eksNodegroupName").lose("Slipway names the group after its pool")
	spec.at("scaling").lose(keepsItsSize)
	spec.at("remoteAccess").lose(noEKSKeys)
	if role := spec.at("roleName"); !isStockIAM(role) {
		role.lose("all groups share one role: name it in spec.provider.eks.roles.nodes")
	}
	return to
}

const eksImages = "Slipway's node groups run EKS's own images, unless the pool's image names one that is built on EKS's Amazon Linux 2023"

func launchedNodes(spec *field) *v1alpha1.EKSNodes {
	spec.at("ami.eksLookupType").usual("AmazonLinux2023")
	spec.at("ami.id").lose(eksImages)
	spec.at("sshKeyName").lose(noEKSKeys)
	spec.at("cloudInit").needless(ownUserData)
	isStockIAM(spec.at("iamInstanceProfile"))
	return &v1alpha1.EKSNodes{InstanceType: v1alpha1.AWSInstanceType(spec.at("instanceType").text()), DiskSizeGiB: spec.at("rootVolume.size").number(), Spot: isSpot(spec)}
}

func (s *site) useEKSConfig(ref *field) {
	if config := s.follow(ref, "NodeadmConfigTemplate", "NodeadmConfig", "EKSConfigTemplate", "EKSConfig"); config != nil {
		for _, setting := range config.use().entries() {
			setting.lose("EKS sets up its own nodes, and runs what the pool's userData adds")
		}
	}
}
