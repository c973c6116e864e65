package workload

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

func (r *remote) PublishAuthority(ctx context.Context, bundle []byte) error {
	const key = "kubeconfig"
	configMaps := r.client.CoreV1().ConfigMaps(metav1.NamespacePublic)
	info, err := configMaps.Get(ctx, "cluster-info", metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err) // kubeadm then goes by the machine's own file.
	}
	config, err := clientcmd.Load([]byte(info.Data[key]))
	if err != nil {
		return fmt.Errorf("reading ConfigMap kube-public/cluster-info: %w", err)
	}
	changed := false
	for _, cluster := range config.Clusters {
		changed = changed || !bytes.Equal(cluster.CertificateAuthorityData, bundle)
		cluster.CertificateAuthorityData = bundle
	}
	text, err := clientcmd.Write(*config)
	if err != nil || !changed {
		return err
	}
	info.Data[key] = string(text)
	_, err = configMaps.Update(ctx, info, metav1.UpdateOptions{})
	return err
}

func (r *remote) ForgetAuthorities(ctx context.Context) error {
	return ignoreNotFound(r.client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(ctx, "extension-apiserver-authentication", metav1.DeleteOptions{}))
}

func (r *remote) RewriteSecrets(ctx context.Context) error {
	for options := (metav1.ListOptions{Limit: 50}); ; {
		page, err := r.client.CoreV1().Secrets(metav1.NamespaceAll).List(ctx, options)
		// A long run outlasts its listing. What was written meanwhile has the present key anyway.
		if expired, ok := errors.AsType[*apierrors.StatusError](err); ok && expired.ErrStatus.Continue != "" {
			options.Continue = expired.ErrStatus.Continue
			continue
		} else if err != nil {
			return err
		}
		var group errgroup.Group
		group.SetLimit(8)
		for _, secret := range page.Items {
			group.Go(func() error {
				secrets := r.client.CoreV1().Secrets(secret.Namespace)
				_, err := secrets.Update(ctx, &secret, metav1.UpdateOptions{})
				if apierrors.IsNotFound(err) { // That is the answer too if only its namespace is gone, and it would then keep a key that is dropped.
					if _, err = secrets.Get(ctx, secret.Name, metav1.GetOptions{}); err == nil {
						err = errors.New("its namespace is gone: make that again, or delete the Secret")
					}
				}
				if ignoreNotFound(err) != nil && !apierrors.IsConflict(err) {
					return fmt.Errorf("writing Secret %s/%s: %w", secret.Namespace, secret.Name, err)
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil || page.Continue == "" {
			return err
		}
		options.Continue = page.Continue
	}
}
