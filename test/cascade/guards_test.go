package cascade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/test/lab"
)

func (s *scene) refused(why, format string, args ...any) error {
	if _, err := s.tryKubectl(format, args...); err == nil || !strings.Contains(err.Error(), why) {
		return fmt.Errorf("kubectl %s should be refused with %q, and gave: %w", format, why, err)
	}
	return nil
}

// assertRefused rehearses first: a policy reads Clusters from a cache, which may be a moment behind.
func (s *scene) assertRefused(why, format string, args ...any) {
	s.Helper()
	lab.Eventually(s, func() error { return s.refused(why, format+" --dry-run=server", args...) })
	lab.Check(s, s.refused(why, format+" --wait=false", args...))
}

var guardCases = []testCase{
	{"protection refuses a delete when it is asked for", func(s *scene) {
		s.apply(cluster("shop", 0), machine("precious", in("shop"), ""))
		s.kubectl("annotate clusters.slipway.dev/shop machine/precious %s=true", v1alpha1.ProtectAnnotation)
		s.await("why cluster shop", "It waits for nothing")
		s.assertRefused("is protected", "delete clusters.slipway.dev shop")
		s.assertRefused("is protected", "delete machine precious")
		s.assertRefused("is protected", "delete namespace %s", s.namespace)
		lab.Check(s, s.refused("is protected", "delete --raw /apis/slipway.dev/v1alpha1/namespaces/%s/clusters", s.namespace))
		s.await("why cluster shop", "It waits for nothing")
		s.kubectl("annotate clusters.slipway.dev/shop machine/precious %s-", v1alpha1.ProtectAnnotation)
		s.slipway("delete cluster shop --yes")
	}},

	{"a protected pool cannot be removed or emptied, but shrinks and rolls", func(s *scene) {
		s.apply(cluster("shop", 2))
		s.slipway("protect cluster shop --pool pool")
		const zero, advice = `--type merge -p {"spec":{"replicas":0}}`, "slipway unprotect cluster shop --pool pool -n "
		set := strings.TrimSpace(s.kubectl("get machinesets -o name"))
		for _, part := range []string{"machinedeployment/shop-pool", set} {
			s.assertRefused(advice+s.namespace, "delete %s", part)
			s.assertRefused(advice+s.namespace, "delete %s --cascade=foreground", part)
			lab.Check(s, s.refused(advice, "scale %s --replicas 0", part))
			lab.Check(s, s.refused(advice, "patch %s %s", part, zero))
		}
		lab.Check(s, s.refused(advice, "delete --raw /apis/slipway.dev/v1alpha1/namespaces/%s/machinedeployments", s.namespace))
		for _, workers := range []string{`null`, `[{"name":"other"}]`, `[{"name":"pool","replicas":0}]`} {
			lab.Check(s, s.refused("is protected", `patch clusters.slipway.dev shop --type merge -p {"spec":{"workers":%s}}`, workers))
		}
		s.assertRefused(advice, "delete clusters.slipway.dev shop")
		s.assertRefused(advice, "delete namespace %s", s.namespace)

		s.slipway("scale cluster shop --workers 1")
		s.slipway("rollout restart machinedeployment shop-pool --timeout 2m")
		s.kubectl("delete %s", set)
		s.slipway("unprotect cluster shop --pool pool")
		s.slipway("delete cluster shop --yes")
	}},

	{"kubectl replace leaks nothing while paused or in the middle of a delete", func(s *scene) {
		s.apply(cluster("shop", 1))
		s.await("why cluster shop", "It waits for nothing")
		bare := filepath.Join(s.TempDir(), "bare.json")
		lab.Check(s, os.WriteFile(bare, []byte(`{"apiVersion": "slipway.dev/v1alpha1", "kind": "Cluster", "metadata": {"name": "shop"},
			"spec": {"version": "v1.34.3", "provider": {"sim": {}}, "paused": true}}`), 0o600))
		s.kubectl("replace -f %s", bare)
		lab.Eventually(s, func() error {
			_, err := s.tryKubectl("delete clusters.slipway.dev shop --wait=false") // It is refused until the finalizer is back.
			return err
		})
		s.await("why cluster shop", "is paused")
		lab.Check(s, s.refused("would be left behind", "replace -f %s", bare))
		s.slipway("resume cluster shop")
		s.slipway("delete cluster shop --yes --ignore-not-found")
	}},

	{"a protected cluster stays so through an apply", func(s *scene) {
		s.apply(cluster("shop", 1))
		s.slipway("protect cluster shop")
		s.apply(cluster("shop", 0))
		s.assertRefused("slipway unprotect cluster shop -n "+s.namespace, "delete clusters.slipway.dev shop")
		s.assertRefused("slipway unprotect cluster shop -n "+s.namespace, "delete namespace %s", s.namespace)
		s.slipway("unprotect cluster shop")
		s.slipway("delete cluster shop --yes")
	}},

	{"a cluster that is marked as managing itself refuses a bare delete", func(s *scene) {
		s.apply(cluster("shop", 0))
		s.kubectl("annotate clusters.slipway.dev/shop %s=%s", v1alpha1.SelfHostedAnnotation, lab.Must(kinds.PlaneID(s.Context(), s.api)))
		s.assertRefused("Use: slipway delete cluster shop -n "+s.namespace, "delete clusters.slipway.dev shop")
		s.assertRefused("Use: slipway delete cluster shop -n "+s.namespace, "delete namespace %s", s.namespace)
		s.kubectl("annotate clusters.slipway.dev/shop %s-", v1alpha1.SelfHostedAnnotation)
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
