package lifecycle

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SecretsOf returns a reader for the Secrets that an object uses at every reconcile. It reads each from the API
// server, and again once its version has changed. No object starts from what an earlier one of its name has read.
func (e *Env) SecretsOf(user client.Object) client.Reader {
	return secretCache{e.Live, e.SecretVersion, &e.memoryOf(user).secrets}
}

type secretCache struct {
	client.Reader
	version func(context.Context, client.ObjectKey) string
	read    *syncMap[client.ObjectKey, *corev1.Secret]
}

func (c secretCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	secret, isSecret := obj.(*corev1.Secret)
	if last, known := c.read.load(key); isSecret && known && last.ResourceVersion == c.version(ctx, key) {
		last.DeepCopyInto(secret)
		return nil
	}
	c.read.remove(key)
	err := c.Reader.Get(ctx, key, obj, options...)
	if isSecret && err == nil {
		c.read.store(key, secret.DeepCopy())
	}
	return err
}
