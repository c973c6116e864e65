package capi

import (
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

// isStockIAM reports whether a role or profile is one that clusterawsadm makes.
func isStockIAM(name *field) bool {
	stock := strings.HasSuffix(name.peek(), ".cluster-api-provider-aws.sigs.k8s.io")
	if stock {
		name.needless("clusterawsadm's roles and instance profiles, since Slipway makes its own")
	}
	return stock
}

func (s *site) awsMachine(spec *field) *v1alpha1.AWSMachine {
	to := &v1alpha1.AWSMachine{
		InstanceType: v1alpha1.AWSInstanceType(spec.at("instanceType").text()), Image: v1alpha1.AWSImage{ID: ec2ID(spec.at("ami.id"))},
		RootVolume: awsVolume(spec.at("rootVolume")), Spot: isSpot(spec),
	}
	if to.Image.ID == "" {
		s.notef("Machines with no ami.id run Canonical's Ubuntu 24.04, on which Slipway installs Kubernetes.")
	}
	for _, name := range []string{"imageLookupFormat", "imageLookupOrg", "imageLookupBaseOS"} {
		spec.at(name).lose("to look an image up, set image.name and image.owner")
	}
	// An empty name is a choice too: no key.
	if key := spec.at("sshKeyName"); key.value != nil {
		to.SSHKey = key.text()
		s.infrastructure.at("sshKeyName").needless("the cluster's SSH key, since each machine names its own")
	} else {
		to.SSHKey = s.infrastructure.at("sshKeyName").text()
	}
	if profile := spec.at("iamInstanceProfile"); profile.present() && !isStockIAM(profile) {
		to.InstanceProfile = v1alpha1.IAMName(profile.text())
		s.notef("An instance profile of your own has to allow secretsmanager:GetSecretValue on slipway/*.")
	}
	for _, volume := range spec.at("nonRootVolumes").list() {
		to.Volumes = append(to.Volumes, v1alpha1.AWSDataVolume{Device: volume.at("deviceName").text(), AWSVolume: awsVolume(volume)})
	}
	for _, group := range spec.at("additionalSecurityGroups").list() {
		if group.at("filters").lose("Slipway takes a group by its ID"); group.at("id").present() {
			to.SecurityGroups = append(to.SecurityGroups, ec2ID(group.at("id")))
		}
	}
	metadata := spec.at("instanceMetadataOptions")
	if hops := metadata.at("httpPutResponseHopLimit"); !hops.is("1") {
		to.MetadataHopLimit = hops.number()
	}
	if !metadata.at("httpTokens").present() {
		s.notef("Instances require IMDSv2. Pods that use the instance's role need the host's network, or a metadataHopLimit of 2.")
	}
	metadata.at("httpEndpoint").usual("enabled")
	metadata.at("httpTokens").usual("required")
	metadata.at("instanceMetadataTags").usual("disabled")
	metadata.at("httpProtocolIpv6").usual("disabled")
	spec.at("publicIP").usual("false")
	spec.at("hostAffinity").usual("default")
	spec.at("cloudInit").needless(ownUserData)
	return to
}

const ownUserData = "how user data is delivered"

func isSpot(spec *field) bool {
	options, market := spec.at("spotMarketOptions"), spec.at("marketType")
	options.at("maxPrice").lose("Slipway sets no price limit")
	market.is("OnDemand")
	return market.is("Spot") || options.present()
}

func awsVolume(from *field) v1alpha1.AWSVolume {
	from.at("encrypted").usual("true")
	return v1alpha1.AWSVolume{SizeGiB: from.at("size").number(), Type: from.at("type").text(), IOPS: from.at("iops").number(), KMSKey: from.at("encryptionKey").text()}
}

// launchTemplate returns the settings of an instance, which an AWSMachinePool has one level down.
func (s *site) launchTemplate(spec *field, to *v1alpha1.MachineSettings) *field {
	if spec.object.kind != "AWSMachinePool" {
		return spec
	}
	s.convertZones(spec.at("availabilityZones"), to)
	for _, name := range []string{"minSize", "maxSize"} {
		spec.at(name).lose("the pool is no Auto Scaling group: its size is the MachinePool's")
	}
	return spec.at("awsLaunchTemplate")
}
