package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// flags name the hosts, and say how to log in to them and where the cluster's API answers.
type flags struct {
	hosts                   []string
	user, jumpHost, keyFile string
	virtualIP, endpoint     string
	sharedKernel            bool
}

const passphraseVariable = "SLIPWAY_SSH_PASSPHRASE" //nolint:gosec // It is a name.

func (f *flags) Add(access, create *pflag.FlagSet) {
	access.StringSliceVar(&f.hosts, "hosts", nil, "the hosts, each as [USER@]ADDRESS[:PORT]")
	access.StringVar(&f.user, "ssh-user", "", "who logs in (default root); any other needs sudo with no password")
	access.StringVar(&f.jumpHost, "jump-host", "", "what the hosts are reached through, as [USER@]ADDRESS[:PORT]")
	access.StringVar(&f.keyFile, "ssh-key", "", "file with the private key")
	create.StringVar(&f.virtualIP, "virtual-ip", "", "free address of the hosts' subnet, for the cluster's API")
	create.StringVar(&f.endpoint, "endpoint", "", "load balancer of your own for that API, as ADDRESS[:PORT]")
	create.BoolVar(&f.sharedKernel, "shared-kernel", false, "the hosts are system containers")
}

// parseServer reads [USER@]ADDRESS[:PORT]. Form is how its flag's value is written.
func parseServer(flag, form, text string) (server v1alpha1.SSHServer, _ error) {
	address := strings.TrimSpace(text)
	if at := strings.LastIndexByte(address, '@'); at >= 0 && strings.Contains(form, "USER") {
		server.User, address = v1alpha1.SSHUser(address[:at]), address[at+1:]
	}
	address, port, hasPort := strings.Cut(address, ":")
	number, err := strconv.ParseUint(port, 10, 16)
	if address == "" || strings.ContainsAny(address, " @") || hasPort && (err != nil || number == 0) {
		return server, fmt.Errorf("%s: %q is not of the form %s, with a DNS name or an IPv4 address", flag, text, form)
	}
	server.Address, server.Port = v1alpha1.HostAddress(address), int32(number)
	return server, nil
}

func (f *flags) Settings(_ context.Context, secret string) (chosen v1alpha1.ClusterProvider, err error) {
	if len(f.hosts) == 0 {
		return chosen, errors.New("say which hosts, with --hosts ADDRESS,ADDRESS")
	}
	if secret != "" && f.keyFile != "" {
		return chosen, errors.New("give either --ssh-key or --secret")
	}
	chosen.SSH = &v1alpha1.SSHCluster{SecretName: secret, User: v1alpha1.SSHUser(f.user)}
	for _, text := range f.hosts {
		server, err := parseServer("--hosts", "[USER@]ADDRESS[:PORT],…", text)
		if err != nil {
			return chosen, err
		}
		chosen.SSH.Hosts = append(chosen.SSH.Hosts, v1alpha1.SSHHost{SSHServer: server})
	}
	if f.jumpHost != "" {
		chosen.SSH.JumpHost, err = parseServer("--jump-host", "[USER@]ADDRESS[:PORT]", f.jumpHost)
	}
	return chosen, err
}

func (f *flags) Complete(cluster *v1alpha1.Cluster) (err error) {
	settings := cluster.Spec.Provider.SSH
	settings.SharedKernel = f.sharedKernel
	if (f.virtualIP == "") == (f.endpoint == "") {
		return errors.New("give either --virtual-ip, a free address of the hosts' subnet, or --endpoint, a load balancer of your own")
	}
	if needed := int(*cluster.Spec.ControlPlane.Replicas + *cluster.Spec.Workers[0].Replicas); len(settings.Hosts) < needed {
		return fmt.Errorf("--hosts: %d machines need %[1]d hosts, not %d: add some, or lower --workers", needed, len(settings.Hosts))
	}
	settings.SecretName = cmp.Or(settings.SecretName, cluster.Name+"-ssh")
	settings.Endpoint.VirtualIP = f.virtualIP
	if f.endpoint != "" {
		balancer, err := parseServer("--endpoint", "ADDRESS[:PORT]", f.endpoint)
		if err != nil {
			return err
		}
		settings.Endpoint.Host, settings.Endpoint.Port = balancer.Address, balancer.Port
	}
	if f.keyFile != "" { // A dry run needs none, but one that is named must be good.
		_, err = f.Secret()
	}
	return err
}

// Secret has the key of --ssh-key. None is taken unasked, since it is stored.
func (f *flags) Secret() (*corev1.Secret, error) {
	if f.keyFile == "" {
		return nil, errors.New("say which key logs in to the hosts, with --ssh-key FILE or --secret NAME")
	}
	key, err := os.ReadFile(f.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--ssh-key: %w", err)
	}
	passphrase := []byte(os.Getenv(passphraseVariable))
	if _, err := ParseKey(key, passphrase); errors.Is(err, ErrPassphrase) {
		return nil, fmt.Errorf("--ssh-key: %s %w: put it in %s", f.keyFile, err, passphraseVariable)
	} else if err != nil {
		return nil, fmt.Errorf("--ssh-key: %s %w", f.keyFile, err)
	}
	secret := &corev1.Secret{Type: corev1.SecretTypeSSHAuth, Data: map[string][]byte{corev1.SSHAuthPrivateKey: key}}
	if len(passphrase) > 0 {
		secret.Data[PassphraseKey] = passphrase
	}
	return secret, nil
}
