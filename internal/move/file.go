package move

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"filippo.io/age"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	format = "slipway-backup"
	// version goes up with any change that an older Slipway would misread.
	version = 1
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	header
	Bundles []*Bundle `json:"bundles"`
}

// Encode returns a backup's file. With a passphrase, that is in the format of age.
func Encode(bundles []*Bundle, passphrase string) ([]byte, error) {
	text, err := json.MarshalIndent(file{header{format, version}, bundles}, "", "  ")
	if text = append(text, '\n'); err != nil || passphrase == "" {
		return text, err
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return nil, err
	}
	sealed, err := age.EncryptReader(bytes.NewReader(text), recipient)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(sealed)
}

// Decode reads a backup's file. It asks for the passphrase only if one is needed.
func Decode(text []byte, passphrase func() (string, error)) (_ []*Bundle, err error) {
	if bytes.HasPrefix(text, []byte("age-encryption.org/")) {
		if text, err = decrypt(text, passphrase); err != nil {
			return nil, err
		}
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var f file
	switch err := json.Unmarshal(text, &f.header); {
	case err != nil && bytes.Contains(text, []byte(format)):
		return nil, fmt.Errorf("it is damaged, or cut short: %w", err)
	case f.Format != format || f.Version < 1:
		return nil, errors.New("it is not a file that slipway backup wrote")
	case f.Version > version:
		return nil, fmt.Errorf("its format has version %d, and this Slipway reads up to %d: use a newer Slipway", f.Version, version)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // What is dropped from a ledger could leak.
	if err := decoder.Decode(&f); err != nil {
		return nil, fmt.Errorf("it is damaged, or from a newer Slipway: %w", err)
	}
	for i, b := range f.Bundles {
		if err := b.validate(); err != nil {
			return nil, fmt.Errorf("bundles[%d]: %w", i, err)
		}
	}
	return f.Bundles, nil
}

func decrypt(sealed []byte, ask func() (string, error)) ([]byte, error) {
	passphrase, err := ask()
	if err != nil {
		return nil, err
	}
	identity, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return nil, err
	}
	opened, err := age.Decrypt(bytes.NewReader(sealed), identity)
	if errors.Is(err, age.ErrIncorrectIdentity) {
		return nil, errors.New("the passphrase is wrong")
	} else if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	text, err := io.ReadAll(opened)
	if err != nil {
		return nil, fmt.Errorf("it is damaged, or cut short: %w", err)
	}
	return text, nil
}

func (b *Bundle) validate() error {
	if b == nil || len(b.WithTemplates()) == 0 || slices.Contains(b.Templates, nil) || slices.Contains(b.ControlPlanes, nil) || slices.Contains(b.MachineDeployments, nil) ||
		slices.Contains(b.MachineSets, nil) || slices.Contains(b.Machines, nil) || slices.Contains(b.Secrets, nil) || slices.Contains(b.ConfigMaps, nil) {
		return errors.New("it is empty, or has a null for an object")
	}
	namespace := b.Namespace()
	for _, obj := range slices.Concat(as[client.Object](b.WithTemplates()), b.attachments()) {
		if obj.GetName() == "" || namespace == "" || obj.GetNamespace() != namespace {
			return fmt.Errorf("%s lacks a name, or the namespace of the others", describe(obj))
		}
	}
	for _, member := range b.members() {
		if b.Cluster != nil && v1alpha1.ClusterOf(member) != b.Cluster.Name {
			return fmt.Errorf("%s is not of cluster %s: a backup cannot be renamed", describe(member), b.Cluster.Name)
		}
	}
	if b.Cluster == nil || len(b.members()) == 0 {
		return nil
	}
	if identity := v1alpha1.IdentityOf(b.Cluster); identity.ID != "" && !identity.Names(b.Cluster) {
		return fmt.Errorf("cluster %s/%s has the ID of another: a backup cannot be renamed", namespace, b.Cluster.Name)
	}
	return nil
}
