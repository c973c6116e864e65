package capi

import (
	"bytes"
	"encoding/base64"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// carrySecret copies credentials to the cluster's namespace. The map has each key's new name.
func (s *site) carrySecret(namespace, name string, keys map[string]string, described string) {
	o := s.find("Secret", namespace, name)
	if o == nil && s.fetchSecret != nil {
		o = s.fetchSecret(namespace, name)
	}
	if o == nil {
		s.notef("Secret %s is not in the input. Create it beside the cluster, with %s.", name, described)
		return
	}
	o.use()
	o.at("type").is("Opaque")
	secret := &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: s.cluster.Namespace}, Data: map[string][]byte{},
	}
	for from, to := range keys {
		if value := secretValue(o, from); len(bytes.TrimSpace(value)) > 0 {
			secret.Data[to] = value
		}
	}
	if len(secret.Data) == 0 {
		o.failf("Secret %s holds no credentials: check its keys, and the variables that fill them", name)
	}
	if !slices.ContainsFunc(s.outputs, func(out output) bool {
		other, isSecret := out.Object.(*corev1.Secret)
		return isSecret && out.source == o && other.Namespace == secret.Namespace
	}) {
		s.outputs = append(s.outputs, output{secret, o})
	}
	s.notef("The result holds the credentials of Secret %s. Keep it out of version control.", name)
}

func secretValue(secret *object, key string) []byte {
	if plain := secret.at("stringData").key(key); plain.present() {
		return []byte(plain.text())
	}
	encoded := secret.at("data").key(key)
	value, err := base64.StdEncoding.DecodeString(encoded.text())
	if err != nil {
		encoded.failf("it must be base64")
	}
	return value
}
