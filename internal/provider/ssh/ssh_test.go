package ssh

import (
	"crypto/ed25519"
	"encoding/pem"
	"net/netip"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestKeysAsPeopleSaveThem(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	plain, _ := ssh.MarshalPrivateKey(private, "")
	encrypted, _ := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("open sesame"))
	sshPublic, _ := ssh.NewPublicKey(public)
	text := string(pem.EncodeToMemory(plain))
	for name, c := range map[string]struct{ key, passphrase, problem string }{
		"clean":               {key: text},
		"from Windows":        {key: "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")},
		"with no last line":   {key: strings.TrimSpace(text)},
		"encrypted":           {key: string(pem.EncodeToMemory(encrypted)), passphrase: "open sesame\n"},
		"with no passphrase":  {key: string(pem.EncodeToMemory(encrypted)), problem: "passphrase"},
		"the public half":     {key: string(ssh.MarshalAuthorizedKey(sshPublic)), problem: "is a public key"},
		"cut off in the copy": {key: text[:200], problem: "is not a private key"},
	} {
		_, err := ParseKey([]byte(c.key), []byte(c.passphrase))
		if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Ledgers hold locations in this form, so it can never change.
func TestLocation(t *testing.T) {
	const stored = "ssh://ops%40corp@db-1.test:2222?jumpKey=ssh-rsa+SHA256%3Ac&key=ssh-ed25519+SHA256%3Aa%2Fb%2B"
	want := server{user: "ops@corp", address: "db-1.test:2222", key: "ssh-ed25519 SHA256:a/b+", jumpKey: "ssh-rsa SHA256:c"}
	if got, err := serverAt(stored); got != want || want.location() != stored {
		t.Errorf("read %+v, %v; wrote %s", got, err, want.location())
	}
}

func TestPodRangesAreApartAndInside(t *testing.T) {
	for bits := 8; bits <= v1alpha1.NarrowestSSHPods; bits++ {
		pods, last := netip.PrefixFrom(netip.MustParseAddr("10.0.0.0"), bits), netip.Prefix{}
		for host := netip.MustParseAddr("192.168.7.1"); host.As4()[3] != 255; host = host.Next() {
			own := podRange(pods, host)
			if own.Overlaps(last) || !pods.Contains(own.Addr()) || own != own.Masked() || own.Bits() > 26 {
				t.Fatalf("of %s, %s has %s, after %s", pods, host, own, last)
			}
			last = own
		}
	}
}

func TestLabelledHostsAreKeptForThoseWhoAsk(t *testing.T) {
	gpu := map[string]v1alpha1.LabelValue{"gpu": "yes"}
	pool := []v1alpha1.SSHHost{{Labels: gpu}, {}, {Labels: map[string]v1alpha1.LabelValue{"gpu": "no"}}}
	var machine v1alpha1.Machine
	if order := candidates(pool, &machine); len(order) != 3 || order[0] != 1 {
		t.Errorf("a machine with no wish tries %v", order)
	}
	machine.Spec.Provider = &v1alpha1.MachineProvider{SSH: &v1alpha1.SSHMachine{HostLabels: gpu}}
	if order := candidates(pool, &machine); len(order) != 1 || order[0] != 0 {
		t.Errorf("a machine that wants a GPU tries %v", order)
	}
}

func TestAKernelThatNoNodeRunsOnIsFoundFirst(t *testing.T) {
	for _, c := range []struct{ fact, release, says string }{
		{"missing-module br_netfilter", "v1.34.3", "lacks the kernel module br_netfilter"},
		{"cgroup-v1", "v1.34.3", ""},
		{"cgroup-v1", "v1.35.11", "has cgroup v1"},
	} {
		f, err := parseFacts("arch " + runtime.GOARCH + "\naddress 192.0.2.1/24\n" + c.fact)
		if why := f.unfit(v1alpha1.Version(c.release), false); err != nil || !strings.Contains(why, c.says) || (why == "") != (c.says == "") {
			t.Errorf("%v gives %q: %v", c, why, err)
		}
	}
}
