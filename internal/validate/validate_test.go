package validate_test

import (
	"crypto/x509"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	certutil "k8s.io/client-go/util/cert"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/validate"
)

func kubelet(patch string) []validate.Finding {
	machine := &v1alpha1.Machine{}
	machine.Spec.Bootstrap.KubeletConfiguration = &runtime.RawExtension{Raw: []byte(patch)}
	return validate.Object(machine, validate.Rules{})
}

func TestKubeletValuesAreRefusedJustWhenTheKubeletsOwnTypeCannotHoldThem(t *testing.T) {
	values := []string{`null`, `true`, `7`, `-7`, `0.5`, `99999999999`, `"lots"`, `"30s"`, `["a"]`, `[7]`, `{}`}
	for field := range reflect.TypeFor[kubeletv1beta1.KubeletConfiguration]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		for _, value := range values {
			if name == "" || value == "null" && field.Type.Kind() == reflect.Struct {
				continue // In a patch, null takes a field out before the kubelet sees it.
			}
			patch := `{"` + name + `": ` + value + `}`
			err := json.Unmarshal([]byte(patch), new(kubeletv1beta1.KubeletConfiguration))
			if findings := kubelet(patch); (err != nil) != (findings != nil) {
				t.Errorf("%s: decoding gives %v, and the check %v", patch, err, findings)
			}
		}
	}
}

func TestKubeletFindingsNameTheFieldAndTheFix(t *testing.T) {
	for _, c := range []struct {
		patch         string
		severity      validate.Severity
		field, phrase string
	}{
		{`{"maxPods": "lots"}`, validate.Mistake, "maxPods", "a whole number"},
		{`{"syncFrequency": 60}`, validate.Mistake, "syncFrequency", "such as 30s"},
		{`{"evictionHard": {"memory.available": 100}}`, validate.Mistake, "evictionHard.memory.available", "put it in quotes"},
		{`{"logging": {"verbosity": -1}}`, validate.Mistake, "logging.verbosity", "from 0"},
		{`{"maxPod": 60}`, validate.Warning, "maxPod", "did you mean maxPods?"},
		{`{"MaxPods": 60}`, validate.Warning, "MaxPods", "did you mean maxPods?"},
		{`{"authentication": {"anonymus": {}}}`, validate.Warning, "authentication.anonymus", "did you mean anonymous?"},
		{`{"kind": "KubeletConfiguration", "fieldOfALaterRelease": [1]}`, validate.Warning, "fieldOfALaterRelease", "ignores it"},
	} {
		findings := kubelet(c.patch)
		if len(findings) != 1 || findings[0].Severity != c.severity || findings[0].Field != "spec.bootstrap.kubeletConfiguration."+c.field || !strings.Contains(findings[0].Message, c.phrase) {
			t.Errorf("%s gives %v", c.patch, findings)
		}
	}
}

func TestATemplateMustMakeMachinesThatTheAPIAccepts(t *testing.T) {
	type pairs = map[string]string
	for field, metadata := range map[string]v1alpha1.TemplateMetadata{
		"":                {Labels: pairs{"example.com/team": "data", "empty": ""}, Annotations: pairs{"Example.com/Note": "any text"}},
		"labels.team":     {Labels: pairs{"team": "Data Science"}},
		"labels.my team":  {Labels: pairs{"my team": "data"}},
		"annotations.a b": {Annotations: pairs{"a b": ""}},
		"annotations":     {Annotations: pairs{"note": strings.Repeat("a", 256<<10)}},
	} {
		set := &v1alpha1.MachineSet{}
		set.Spec.Template.Metadata = metadata
		var got string
		for _, finding := range validate.Object(set, validate.Rules{}) {
			got += strings.TrimPrefix(finding.Field, "spec.template.metadata.")
		}
		if got != field {
			t.Errorf("it finds %q, not %q", got, field)
		}
	}
}

func TestAnAuthorityIsCurrentJustWhenItsCertificatesAreTrusted(t *testing.T) {
	made := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	pair, err := bootstrap.NewAuthority("own", made)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pair.Cert)
	for _, years := range []int{-1, 0, 9, 11} {
		now := made.AddDate(years, 0, 0)
		client, err := pair.IssueClient("admin", "admins", now)
		if err != nil {
			t.Fatal(err)
		}
		chain, err := certutil.ParseCertsPEM(client.Cert)
		if err != nil {
			t.Fatal(err)
		}
		_, distrust := chain[0].Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
		if err := validate.Current(bootstrap.ClusterCA, pair, now); (err == nil) != (distrust == nil) {
			t.Errorf("after %d years the check says %v, and a verifier %v", years, err, distrust)
		}
	}
}
