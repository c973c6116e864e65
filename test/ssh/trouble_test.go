//go:build linux

package ssh_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/test/lab"
)

func (r *room) awaitStarted(s *server) {
	var last string
	lab.Eventually(r.t, func() (err error) {
		time.Sleep(time.Second / 2)
		last, err = s.try("grep -E 'run a command|bootstrap: failed' /var/lib/slipway-claim/log")
		return err
	})
	if strings.Contains(last, "failed") {
		r.t.Fatal(last)
	}
}

func TestDeadHostIsExplainedAbandonedAndKeptOutOfThePool(t *testing.T) {
	lab.Sample(t, 3)
	t.Parallel()
	r := newRoom(t, withKubernetes)
	dead, assertAsBefore := r.hosts[0], r.remember()
	r.Apply(r.manifest("shop", newVersion, 1, neverJoins), "--wait=false")
	r.awaitStarted(dead)
	dead.powerOff()

	machine := r.Machines("")[0].Name
	r.Run("delete cluster shop --yes --wait=false")
	r.Await("why cluster shop", dead.address.String()+" does not answer over SSH", "--abandon")
	lab.AssertContains(t, r.Run("delete machine %s --abandon --yes --timeout 4m", machine), dead.address.String())
	r.AwaitNoClusters()

	dead.powerOn()
	dead.awaitBoot()
	r.Apply(r.manifest("next", newVersion, 1, neverJoins), "--wait=false")
	r.Await("why cluster next", dead.address.String()+" is claimed by machine "+machine)
	r.Run("delete cluster next --yes --timeout 1m")

	sweep := fmt.Sprintf("sweep --provider ssh --hosts %s --ssh-key %s", dead.address, r.keyFile)
	id := regexp.MustCompile(`(?m)^[a-z0-9]{20}`).FindString(r.Run("%s", sweep))
	r.Run("%s --delete %s --timeout 2m", sweep, id)
	assertAsBefore()
}

func TestHostThatWasNeverReachedIsNotContactedAtDelete(t *testing.T) {
	t.Parallel()
	r := newRoom(t, bare)
	s := r.hosts[0]
	s.run("systemctl stop ssh")
	r.Apply(r.manifest("shop", newVersion, 1, neverJoins), "--wait=false")
	r.Await("why cluster shop", s.address.String()+" does not answer over SSH", "connection refused")
	r.Run("pause cluster shop")
	plane, _ := r.SaveKubeconfig("plane kubeconfig")
	lab.Must(lab.Kubectl(t, plane)("", "delete", "cluster", "shop", "--wait=false"))
	r.Run("plane stop") // No look that began before the delete is left.

	s.run("nft 'add table ip watch; add chain ip watch in { type filter hook input priority 0; }; add rule ip watch in tcp dport 22 counter'")
	r.Run("resume cluster shop")
	r.AwaitNoClusters()
	lab.AssertContains(t, s.run("nft list table ip watch"), "packets 0 ")
}

// turnGuestAway answers as a stock cloud image answers root.
const turnGuestAway = `echo 'ForceCommand [ $USER != guest ] || { echo "Please login as the user \"admin\" rather than the user \"guest\"."; exit 142; }; eval "$SSH_ORIGINAL_COMMAND"' >/etc/ssh/sshd_config.d/away.conf && systemctl reload ssh`

func TestUnfitHostsAreExplainedAndLeftAlone(t *testing.T) {
	lab.Sample(t, 3)
	t.Parallel()
	r := newRoom(t, withKubernetes)
	s := r.hosts[0]
	assertAsBefore := r.remember()
	address, usual := fmt.Sprintf("{address: %s", s.address), r.manifest("shop", newVersion, 1, neverJoins)
	for _, c := range []struct{ old, new, setUp, cleanUp, says string }{
		{old: address, new: address + fmt.Sprintf(", hostKey: %q", newKey().public), says: "so it may be another host"},
		{old: address, new: address + ", user: guest", says: "guest cannot run bash as root"},
		{old: address, new: address + ", user: nobody-at-all", says: "does not let nobody-at-all in"},
		{old: r.virtualIP(0), new: r.subnet.Gateway().String(), says: "has the virtual IP"},
		{old: r.virtualIP(0), new: "192.0.2.1", says: "which the virtual IP is not"},
		{old: "secretName: key", new: "secretName: lost", says: "no Secret lost"},
		{setUp: "mkdir -p /var/lib/etcd/default", cleanUp: "rm -r /var/lib/etcd", says: "has data in /var/lib/etcd"},
		{old: address, new: address + ", user: guest", setUp: turnGuestAway, cleanUp: "rm /etc/ssh/sshd_config.d/away.conf && systemctl reload ssh", says: "--ssh-user admin"},
	} {
		s.run(c.setUp)
		r.Apply(strings.Replace(usual, c.old, c.new, 1), "--wait=false")
		r.Await("why cluster shop", c.says)
		r.Run("delete cluster shop --yes --timeout 1m")
		s.run(c.cleanUp)
	}
	lab.AssertContains(t, r.Run("doctor --provider ssh --hosts admin@%s --ssh-key %s", s.address, r.keyFile), "can become a node", "ssh-ed25519 SHA256:")
	assertAsBefore()
}

func TestHostWithAnotherKeyIsNotTouched(t *testing.T) {
	lab.Sample(t, 3)
	t.Parallel()
	r := newRoom(t, withKubernetes)
	s, assertAsBefore := r.hosts[0], r.remember()
	r.Apply(r.manifest("shop", newVersion, 1, neverJoins), "--wait=false")
	r.awaitStarted(s)
	r.Run("plane stop")
	const key = "/etc/ssh/ssh_host_ed25519_key"
	s.run("cp -a " + key + " /tmp/key && rm " + key + " && ssh-keygen -q -N '' -t ed25519 -f " + key + " && rm " + key + ".pub")

	r.Run("delete cluster shop --yes --wait=false")
	r.Await("why cluster shop", "so it may be another host")
	s.run("systemctl is-active slipway-node && mv /tmp/key " + key)
	r.AwaitNoClusters()
	assertAsBefore()

	log := string(lab.Must(os.ReadFile(r.Plane().LogPath())))
	if strings.Contains(log, strings.Split(r.key.private, "\n")[2]) {
		t.Error("the plane's log has the private key")
	}
}
