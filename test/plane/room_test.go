package plane_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/lab"
)

// editStore opens the etcd of a stopped plane with etcd's own limits, and a quota.
func editStore(t *testing.T, user *lab.User, quota int64, edit func(*clientv3.Client)) {
	user.Run("plane stop")
	t.Chdir(user.State)
	config := embed.NewConfig()
	config.Dir, config.LogLevel, config.QuotaBackendBytes = "etcd", "fatal", quota
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Host: "etcd.sock:0"}}
	config.AdvertiseClientUrls, config.ListenPeerUrls = config.ListenClientUrls, nil
	config.TickMs, config.ElectionMs = 10, 50
	etcd := lab.Must(embed.StartEtcd(config))
	defer etcd.Close()
	<-etcd.Server.ReadyNotify()
	store := v3client.New(etcd.Server)
	defer store.Close()
	edit(store)
}

func TestAPlaneAtEtcdsQuotaStartsAndDeletes(t *testing.T) {
	user := lab.NewUser(t)
	user.Run("create cluster shop --provider sim")
	editStore(t, user, 8<<20, func(store *clientv3.Client) {
		for i := 0; ; i++ {
			if _, err := store.Put(t.Context(), fmt.Sprint("/filler/", i), strings.Repeat("a", 1<<20)); err != nil {
				lab.AssertContains(t, err.Error(), "database space exceeded")
				break
			}
		}
		lab.Eventually(t, func() error {
			if len(lab.Must(store.AlarmList(t.Context())).Alarms) == 0 {
				return fmt.Errorf("etcd in %s has no alarm", user.State)
			}
			return nil
		})
	})
	user.Env = []string{"SLIPWAY_CAPACITY=2Mi"}
	assertFails(user, "create cluster more --provider sim", "the plane is full", "SLIPWAY_CAPACITY")
	user.Run("delete cluster shop --yes --timeout 3m")
	if left := lab.Must(user.Cloud().List()); left != nil {
		t.Errorf("the cloud still has %v", left)
	}
}

func TestAClusterThatFillsItsRecordRunsAndIsDeleted(t *testing.T) {
	lab.Sample(t, 2)
	user := lab.NewUser(t)
	for _, name := range []string{"shop", "blog"} {
		user.Apply(`{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: ` + name + `}, spec: {version: v1.34.3, provider: {sim: {}},
  workers: [{name: pool, replicas: 0, bootstrap: {files: [{path: /etc/big, content: CONTENT}]}}]}}`)
	}
	editStore(t, user, 0, func(store *clientv3.Client) {
		for _, record := range lab.Must(store.Get(t.Context(), "/registry/slipway.dev/clusters/", clientv3.WithPrefix())).Kvs {
			room := int(embed.DefaultMaxRequestBytes) - len(record.Value) - 100
			lab.Must(store.Put(t.Context(), string(record.Key), strings.Replace(string(record.Value), "CONTENT", strings.Repeat("a", room), 1)))
		}
	})
	user.Run("pause cluster shop")
	user.Run("resume cluster shop")
	backup := t.TempDir() + "/backup"
	user.Run("backup %s", backup)
	user.Run("delete cluster shop --yes --timeout 3m")

	elsewhere := lab.NewUser(t)
	elsewhere.Run("restore %s --cluster blog", backup)

	user.Apply(`{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: blog}, spec: {version: v1.34.3, provider: {sim: {}}, workers: [{name: pool, replicas: 1}]}}`)
}

func TestAClusterWithManyVolumesIsDeleted(t *testing.T) {
	volumes := 1500
	if *lab.Full {
		volumes = 20_000
	}
	user := lab.NewUser(t)
	user.Apply(`{apiVersion: slipway.dev/v1alpha1, kind: Cluster, metadata: {name: shop}, spec: {version: v1.34.3, provider: {sim: {cloudDrivers: true}}}}`)
	cloud, cluster, staying := user.Cloud(), user.Cluster("shop"), map[string]bool{}
	lab.Must(cloud.Expose(cluster, "default/web"))
	for i := range volumes {
		policy := sim.ReclaimDelete
		if i%10 == 0 {
			policy = sim.ReclaimRetain
		} else if i%100 == 1 {
			policy = sim.Unclaimed
		}
		if volume := lab.Must(cloud.Provision(cluster, fmt.Sprintf("pvc-%036d", i), policy)); policy != sim.ReclaimDelete {
			staying[volume.ID] = true
		}
	}
	report := user.Run("delete cluster shop --yes --timeout 15m")

	const listed = 100
	lab.AssertContains(t, report, fmt.Sprint(len(staying)-listed, " more than are listed"))
	if rows := strings.Count(report, "\n"+string(v1alpha1.Kept)); rows != listed+1 {
		t.Errorf("the report has %d rows", rows)
	}
	log, left := user.Run("plane logs"), lab.Must(cloud.List())
	for _, resource := range left {
		if !staying[resource.ID] || !strings.Contains(log, "id="+resource.ID) {
			t.Fatalf("%s is left: it should stay (%t), and be in the log", resource.ID, staying[resource.ID])
		}
	}
	if len(left) != len(staying) {
		t.Errorf("%d volumes are left of the %d to keep", len(left), len(staying))
	}
}
