package apiserver

import (
	"cmp"
	"context"
	"net/http"
	"os"
	osuser "os/user"
	"strings"
	"sync"

	"github.com/felixge/httpsnoop"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/kinds"
)

// CallerHeader is where a command says who runs it. A request with none is put down to whoever runs the plane, whose key it has.
const CallerHeader = "Slipway-Caller"

// Caller returns LOGIN@HOST of this process, or of whoever has started it with sudo.
func Caller() string {
	login := "unknown"
	if current, err := osuser.Current(); err == nil {
		login = current.Username
	}
	host, _ := os.Hostname() // With none, the login is still of use.
	return cmp.Or(os.Getenv("SUDO_USER"), login) + "@" + host
}

// witness puts in the history who has asked for what. As an admission it sees what a request changes, and as a handler whether that was stored.
type witness struct{ api client.Client }

// testimony has what one request would add to each record. The server may admit a request several times, and the last counts.
type testimony struct {
	by, program string
	mutex       sync.Mutex
	events      map[types.UID]sighting
}

type sighting struct {
	subject v1alpha1.Subject
	event   v1alpha1.HistoryEvent
}

type testimonyKey struct{}

func (w *witness) wrap(next http.Handler) http.Handler {
	owner := Caller()
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet {
			next.ServeHTTP(response, request)
			return
		}
		program, _, _ := strings.Cut(request.UserAgent(), "/")
		told := &testimony{by: cmp.Or(request.Header.Get(CallerHeader), owner), program: program, events: map[types.UID]sighting{}}
		ctx := context.WithValue(request.Context(), testimonyKey{}, told)
		if httpsnoop.CaptureMetrics(next, response, request.WithContext(ctx)).Code >= http.StatusMultipleChoices {
			return
		}
		told.mutex.Lock()
		defer told.mutex.Unlock()
		for _, seen := range told.events {
			if err := history.Write(context.Background(), w.api, w.api, seen.subject, history.Event(seen.event)); err != nil {
				klog.ErrorS(err, "Could not write a history", "of", seen.subject.Name)
			}
		}
	})
}

func (*witness) Handles(admission.Operation) bool { return true }

// Validate refuses nothing.
func (w *witness) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	told, _ := ctx.Value(testimonyKey{}).(*testimony)
	if told == nil || request.IsDryRun() || request.GetUserInfo().GetName() == user.APIServerUser {
		return nil
	}
	event := v1alpha1.HistoryEvent{Time: metav1.Now().Rfc3339Copy(), By: told.by, Program: told.program}
	if request.GetResource().Resource == "namespaces" && request.GetOperation() == admission.Delete {
		event.Action, event.Detail = v1alpha1.DeleteAction, "with its namespace"
		for _, kind := range append([]kinds.Kind{kinds.Cluster}, kinds.Rollouts...) {
			objects, _ := kinds.List[v1alpha1.Object](context.Background(), w.api, kind, client.InNamespace(request.GetName())) // The controllers tell of the rest.
			for _, obj := range objects {
				told.add(obj.GetUID(), obj, event)
			}
		}
		return nil
	}
	kind, own := kinds.Find(request.GetResource().Resource)
	if !own {
		return nil
	}
	asked := kind.New()
	if request.GetSubresource() == "scale" {
		if w.api.Get(context.Background(), client.ObjectKey{Namespace: request.GetNamespace(), Name: request.GetName()}, asked) != nil {
			return nil //nolint:nilerr // The request will find the same.
		}
	} else if stored, ok := cmp.Or(request.GetObject(), request.GetOldObject()).(*unstructured.Unstructured); !ok || runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, asked) != nil {
		return nil //nolint:nilerr // A collection is admitted again for each of its items.
	}
	if !describe(&event, request, asked) {
		return nil
	}
	subject := asked
	if name := v1alpha1.ClusterOf(asked); name != "" && kind.Name != kinds.Cluster.Name {
		cluster := &v1alpha1.Cluster{}
		if w.api.Get(context.Background(), client.ObjectKey{Namespace: asked.GetNamespace(), Name: name}, cluster) != nil || leaving(cluster) {
			return nil //nolint:nilerr // With no cluster, there is no history to add to.
		}
		subject, event.Object, event.Generation = cluster, kind.Singular()+"/"+asked.GetName(), 0
	}
	told.add(asked.GetUID(), subject, event)
	return nil
}

func (t *testimony) add(about types.UID, subject v1alpha1.Object, event v1alpha1.HistoryEvent) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.events[about] = sighting{history.SubjectOf(subject), event}
}

// leaving is true of a cluster that is on its way to or from another plane, or is that plane's.
func leaving(cluster *v1alpha1.Cluster) bool {
	return cluster.Annotations[v1alpha1.MovingToAnnotation] != "" || cluster.Status.Ledger.ClosedFor != "" || lifecycle.StoodDown(cluster)
}

// describe fills in what a request does, and reports false if that is not worth telling.
func describe(event *v1alpha1.HistoryEvent, request admission.Attributes, asked v1alpha1.Object) bool {
	cluster, isCluster := asked.(*v1alpha1.Cluster)
	switch request.GetOperation() {
	case admission.Create:
		if event.Action, event.Generation = v1alpha1.CreateAction, 1; isCluster && leaving(cluster) {
			event.Detail = "by a move, a restore or an adoption"
		} else if isCluster {
			event.Detail = history.Shape(cluster)
		}
		return true
	case admission.Delete:
		if event.Action = v1alpha1.DeleteAction; isCluster && leaving(cluster) {
			event.Action = v1alpha1.ReleaseAction
		}
		return asked.GetDeletionTimestamp() == nil
	}
	before, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(request.GetOldObject()) // Both were decoded from JSON.
	after, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(request.GetObject())
	changed := history.Differences("", before["spec"], after["spec"])
	if now, err := meta.Accessor(request.GetObject()); err == nil && changed != nil {
		event.Generation = now.GetGeneration()
	}
	for _, path := range [][]string{
		{"status", "protection"}, {"status", "lifetime", "extendedSeconds"},
		{"metadata", "annotations", v1alpha1.ProtectAnnotation}, {"metadata", "annotations", v1alpha1.AbandonAnnotation},
	} {
		was, _, _ := unstructured.NestedFieldNoCopy(before, path...)
		is, _, _ := unstructured.NestedFieldNoCopy(after, path...)
		changed = append(changed, history.Differences("."+path[len(path)-1], was, is)...)
	}
	event.Action, event.Detail = v1alpha1.ChangeAction, lifecycle.Listing(changed)
	return changed != nil && (!isCluster || !leaving(cluster))
}
