package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"

	"slipway.dev/slipway/api/v1alpha1"
)

// IdentityKey is where a store's Secret has what age-keygen writes. The first identity encrypts, and any decrypts.
const IdentityKey = "age.key"

// Store is a bucket, and the keys to what is in it.
type Store struct {
	bucket     Bucket
	identities []age.Identity
	recipient  age.Recipient
}

// New returns the store that some settings and the values of their Secret name. It makes no call.
func New(open Opener, where v1alpha1.Store, secret map[string][]byte) (*Store, error) {
	// The parser's error could quote a key.
	identities, err := age.ParseIdentities(bytes.NewReader(bytes.TrimPrefix(secret[IdentityKey], []byte("\uFEFF"))))
	if err != nil {
		return nil, fmt.Errorf("%s is missing, or is not what age-keygen writes", IdentityKey)
	}
	s := &Store{identities: identities}
	switch first := identities[0].(type) {
	case *age.X25519Identity:
		s.recipient = first.Recipient()
	case *age.HybridIdentity:
		s.recipient = first.Recipient()
	}
	s.bucket, err = open(where, secret)
	return s, err
}

// ErrUnusable is for an object that was read to its end, and cannot be used.
var ErrUnusable = errors.New("the snapshot cannot be used")

// SourceError is a failure of what was to be stored, as opposed to the store.
type SourceError struct{ Err error }

func (e SourceError) Error() string { return e.Err.Error() }

// put streams what write gives through gzip and age, and returns the size that is stored.
func (s *Store) put(ctx context.Context, key string, write func(io.Writer) error) (int64, error) {
	reader, writer := io.Pipe()
	defer writer.CloseWithError(io.ErrClosedPipe)
	ended := make(chan error, 1)
	go func() {
		ended <- s.bucket.Put(ctx, key, reader)
		reader.Close()
	}()
	sealed := &counter{Writer: writer}
	sourceErr := s.seal(sealed, write)
	if sourceErr != nil {
		writer.CloseWithError(errors.New("its source has failed")) // A source's own error might pass for an end.
	} else {
		writer.Close()
	}
	err := <-ended
	if sourceErr != nil && !errors.Is(sourceErr, io.ErrClosedPipe) {
		return 0, SourceError{sourceErr}
	}
	return sealed.bytes, err
}

func (s *Store) seal(to io.Writer, write func(io.Writer) error) error {
	encrypted, err := age.Encrypt(to, s.recipient)
	if err != nil {
		return err
	}
	compressed, err := gzip.NewWriterLevel(encrypted, gzip.BestSpeed)
	if err != nil {
		return err
	}
	if err := write(compressed); err != nil {
		return err
	}
	if err := compressed.Close(); err != nil {
		return err
	}
	return encrypted.Close()
}

type counter struct {
	io.Writer
	bytes int64
}

func (c *counter) Write(data []byte) (int, error) {
	written, err := c.Writer.Write(data)
	c.bytes += int64(written)
	return written, err
}

// opened is an object's gzipped content. An error that is not the bucket's is an ErrUnusable.
type opened struct {
	io.ReadCloser
	clear io.Reader
	// failure is the bucket's.
	failure error
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(data []byte) (int, error) { return read(data) }

// ErrOtherKey says that none of the store's identities fits an object.
var ErrOtherKey = errors.New("it was encrypted with another key")

func (s *Store) open(ctx context.Context, key string) (io.ReadCloser, error) {
	sealed, err := s.bucket.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	o := &opened{ReadCloser: sealed}
	o.clear, err = age.Decrypt(readerFunc(o.readSealed), s.identities...)
	if _, otherKey := errors.AsType[*age.NoIdentityMatchError](err); otherKey {
		err = ErrOtherKey
	}
	if err != nil {
		sealed.Close()
		return nil, o.blame(err)
	}
	return o, nil
}

func (o *opened) readSealed(data []byte) (int, error) {
	read, err := o.ReadCloser.Read(data)
	if !errors.Is(err, io.EOF) {
		o.failure = cmp.Or(o.failure, err)
	}
	return read, err
}

func (o *opened) Read(data []byte) (int, error) {
	read, err := o.clear.Read(data)
	if err != nil && err != io.EOF { //nolint:errorlint // A reader ends with that very value.
		err = o.blame(err)
	}
	return read, err
}

func (o *opened) blame(err error) error {
	if o.failure != nil {
		return fmt.Errorf("reading from the store: %w", o.failure)
	}
	if errors.Is(err, ErrOtherKey) {
		return fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	return fmt.Errorf("%w: %s", ErrUnusable, err.Error())
}

// Unzip gives use what is in a gzip stream, and closes that. A failure that is not the stream's own is an ErrUnusable.
func Unzip(gzipped io.ReadCloser, use func(io.Reader) error) error {
	defer gzipped.Close()
	source := &opened{ReadCloser: gzipped}
	content, err := gzip.NewReader(readerFunc(source.readSealed))
	if err == nil {
		err = use(content)
	}
	if err == nil || source.failure != nil {
		return source.failure
	}
	return source.blame(err)
}
