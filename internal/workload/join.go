package workload

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (r *remote) PrepareJoin(ctx context.Context, configuration []byte) error {
	if err := r.bindKubeletClient(ctx); err != nil {
		return err
	}
	configMaps := r.client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	stored, err := configMaps.Get(ctx, "kubeadm-config", metav1.GetOptions{})
	if err != nil {
		return err
	}
	stored.Data = map[string]string{"ClusterConfiguration": string(configuration)}
	_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	return err
}

// bindKubeletClient lets API servers of newer releases reach the kubelets, and so
// etcd. Their certificate is in no group, and kubeadm join does not bind its user.
func (r *remote) bindKubeletClient(ctx context.Context) error {
	_, err := r.client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "kubeadm:apiserver-kubelet-client"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:kubelet-api-admin"},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: "kube-apiserver-kubelet-client"}},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
