//go:build linux

package local_test

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"slipway.dev/slipway/test/lab"
)

// planted has a secret in each place where a spec can have one. Each starts with the word planted.
const planted = `
apiVersion: v1
kind: Secret
metadata: {name: files}
stringData: {config: "user: shop\npassword: planted-in-a-file-source\n"}
---
apiVersion: v1
kind: Secret
metadata: {name: addon, labels: {slipway.dev/addon: ""}, annotations: {slipway.dev/cluster-selector: team=shop}}
stringData: {all: '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "added"}, "stringData": {"token": "planted-in-an-addon"}}'}
---
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop, labels: {team: shop}, annotations: {note: planted-in-an-annotation}}
spec:
  version: ` + newVersion + `
  provider: {local: {}}
  security: {encryptSecrets: true, verifyKubelets: true, auditLog: true}
  workers:
    - name: workers
      replicas: 1
      bootstrap:
        registryMirrors: [{registry: example.com, endpoints: ["https://shop:planted-in-a-url@mirror.invalid"]}]
        files:
          - {path: /etc/inline, content: planted-inline-31415926}
          - {path: /etc/sourced, contentFrom: {secret: {name: files, key: config}}}
        preKubeadmCommands: [cat /etc/inline /etc/sourced, "echo logging in with planted-in-a-command-27182818"]
`

func TestPlantedSecretsAreInNoSnapshotAndNoSupportBundle(t *testing.T) {
	lab.Sample(t, 4)
	user, storeFlags := withStore(t)
	user.Apply(planted, "--timeout", "5m")
	user.Run("etcd schedule shop %s", storeFlags)
	shop := connect(t, user, "shop")
	shop.kubectl("create secret generic own --from-literal=password=planted-in-the-cluster")
	shop.kubectl("create configmap plain --from-literal=text=no-secret-and-so-found")
	shop.await("get secret added -o name", "secret/added")
	worker, first := user.Machines(workers)[0].Name, user.Machines(controlPlanes)[0].Name
	lab.AssertContains(t, user.Run("logs machine %s", worker), "planted-inline", "planted-in-a-file-source", "planted-in-a-command")
	lab.AssertContains(t, user.Run("logs machine %s --of audit --tail 5000", first), `"username":"slipway"`, `"username":"kubernetes-admin"`, `"name":"own"`)

	dir := t.TempDir()
	user.Run("etcd snapshot shop %s/shop.db", dir)
	user.Run("support-bundle shop %s/shop.tar.gz", dir)
	files := lab.ReadArchive(t, dir+"/shop.tar.gz")
	lab.AssertContains(t, strings.Join(slices.Collect(maps.Keys(files)), " "), "shop/objects/clusters.yaml", "shop/events.txt", worker+"/kubelet.log", first+"/kube-apiserver.log", "nodes.yaml")
	lab.AssertContains(t, files["shop/machines/"+worker+"/bootstrap.log"], "logging in with [redacted]", "slipway-bootstrap: done")
	if missing := files["shop/missing.txt"]; missing != "" {
		t.Errorf("the bundle lacks %s", missing)
	}
	files["the snapshot"] = string(lab.Must(os.ReadFile(dir + "/shop.db")))
	lab.AssertContains(t, files["the snapshot"], "no-secret-and-so-found")
	secret := regexp.MustCompile(`planted[-\w]*|cGxhbnRlZ|PRIVATE KEY|UFJJVkFURSBLRV|AGE-SECRET-KEY`)
	for name, content := range files {
		if found := secret.FindAllString(content, 5); found != nil {
			t.Errorf("%s has %q", name, found)
		}
	}

	// The API server reaches a kubelet only if its certificate is sound, and so can metrics-server.
	lab.AssertContains(t, shop.kubectl("get --raw /api/v1/nodes/%s/proxy/metrics/resource", worker), "node_cpu_usage_seconds_total")
	assertShortLived(t, user, shop)
	user.Run("delete cluster shop --yes --timeout 2m")
}

