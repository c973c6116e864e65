package apiserver

import (
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/component-base/compatibility"
)

// stampedVersion reports a version that clients can parse. Kubernetes' own build would stamp one in, and go install does not.
type stampedVersion struct{ compatibility.EffectiveVersion }

func (v stampedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = "v"+info.Major+"."+info.Minor+".0+slipway", ""
	return info
}
