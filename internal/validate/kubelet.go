package validate

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
)

// checkKubelet checks a patch of the kubelet's configuration. A kubelet does not start
// with a value of the wrong type. It skips a field that it lacks, which another release may have.
func checkKubelet(patch []byte, path string) []Finding {
	var config any
	if err := json.Unmarshal(patch, &config); err != nil {
		return []Finding{Mistakef(path, "it must be an object, with fields of the form name: value")}
	}
	return shape{unknown: func(path, name string, known []string) Finding {
		message := "Slipway knows no such field of the kubelet, and a kubelet that lacks it ignores it"
		if near := nearest(name, known); near != "" {
			message += ": did you mean " + near + "?"
		}
		return Finding{Warning, path, message}
	}}.check(config, reflect.TypeFor[kubeletv1beta1.KubeletConfiguration](), path)
}

// KubeletRefuses reports whether a label is one that a Node may be given, but may not give itself.
func KubeletRefuses(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return domain == "node-role.kubernetes.io" || strings.HasSuffix("."+domain, ".node-restriction.kubernetes.io")
}
