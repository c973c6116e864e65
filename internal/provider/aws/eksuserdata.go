package aws

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// runsAmazonLinux is true for nodes whose user data is a MIME document. Bottlerocket takes TOML, and Windows a script.
func runsAmazonLinux(nodes v1alpha1.EKSNodes) bool {
	return strings.HasPrefix(cmp.Or(nodes.AMIType, "AL"), "AL")
}

// partType returns the media type of a part of user data, or "" if nothing would read it.
func partType(part string) string {
	var document metav1.TypeMeta
	switch {
	case strings.HasPrefix(part, "#!"):
		return "text/x-shellscript"
	case strings.HasPrefix(part, "#cloud-config"):
		return "text/cloud-config"
	case yaml.Unmarshal([]byte(part), &document) == nil && document.Kind == "NodeConfig":
		return "application/node.eks.aws"
	}
	return ""
}

// multipartOf returns a MIME document of the parts that are not empty, or nil. Its boundary is their digest, so none can hold that.
func multipartOf(parts []string) []byte {
	if strings.Join(parts, "") == "" {
		return nil
	}
	boundary := digest(32, parts...)
	document := bytes.NewBufferString("MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=\"" + boundary + "\"\r\n\r\n")
	writer := multipart.NewWriter(document)
	utilruntime.Must(writer.SetBoundary(boundary)) // Writes to memory cannot fail.
	for _, part := range parts {
		if part != "" {
			to, err := writer.CreatePart(textproto.MIMEHeader{"Content-Type": {partType(part)}})
			utilruntime.Must(err)
			fmt.Fprint(to, part)
		}
	}
	utilruntime.Must(writer.Close())
	return document.Bytes()
}

// nodeConfig tells nodeadm its cluster, which EKS does only for images of its own choice.
func (p *plan) nodeConfig(l *ledger, pool nodePool, network v1alpha1.ClusterNetwork) string {
	flags, _ := json.Marshal(pool.kubeletFlags()) // They are strings.
	return fmt.Sprintf(`apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster: {name: %q, apiServerEndpoint: %q, certificateAuthority: %q, cidr: %q}
  kubelet: {flags: %s}
`, p.cloudName, l.Output(provider.ControlPlaneKey, provider.AddressOutput), l.Output(provider.ControlPlaneKey, caOutput), network.Services.CIDRBlocks[0], flags)
}

// kubeletFlags have a node register with its labels and taints, so that no pod lands on it before they are set.
func (p nodePool) kubeletFlags() []string {
	flags := []string{"--node-labels=" + labels.Set(labelsOf(p.WorkerPool)).String()}
	if len(p.Taints) > 0 {
		taints := resource.Map(p.Taints, func(taint v1alpha1.Taint) string {
			return fmt.Sprintf("%s=%s:%s", taint.Key, taint.Value, taint.Effect)
		})
		flags = append(flags, "--register-with-taints="+strings.Join(taints, ","))
	}
	return flags
}
