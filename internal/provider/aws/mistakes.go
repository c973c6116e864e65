package aws

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/validate"
)

var regionName = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`)

func checkNetwork(cluster *v1alpha1.Cluster, network v1alpha1.AWSNetwork) []validate.Finding {
	if network.VPC != "" {
		return nil
	}
	return validate.MachineRange(cluster, network.CIDR)
}

func checkNodeGroup(settings *v1alpha1.MachineSettings, path string) (findings []validate.Finding) {
	if !reflect.ValueOf(settings.Bootstrap).IsZero() {
		findings = append(findings, validate.Mistakef(path+".bootstrap", "EKS sets up its own nodes: remove this field"))
	}
	if mistake := mistakeInUserData(nodesOf(settings)); mistake != "" {
		findings = append(findings, validate.Mistakef(path+".provider.eks.userData", "%s", mistake))
	}
	for _, key := range slices.Sorted(maps.Keys(settings.NodeLabels)) {
		if validate.KubeletRefuses(key) {
			findings = append(findings, validate.Mistakef(path+".nodeLabels."+key, "EKS gives labels to the kubelet, which does not start with this one: use a domain of your own"))
		}
	}
	return findings
}

func mistakeInUserData(nodes v1alpha1.EKSNodes) string {
	switch {
	case nodes.UserData == "":
	case strings.HasPrefix(nodes.AMIType, "BOTTLEROCKET") && partType(nodes.UserData) != "":
		return "Bottlerocket runs no script: give it settings in TOML"
	case runsAmazonLinux(nodes) && partType(nodes.UserData) == "":
		return "this is not one script, cloud-config or NodeConfig: start it with #! or #cloud-config, or give it kind: NodeConfig, and leave any MIME wrapping to Slipway"
	case strings.HasPrefix(nodes.UserData, "#cloud-config"):
		if _, err := yaml.YAMLToJSON([]byte(nodes.UserData)); err != nil {
			return "correct this cloud-config: " + err.Error()
		}
	}
	return ""
}

func checkIAM(cluster *v1alpha1.Cluster) (findings []validate.Finding) {
	settings := siteOf(cluster).IAM
	for _, arn := range append(slices.Clone(settings.NodePolicyARNs), settings.PermissionsBoundary) {
		if arn != "" && !strings.Contains(string(arn), ":policy/") {
			findings = append(findings, validate.Mistakef("spec.provider."+cluster.Spec.Provider.Name()+".iam", "%s is no policy: name one, whose ARN has :policy/", arn))
		}
	}
	return findings
}

func checkEKS(spec *v1alpha1.EKSCluster) (findings []validate.Finding) {
	const path = "spec.provider.eks."
	for i, account := range spec.ServiceAccounts {
		if account.Via == viaIRSA && !ptr.Deref(spec.OIDCProvider, true) {
			// The user may have made a provider of their own.
			findings = append(findings, validate.Finding{Severity: validate.Warning, Field: fmt.Sprintf(path+"serviceAccounts[%d].via", i),
				Message: "IRSA needs an OIDC provider: remove oidcProvider: false, unless you make one yourself"})
		}
	}
	if spec.KMSKey != "" && !strings.Contains(spec.KMSKey, ":"+spec.Region+":") {
		findings = append(findings, validate.Mistakef(path+"kmsKey", "EKS takes only a key of the cluster's own region: choose one in %s", spec.Region))
	}
	if logs := spec.Logs; logs != nil && logs.Keep && logs.RetentionDays != 0 {
		findings = append(findings, validate.Mistakef(path+"logs.retentionDays", "with keep, the log group is not Slipway's: remove this field, and set the retention in CloudWatch"))
	}
	return findings
}