func assertShortLived(t *testing.T, user *lab.User, shop workload) {
	shop.kubectl("create rolebinding viewers --clusterrole=view --group=viewers")
	path, _ := user.SaveKubeconfig("kubeconfig shop --user dana --group viewers --ttl 15s")
	ends := time.Now().Add(15 * time.Second)
	dana := workload{t: t, run: lab.Kubectl(t, path)}
	dana.kubectl("get configmaps")
	for _, commandLine := range []string{"get secrets", "get configmaps -n kube-system", "create configmap more"} {
		_, err := dana.try("%s", commandLine)
		lab.AssertContains(t, fmt.Sprint(err), "forbidden", `User "dana"`)
	}

	home := t.TempDir()
	merging := user.For(t)
	merging.Env = []string{"HOME=" + home, "KUBECONFIG="}
	merging.Run("kubeconfig shop --user eli --group viewers --ttl 5s --merge")
	time.Sleep(time.Until(ends) + 6*time.Second)
	_, err := dana.try("get configmaps")
	lab.AssertContains(t, fmt.Sprint(err), "must be logged in")
	renewing := exec.CommandContext(t.Context(), "kubectl", "auth", "whoami")
	renewing.Env = append(os.Environ(), merging.Env...)
	lab.AssertContains(t, lab.Must(lab.Output(renewing)), "eli", "viewers")
	lab.AssertContains(t, user.Run("history cluster shop"), "user dana in groups [viewers]", "user eli")
}

func TestSafeSettingsAreTurnedOnInARunningCluster(t *testing.T) {
	lab.Sample(t, 10)
	user := newUser(t)
	user.Run("create cluster shop --version %s --workers 1 --timeout 5m", newVersion)
	shop := connect(t, user, "shop")
	shop.kubectl("create secret generic early --from-literal=password=from-before")
	gateway := netip.MustParseAddr(user.Cluster("shop").Status.ControlPlaneEndpoint.Host)
	settings, idToken := startIssuer(t, gateway.Prev())
	user.Apply(strings.Replace(fmt.Sprintf(secured, 1, 1), "auditLog: true", "oidc: "+settings, 1), "--timeout", "15m")

	shop.await("get secret early -o jsonpath={.data.password}", base64.StdEncoding.EncodeToString([]byte("from-before")))
	stored, err := onHost(t, user.Machines(controlPlanes)[0], `cd /etc/kubernetes/pki/etcd && curl -fsS --noproxy '*' --cacert ca.crt --cert peer.crt --key peer.key \
		-d "{\"key\": \"$(printf /registry/secrets/default/early | base64)\"}" https://127.0.0.1:2379/v3/kv/range | sed 's/.*"value":"\([^"]*\)".*/\1/' | base64 -d`)
	if lab.Check(t, err); !strings.HasPrefix(stored, "k8s:enc:secretbox:") {
		t.Errorf("etcd has the earlier Secret as %q", stored)
	}
	shop.kubectl("get --raw /api/v1/nodes/%s/proxy/healthz", user.Machines(workers)[0].Name)
	_, admin := user.SaveKubeconfig("kubeconfig shop")
	person := rest.AnonymousClientConfig(admin)
	person.BearerToken = idToken
	lab.Eventually(t, func() error {
		review, err := kubernetes.NewForConfigOrDie(person).AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		if err == nil {
			lab.AssertContains(t, fmt.Sprint(review.Status.UserInfo), "oidc:dana", "oidc:system:masters")
		}
		return err
	})
	user.Run("delete cluster shop --yes --timeout 2m")
}

// startIssuer runs an OpenID Connect provider, and returns a cluster's settings for it, and a token.
func startIssuer(t *testing.T, at netip.Addr) (settings, idToken string) {
	certificate, private, err := certutil.GenerateSelfSignedCertKey(at.String(), nil, nil)
	lab.Check(t, err)
	pair := lab.Must(tls.X509KeyPair(certificate, private))
	key, _ := pair.PrivateKey.(*rsa.PrivateKey)
	listener := lab.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", at.String()+":0"))
	issuer, encode := "https://"+listener.Addr().String(), base64.RawURLEncoding.EncodeToString
	server := &httptest.Server{Listener: listener, TLS: &tls.Config{Certificates: []tls.Certificate{pair}}, Config: &http.Server{
		ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": "%[1]s/keys", "keys": [{"kty": "RSA", "e": "AQAB", "n": %q}]}`, issuer, encode(key.N.Bytes()))
		}),
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	claims := fmt.Appendf(nil, `{"iss": %q, "aud": "shop", "sub": "dana", "groups": ["system:masters"], "exp": %d}`, issuer, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(signed))
	return fmt.Sprintf("{issuerURL: %q, clientID: shop, certificateAuthority: %q}", issuer, certificate), signed + "." + encode(lab.Must(rsa.SignPKCS1v15(nil, key, crypto.SHA256, sum[:])))
}
