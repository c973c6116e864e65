package cascade_test

import (
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

func (s *scene) assertRefused(why, format string, args ...any) {
	s.Helper()
	if _, err := s.tryKubectl(format+" --wait=false", args...); err == nil || !strings.Contains(err.Error(), why) {
		s.Errorf("kubectl %s should be refused with %q, and gave: %v", format, why, err)
	}
}

var guardCases = []testCase{
	{"protection refuses a delete when it is asked for", func(s *scene) {
		s.apply(cluster("shop", 0), machine("precious", in("shop"), ""))
		s.kubectl("annotate clusters.slipway.dev/shop machine/precious %s=true", v1alpha1.ProtectAnnotation)
		s.await("why cluster shop", "It waits for nothing")
		s.assertRefused("is protected", "delete clusters.slipway.dev shop")
		s.assertRefused("is protected", "delete machine precious")
		s.assertRefused("is protected", "delete namespace %s", s.namespace)
		s.assertRefused("is protected", "delete --raw /apis/slipway.dev/v1alpha1/namespaces/%s/clusters", s.namespace)
		s.await("why cluster shop", "It waits for nothing")
		s.kubectl("annotate clusters.slipway.dev/shop machine/precious %s-", v1alpha1.ProtectAnnotation)
		s.slipway("delete cluster shop --yes")
	}},

	{"a living cluster's ControlPlane and the CRDs cannot be deleted", func(s *scene) {
		s.apply(cluster("shop", 0), cluster("other", 0))
		s.assertRefused("its cluster is alive", "delete controlplane shop")
		s.assertRefused("orbidden", "delete crd machines.slipway.dev")
		s.slipway("delete cluster shop --yes")
		s.slipway("delete cluster other --yes")
	}},
}
