package validate

import (
	"fmt"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	certutil "k8s.io/client-go/util/cert"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
)

// Backup returns a cluster's schedule, or else the mistakes in its spec.backup.
func Backup(backup *v1alpha1.Backup) (cron.Schedule, []Finding) {
	schedule, err := cron.ParseStandard(backup.Schedule)
	switch {
	case err != nil:
		return nil, []Finding{Mistakef("spec.backup.schedule", "%v: give five fields, such as \"0 * * * *\", or @daily", err)}
	case schedule.Next(time.Unix(0, 0).UTC()).IsZero():
		return nil, []Finding{Mistakef("spec.backup.schedule", "%q never comes: choose a day that exists", backup.Schedule)}
	case backup.Store == nil:
		return schedule, []Finding{Mistakef("spec.backup.store", "it is missing: give its url and secretName")}
	}
	return schedule, nil
}

func checkSecurity(spec *v1alpha1.ClusterSpec) (findings []Finding) {
	security := spec.Security
	if oidc := security.OIDC; oidc != nil && oidc.CertificateAuthority != "" {
		if _, err := certutil.ParseCertsPEM([]byte(oidc.CertificateAuthority)); err != nil {
			findings = append(findings, Mistakef("spec.security.oidc.certificateAuthority", "it holds no certificate: give the text that starts with -----BEGIN CERTIFICATE-----"))
		}
	}
	if spec.ControlPlane != nil {
		findings = append(findings, RivalArgs(security, spec.ControlPlane.ClusterConfiguration, "spec.controlPlane")...)
	}
	return findings
}

// RivalArgs finds the flags of the user's that would undo a safe setting. With another encryption configuration, no Secret could be read.
func RivalArgs(security v1alpha1.Security, configuration v1alpha1.ClusterConfiguration, path string) (findings []Finding) {
	own := bootstrap.SecurityArgs(security.APIAccess, bootstrap.NewKeyring(security))
	for i, arg := range configuration.APIServer.ExtraArgs {
		if slices.ContainsFunc(own, func(set v1alpha1.Arg) bool { return set.Name == arg.Name }) || security.OIDC != nil && arg.Name == "authentication-config" {
			findings = append(findings, Mistakef(fmt.Sprintf("%s.clusterConfiguration.apiServer.extraArgs[%d]", path, i), "spec.security takes the place of %s: remove one of the two", arg.Name))
		}
	}
	return findings
}
