//go:build linux

package local_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/test/lab"
)

const secured = `
apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata: {name: shop}
spec:
  version: ` + newVersion + `
  provider: {local: {}}
  security: {encryptSecrets: true, verifyKubelets: true, auditLog: true}
  controlPlane: {replicas: %d}
  workers: [{name: workers, replicas: %d}]
`

// freshly asks over a new connection, as a client that starts now would.
func freshly(t *testing.T, config *rest.Config) error {
	config = rest.CopyConfig(config)
	config.Timeout, config.Dial = 10*time.Second, new(net.Dialer).DialContext
	_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})
	return err
}

func TestARotationLosesNoWriteAndEndsTheOldCredentials(t *testing.T) {
	if !*lab.Full {
		t.Skip("it replaces every machine three times, so it runs with -full")
	}
	user := newUser(t)
	user.Apply(fmt.Sprintf(secured, 3, 1), "--timeout", "8m")
	user.Run("etcd schedule shop --store %s --key-file %s/key --cron @yearly", t.TempDir(), t.TempDir())
	shop := connect(t, user, "shop")
	_, old := user.SaveKubeconfig("kubeconfig shop")
	shop.startWeb()
	shop.kubectl("create poddisruptionbudget web --selector app=web --min-available 1")
	shop.kubectl("create secret generic early --from-literal=password=from-before")
	shop.kubectl("create clusterrolebinding reader --clusterrole=cluster-admin --serviceaccount=default:default")
	token := rest.AnonymousClientConfig(old)
	token.BearerToken = strings.TrimSpace(shop.kubectl("create token default --duration=24h"))
	shop.kubectl("expose deployment web --name front --port 80 --target-port 8080 --type LoadBalancer")
	shop.kubectl("wait service/front --for=jsonpath={.status.loadBalancer.ingress} --timeout=2m")
	front := "http://" + shop.kubectl("get service front -o jsonpath={.status.loadBalancer.ingress[0].ip}")
	browser := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	lab.Eventually(t, func() error { return visit(t.Context(), browser, front) })
	visitor := startLoad(t, "the visitor", func(ctx context.Context, _ int) error { return visit(ctx, browser, front) })
	stop := lab.KeepWriting(t, shop)

	user.Run("rotate credentials shop --pause --yes --wait=false")
	user.Await("status", "rotation trusting")
	time.Sleep(20 * time.Second)
	user.KillPlane()
	user.Run("rotate credentials shop --timeout 25m")
	stop()
	_, renewed := user.SaveKubeconfig("kubeconfig shop")
	for who, config := range map[string]*rest.Config{"the old kubeconfig": old, "the old token": token, "the new kubeconfig": renewed} {
		if err := freshly(t, config); err != nil {
			t.Errorf("in the pause, %s does not work: %v", who, err)
		}
	}

	shop = connect(t, user, "shop")
	stop = lab.KeepWriting(t, shop)
	user.Run("rotate credentials shop --finish --timeout 15m")
	stop()
	visitor.stop(t, 15*time.Second)
	// With the new CA they get as far as the API server, so it is that which refuses them.
	old.CAData, token.CAData = renewed.CAData, renewed.CAData
	for who, config := range map[string]*rest.Config{"the old kubeconfig": old, "the old token": token} {
		if err := freshly(t, config); !apierrors.IsUnauthorized(err) {
			t.Errorf("%s is not refused: %v", who, err)
		}
	}
	shop = connect(t, user, "shop")
	shop.await("get secret early -o jsonpath={.data.password}", base64.StdEncoding.EncodeToString([]byte("from-before")))
	shop.kubectl("exec deployment/web -- wget -qO- http://web.default.svc.cluster.local")
	snapshot := filepath.Join(t.TempDir(), "shop.db")
	user.Run("etcd snapshot shop %s", snapshot)
	lab.AssertContains(t, string(lab.Must(os.ReadFile(snapshot))), "k8s:enc:secretbox:v1:key2:")

	// The oldest from the rotation was taken before its first phase, and has the Secret under the key that is dropped.
	user.Run("scale cluster shop --control-planes 1 --yes --wait=false")
	before := regexp.MustCompile(`\S+-rotation-\S+`).FindAllString(user.Run("etcd list shop"), -1)
	user.Run("etcd restore shop --from-store %s --yes --timeout 8m", before[len(before)-1])
	shop.await("get secret early -o jsonpath={.data.password}", base64.StdEncoding.EncodeToString([]byte("from-before")))
	user.Run("scale cluster shop --workers 2 --timeout 5m")
	shop.kubectl("rollout status deployment/web --timeout=3m")
	if err := freshly(t, old); !apierrors.IsUnauthorized(err) {
		t.Errorf("the restore has brought the old kubeconfig back: %v", err)
	}
	user.Run("delete cluster shop --yes --timeout 3m")
}
