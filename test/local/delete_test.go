//go:build linux

package local_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/test/lab"
)

// moment is a point of a create or a delete, as the provider's folder shows it.
type moment struct {
	name    string
	pattern string
	count   int
}

// reach looks often, so that what follows hits the work in the middle.
func (m moment) reach(t *testing.T, user *lab.User, passed func(found, count int) bool) {
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		if found, _ := filepath.Glob(filepath.Join(user.ByProvider["local"], m.pattern)); passed(len(found), m.count) {
			return
		}
	}
	t.Fatalf("the moment %q never came", m.name)
}

func rising(found, count int) bool  { return found >= count }
func falling(found, count int) bool { return found <= count }

var (
	duringCreate = []moment{
		{"network begun", "*-network", 1},
		{"balancer begun", "*-loadbalancer", 1},
		{"first disk made", "*-disk", 1},
		{"first host begun", "*-host", 1},
		{"first host has cgroups", "*-host/cgroups.json", 1},
		{"kubeadm init running", "*-disk/upper/etc/kubernetes/manifests/etcd.yaml", 1},
		{"worker begun", "*-host", 2},
		{"worker joining", "*-disk/upper/var/lib/slipway/kubeadm-started", 2},
	}
	duringDelete = []moment{
		{"worker's host gone", "*-host", 1},
		{"last host gone", "*-host", 0},
		{"last disk gone", "*-disk", 0},
		{"balancer gone", "*-loadbalancer", 0},
	}
)

// atEach runs a test at some of the moments, or with -full at all. newUser checks that nothing is left.
func atEach(t *testing.T, moments []moment, sample int, test func(*testing.T, *lab.User, moment)) {
	order := rand.New(rand.NewPCG(*lab.Seed, uint64(len(t.Name())))).Perm(len(moments))
	if !*lab.Full {
		order = order[:sample]
	}
	for _, i := range order {
		t.Run(moments[i].name, func(t *testing.T) { test(t, newUser(t), moments[i]) })
	}
}

func TestDeleteInTheMiddleOfACreate(t *testing.T) {
	lab.Sample(t, 5)
	atEach(t, duringCreate, 3, func(t *testing.T, user *lab.User, at moment) {
		user.Run("create cluster demo --wait=false")
		at.reach(t, user, rising)
		user.Run("delete cluster demo --yes --timeout 2m")
	})
}

func TestDeleteAfterThePlaneDiedInACreate(t *testing.T) {
	lab.Sample(t, 5)
	atEach(t, duringCreate, 3, func(t *testing.T, user *lab.User, at moment) {
		user.Run("create cluster demo --wait=false")
		at.reach(t, user, rising)
		user.KillPlane()
		user.Run("delete cluster demo --yes --timeout 2m")
	})
}

func TestCreateGoesOnAfterThePlaneDied(t *testing.T) {
	lab.Sample(t, 5)
	atEach(t, duringCreate, 2, func(t *testing.T, user *lab.User, at moment) {
		user.Run("create cluster demo --wait=false")
		at.reach(t, user, rising)
		user.KillPlane()
		user.Await("why cluster demo", "It waits for nothing")
		connect(t, user, "demo").await(nodeReadiness, "True True")
		if hosts, _ := filepath.Glob(user.ByProvider["local"] + "/*-host"); len(hosts) != 2 {
			t.Errorf("two machines have these hosts: %v", hosts)
		}
		user.Run("delete cluster demo --yes --timeout 2m")
	})
}

func TestSweepDeletesAClusterWhoseStateIsLost(t *testing.T) {
	lab.Sample(t, 5)
	user := newUser(t)
	user.Run("create cluster demo --workers 0 --wait=false")
	user.Await("describe cluster demo", "target demo-cp-", "kubeadm is starting")
	if listed := user.Run("sweep --provider local"); listed != "" {
		t.Fatalf("a cluster that the plane knows is listed:\n%s", listed)
	}
	user.KillPlane()
	lab.Check(t, os.RemoveAll(user.State))
	listed := user.Run("sweep --provider local")
	lab.AssertContains(t, listed, "loadbalancer", "host", "demo-cp-")
	id := strings.Fields(strings.Split(listed, "\n")[1])[0]
	user.Run("sweep --provider local --delete %s --yes", id)
}

func TestDeleteGoesOnAfterThePlaneDied(t *testing.T) {
	lab.Sample(t, 5)
	atEach(t, duringDelete, 2, func(t *testing.T, user *lab.User, at moment) {
		user.Run("create cluster demo --timeout 5m")
		user.Run("delete cluster demo --yes --wait=false")
		at.reach(t, user, falling)
		user.KillPlane()
		lab.Eventually(t, func() error {
			if left := user.Run("get clusters -o name"); left != "" {
				return errors.New(left + " is still there")
			}
			return nil
		})
	})
}
