package bootstrap

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	auditPolicyPath = PKIDir + "audit-policy.yaml"
	oidcCAPath      = PKIDir + "oidc-ca.crt"
	auditFolder     = "/var/log/kubernetes/audit"
)

// auditPolicy leaves out probes and heartbeats, and records no object's content.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, nonResourceURLs: [/healthz*, /livez*, /readyz*]}
- level: None
  users: [system:kube-controller-manager, system:kube-scheduler, system:apiserver]
  resources: [{group: coordination.k8s.io, resources: [leases]}]
- {level: None, userGroups: [system:nodes], resources: [{group: coordination.k8s.io, resources: [leases]}]}
- level: Metadata
`

// SecurityArgs returns the API server's flags that some settings and a keyring call for.
func SecurityArgs(access v1alpha1.APIAccess, keys Keyring) (args []v1alpha1.Arg) {
	add := func(name, value string) { args = append(args, v1alpha1.Arg{Name: name, Value: value}) }
	if keys.EncryptionKeys != nil {
		add("encryption-provider-config", EncryptionPath)
	}
	if keys.VerifyKubelets {
		add("kubelet-certificate-authority", PKIDir+"ca.crt")
	}
	if access.AuditLog {
		add("audit-policy-file", auditPolicyPath)
		add("audit-log-path", auditFolder+"/audit.log")
		add("audit-log-maxsize", "100")
		add("audit-log-maxbackup", "9")
	}
	if oidc := access.OIDC; oidc != nil {
		add("oidc-issuer-url", oidc.IssuerURL)
		add("oidc-client-id", oidc.ClientID)
		add("oidc-username-claim", oidc.UsernameClaim)
		add("oidc-username-prefix", oidc.Prefix)
		add("oidc-groups-claim", oidc.GroupsClaim)
		add("oidc-groups-prefix", oidc.Prefix)
		add("oidc-signing-algs", "RS256,RS384,RS512,ES256,ES384,ES512,PS256,PS384,PS512")
		if oidc.CertificateAuthority != "" {
			add("oidc-ca-file", oidcCAPath)
		}
	}
	return args
}

// secure adds to kubeadm's configuration what the cluster's security and keys call for.
func (c Cluster) secure(config *clusterConfiguration) {
	config.APIServer.ExtraArgs = slices.Concat(SecurityArgs(c.Access, c.Keyring), config.APIServer.ExtraArgs)
	if c.Access.AuditLog {
		config.APIServer.ExtraVolumes = append(slices.Clone(config.APIServer.ExtraVolumes), v1alpha1.HostPathMount{Name: "slipway-audit", HostPath: auditFolder, MountPath: auditFolder})
	}
	if c.Keyring.Rotating() {
		config.ControllerManager.ExtraArgs = slices.Concat([]v1alpha1.Arg{{Name: "cluster-signing-cert-file", Value: signingPath}}, config.ControllerManager.ExtraArgs)
	}
}

// securityFiles returns what those flags refer to, as far as that is no secret.
func (n Node) securityFiles() (files []File) {
	if n.Keyring.ServingCertificates {
		files = append(files, File{patchesDir + "/kubeletconfiguration2+merge.json", 0o600, []byte(`{"serverTLSBootstrap": true}`)})
	}
	if n.Role == JoinWorker {
		return files
	}
	if n.Access.AuditLog {
		files = append(files, File{auditPolicyPath, 0o644, []byte(auditPolicy)})
	}
	if oidc := n.Access.OIDC; oidc != nil && oidc.CertificateAuthority != "" {
		files = append(files, File{oidcCAPath, 0o644, []byte(oidc.CertificateAuthority)})
	}
	return files
}
