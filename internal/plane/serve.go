package plane

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/internal/build"
	"slipway.dev/slipway/internal/controller"
	"slipway.dev/slipway/internal/definitions"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/plane/apiserver"
	"slipway.dev/slipway/internal/plane/collector"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/store"
)

// defaultCapacity is the Capacity of a Plane that names none.
const defaultCapacity = 1536 << 20

// Serve runs the plane in this process until ctx ends, its folder is removed,
// or it has had no objects and no users for idleAfter. Zero means never.
func (p Plane) Serve(ctx context.Context, providers provider.Registry, idleAfter time.Duration) error {
	if err := p.prepare(); err != nil {
		return err
	}
	lock, err := p.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	limitMemory()
	if err := os.Chdir(p.State); err != nil {
		return err
	}
	listener, err := p.listen(ctx)
	if err != nil {
		return err
	}
	authority, err := p.authority()
	if err != nil {
		return err
	}
	serving, err := issueServing(authority)
	if err != nil {
		return err
	}
	if err := p.writeKubeconfig(authority, listener.Addr().String()); err != nil {
		return err
	}

	// The controllers stop first, so that they can still record the calls that they have in flight.
	serverCtx, stopServer := context.WithCancel(context.WithoutCancel(ctx))
	users := &usage{last: time.Now()}
	started := make(chan *rest.Config, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		options := apiserver.Options{
			Listener: listener, Serving: serving, ClientCA: authority.Cert, Wrap: users.track, Upkeep: 30 * time.Second,
			Capacity: cmp.Or(p.Capacity, defaultCapacity),
		}
		return cmp.Or(apiserver.Run(serverCtx, options, func(config *rest.Config) { started <- config }), errStopped)
	})
	group.Go(func() error {
		defer stopServer()
		select {
		case config := <-started:
			return p.runControllers(ctx, config, providers, func(ctx context.Context, api client.Reader) error {
				return p.watchOver(ctx, lock, users, api, idleAfter)
			})
		case <-ctx.Done():
			return nil
		}
	})
	if err := group.Wait(); !errors.Is(err, errStopped) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

var errStopped = errors.New("the plane has stopped")

// listen takes the last plane's port if it is free, so that kubectl finds the plane again.
func (p Plane) listen(ctx context.Context) (net.Listener, error) {
	last := p.lastRecord()
	// The last plane may have had this very process ID, and this one is not ready yet.
	if err := p.writeRecord(Record{Address: last.Address}); err != nil {
		return nil, err
	}
	const anyPort = "127.0.0.1:0"
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(last.Address, anyPort))
	if err != nil {
		return new(net.ListenConfig).Listen(ctx, "tcp", anyPort)
	}
	return listener, nil
}

func (p Plane) writeRecord(record Record) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return writeFile(p.path(recordFile), text)
}

func (p Plane) runControllers(ctx context.Context, config *rest.Config, providers provider.Registry, watchOver func(context.Context, client.Reader) error) error {
	self := build.Current()
	direct, err := kinds.NewClient(config)
	if err != nil {
		return err
	}
	if err := definitions.InstallCRDs(ctx, direct); err != nil {
		return err
	}
	if err := direct.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	mgr, err := controller.NewManager(ctx, config, controller.Options{
		Buckets: store.OpenBucket, Export: move.Export, Spool: p.SpoolPath(),
		Providers: providers, Location: p.location(),
	})
	if err != nil {
		return err
	}
	if err := collector.Add(mgr); err != nil {
		return err
	}
	record := Record{PID: os.Getpid(), Address: strings.TrimPrefix(config.Host, "https://"), Started: time.Now(), Build: self, CloudEnvironment: p.CloudEnvironment}
	if err := p.writeRecord(record); err != nil {
		return err
	}
	log.FromContext(ctx).Info("The plane is ready", "address", record.Address, "version", self.Version)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return mgr.Start(ctx) })
	group.Go(func() error { return watchOver(ctx, direct) })
	return group.Wait()
}

// watchOver returns errStopped when the plane is no longer needed.
func (p Plane) watchOver(ctx context.Context, lock *os.File, users *usage, api client.Reader, idleAfter time.Duration) error {
	held, err := lock.Stat()
	if err != nil {
		return err
	}
	ticker := time.NewTicker(time.Second / 2)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if named, err := os.Stat(p.path(runLockFile)); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(held, named) {
			log.FromContext(ctx).Info("Stopping, since the state folder was removed")
			return errStopped
		}
		limitMemory()
		if err := p.rotateLog(); err != nil {
			log.FromContext(ctx).V(1).Info("Could not start a new log", "why", err.Error())
		}
		if idleAfter > 0 && users.closeIfIdle(idleAfter, func() bool { return isEmpty(ctx, api) }) {
			log.FromContext(ctx).Info("Stopping, since there is nothing to manage")
			return errStopped
		}
	}
}
