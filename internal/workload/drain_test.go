package workload

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const budgetRefusal = "The disruption budget db needs 2 healthy pods"

// serving returns a cluster with some pods, in which a budget protects the one named db.
func serving(t *testing.T, pods ...corev1.Pod) *remote {
	t.Helper()
	answer := func(w http.ResponseWriter, code int, body any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		if err := json.NewEncoder(w).Encode(body); err != nil {
			t.Error(err)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/pods", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, corev1.PodList{Items: pods}) })
	mux.HandleFunc("POST /api/v1/namespaces/shop/pods/{name}/eviction", func(w http.ResponseWriter, r *http.Request) {
		status := metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated}
		switch name := r.PathValue("name"); name {
		case "web":
		case "db":
			status = apierrors.NewTooManyRequests("it would violate a budget", 10).ErrStatus
			status.Details.Causes = []metav1.StatusCause{{Message: budgetRefusal}}
		default:
			t.Errorf("pod %s is evicted", name)
		}
		status.APIVersion, status.Kind = "v1", "Status"
		answer(w, int(status.Code), status)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	client, err := kubernetes.NewForConfig(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return &remote{client: client}
}

func TestDrainWaitsForEvictedPodsOnlyWhileTheKubeletLives(t *testing.T) {
	pod := func(name string) corev1.Pod {
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	}
	stopping, finished, daemon, static := pod("stopping"), pod("finished"), pod("daemon"), pod("static")
	stopping.DeletionTimestamp = new(metav1.Unix(1, 0))
	finished.Status.Phase = corev1.PodSucceeded
	daemon.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}}
	static.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}

	refused := StayingPod{Name: "shop/db", Refusal: budgetRefusal}
	for ready, want := range map[corev1.ConditionStatus][]StayingPod{
		corev1.ConditionTrue:    {refused, {Name: "shop/web"}, {Name: "shop/stopping"}},
		corev1.ConditionUnknown: {refused},
	} {
		node := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}}
		staying, err := serving(t, pod("db"), pod("web"), stopping, finished, daemon, static).Evict(t.Context(), node)
		if err != nil || !slices.Equal(staying, want) {
			t.Errorf("on a node whose Ready is %s, got %v and the error %v, want %v", ready, staying, err, want)
		}
	}
}
