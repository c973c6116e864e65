package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Backup says where and when a cluster's etcd is saved, together with what the plane knows of the cluster.
type Backup struct {
	// store is where snapshots are kept. It is needed unless a template gives it.
	// +optional
	Store *Store `json:"store,omitempty"`

	// schedule has the five fields of cron, in UTC, or is such as "@daily" or "@every 30m".
	// +optional
	// +kubebuilder:default="0 * * * *"
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[-a-zA-Z0-9*/,?@ ]+$')",message="must be a cron schedule in UTC, such as 0 * * * * or @daily"
	Schedule string `json:"schedule,omitempty"`

	// keep is how many scheduled snapshots stay. As many stay of those from before upgrades, and from rotations.
	// +optional
	// +kubebuilder:default=24
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Keep int32 `json:"keep,omitempty"`
}

// Store is a bucket or a folder. Clusters may share one.
type Store struct {
	// url is s3://BUCKET/PREFIX, or file:///FOLDER on the machine that runs the controllers. It has to exist.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^(s3://[a-z0-9][-a-z0-9.]{1,62}(/[-a-zA-Z0-9._/]*)?|file:///[^[:cntrl:]]+)$')",message="must be s3://BUCKET/PREFIX or file:///FOLDER"
	URL string `json:"url"`

	// endpoint is the URL of an S3 service other than Amazon's.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@ ]+/?$')",message="must be https://HOST or https://HOST:PORT"
	Endpoint string `json:"endpoint,omitempty"`

	// region is the bucket's. By default the service is asked.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-a-zA-Z0-9_]+$`
	Region string `json:"region,omitempty"`

	// secretName names a Secret with an age identity in "age.key". For S3 it also has AWS_ACCESS_KEY_ID and
	// AWS_SECRET_ACCESS_KEY, and may have "ca.crt".
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	SecretName string `json:"secretName"`
}

// Store returns where the cluster is backed up, or nil.
func (c *Cluster) Store() *Store {
	if c.Spec.Backup == nil {
		return nil
	}
	return c.Spec.Backup.Store
}

// BackupStatus is what a cluster's store had after its last good snapshot.
type BackupStatus struct {
	// location is the URL of the cluster's own folder in the store.
	// +optional
	Location string `json:"location,omitempty"`

	// lastGoodAt is when the last snapshot that was read back whole had been begun.
	// +optional
	LastGoodAt *metav1.Time `json:"lastGoodAt,omitempty"`

	// snapshots has the names of the newest 100, the newest first.
	// +optional
	// +listType=atomic
	Snapshots []string `json:"snapshots,omitempty"`
}
