package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	certutil "k8s.io/client-go/util/cert"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/workload"
)

// The keys of a store's Secret that S3 takes. The first three are named as the usual variables.
const (
	AccessKeyID     = "AWS_ACCESS_KEY_ID"
	SecretAccessKey = "AWS_SECRET_ACCESS_KEY" //nolint:gosec // It is a name.
	SessionToken    = "AWS_SESSION_TOKEN"     //nolint:gosec // It is a name.
	AuthorityKey    = "ca.crt"
)

// partSize is all that an upload holds in memory. With S3's 10,000 parts, it allows ten times what etcd does.
const partSize = 8 << 20

type s3Bucket struct {
	client       *minio.Client
	name, prefix string
}

// openS3 takes no identity from the environment: a tenant could otherwise write as the controllers.
func openS3(where v1alpha1.Store, secret map[string][]byte) (Bucket, error) {
	value := func(key string) string { return strings.TrimSpace(string(secret[key])) }
	if value(AccessKeyID) == "" || value(SecretAccessKey) == "" {
		return nil, fmt.Errorf("%s or %s is missing", AccessKeyID, SecretAccessKey)
	}
	endpoint, err := url.Parse(cmp.Or(where.Endpoint, "https://s3.amazonaws.com"))
	if err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	transport.Proxy, transport.IdleConnTimeout = workload.ProxyUnlessPrivate, 5*time.Second
	if value(AuthorityKey) != "" {
		roots, err := certutil.NewPoolFromBytes(secret[AuthorityKey])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", AuthorityKey, err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(value(AccessKeyID), value(SecretAccessKey), value(SessionToken)),
		Secure: endpoint.Scheme == "https", Region: where.Region, Transport: transport, MaxRetries: 3,
	})
	name, prefix, _ := strings.Cut(strings.TrimPrefix(where.URL, "s3://"), "/")
	return s3Bucket{client, name, strings.TrimLeft(path.Clean("/"+prefix)+"/", "/")}, err
}

func (b s3Bucket) Put(ctx context.Context, key string, content io.Reader) error {
	_, err := b.client.PutObject(ctx, b.name, b.prefix+key, content, -1, minio.PutObjectOptions{PartSize: partSize, SendContentMd5: true})
	return err
}

func (b s3Bucket) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	content, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+key, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, fmt.Errorf("%s: %w", key, fs.ErrNotExist)
	}
	return content, err
}

func (b s3Bucket) List(ctx context.Context, folder string) (keys []string, _ error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + strings.TrimLeft(folder+"/", "/"), Recursive: true}) {
		if object.Err != nil {
			return nil, object.Err
		}
		keys = append(keys, strings.TrimPrefix(object.Key, b.prefix))
	}
	return keys, ctx.Err()
}

func (b s3Bucket) Remove(ctx context.Context, key string) error {
	return b.client.RemoveObject(ctx, b.name, b.prefix+key, minio.RemoveObjectOptions{})
}
