package workload

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// ServingRequest is a kubelet's own request for a serving certificate.
type ServingRequest struct {
	*x509.CertificateRequest
	NodeName string
}

// SignKubelets answers the open requests of kubelets. Sign returns nil for one that is to be left open.
// The certificate is stored before the approval, since a controller manager might sign with a CA that is on its way out.
func SignKubelets(ctx context.Context, client kubernetes.Interface, sign func(ServingRequest) ([]byte, error)) error {
	api := client.CertificatesV1().CertificateSigningRequests()
	all, err := api.List(ctx, metav1.ListOptions{FieldSelector: "spec.signerName=" + certificatesv1.KubeletServingSignerName})
	if err != nil {
		return err
	}
	for _, item := range all.Items {
		request, own := parseServingRequest(item.Spec)
		if !own || len(item.Status.Conditions) > 0 {
			continue
		}
		certificate, err := sign(request)
		if err != nil {
			return err
		} else if certificate == nil {
			continue
		}
		signed := &item
		if item.Status.Certificate == nil {
			item.Status.Certificate = certificate
			if signed, err = api.UpdateStatus(ctx, &item, metav1.UpdateOptions{}); err != nil {
				return err
			}
		}
		signed.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{
			Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Message: "Slipway knows this node, and the names that it asks for.",
		}}
		if _, err := api.UpdateApproval(ctx, signed.Name, signed, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func parseServingRequest(spec certificatesv1.CertificateSigningRequestSpec) (_ ServingRequest, own bool) {
	name, isNode := strings.CutPrefix(spec.Username, "system:node:")
	block, _ := pem.Decode(spec.Request)
	if !isNode || block == nil {
		return ServingRequest{}, false
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	return ServingRequest{request, name}, err == nil && request.CheckSignature() == nil &&
		request.Subject.CommonName == spec.Username && slices.Equal(request.Subject.Organization, []string{"system:nodes"})
}
