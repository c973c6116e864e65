# Alert rules for Prometheus. Scrape with honor_labels, or the label namespace is renamed. For each alert, slipway why says more.
groups:
  - name: slipway
    rules:
      - alert: SlipwayNotReporting
        expr: absent(slipway_objects)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No Slipway controller reports, so nothing is healed or deleted."
      - alert: SlipwayDeleteBlocked
        expr: max by (kind, namespace, name, reason) (slipway_delete_blocked_seconds) > 600
        labels: {severity: warning}
        annotations:
          summary: "The delete of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is blocked: {{ $labels.reason }}."
      - alert: SlipwayDeleteSlow
        expr: slipway_delete_seconds{kind="Cluster"} > 3600
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.namespace }}/{{ $labels.name }} has been deleting for over an hour."
      - alert: SlipwayClusterDegraded
        expr: max by (namespace, name) (slipway_cluster_info{phase="Degraded"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Cluster {{ $labels.namespace }}/{{ $labels.name }} is degraded."
      - alert: SlipwayClusterNotReady
        expr: max by (namespace, name) (slipway_cluster_info{phase=~"Provisioning|Updating|"})
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.namespace }}/{{ $labels.name }} has not been ready for two hours."
      - alert: SlipwayMachinesFailing
        expr: avg_over_time(slipway_cluster_machines{state="failed"}[30m]) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.namespace }}/{{ $labels.name }} has failed machines that healing does not get rid of."
      - alert: SlipwayRolloutHalted
        expr: max by (kind, namespace, name) (slipway_rollout_clusters{phase="Halted", state="Failed"})
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has halted."
      - alert: SlipwayCertificatesEnding
        expr: slipway_cluster_end_timestamp_seconds{of="certificates"} - time() < 60 * 86400
        labels: {severity: critical}
        annotations:
          summary: "Certificates of cluster {{ $labels.namespace }}/{{ $labels.name }} end within 60 days, and their machine is not being replaced."
      - alert: SlipwayVersionSupportEnding
        expr: slipway_cluster_end_timestamp_seconds{of="versionSupport"} - time() < 60 * 86400
        labels: {severity: info}
        annotations:
          summary: "The Kubernetes release of cluster {{ $labels.namespace }}/{{ $labels.name }} has less than 60 days of support left."
      - alert: SlipwayClusterOutlivesTTL
        expr: time() - slipway_cluster_end_timestamp_seconds{of="lifetime"} > 900
        labels: {severity: warning}
        annotations:
          summary: "The ttl of cluster {{ $labels.namespace }}/{{ $labels.name }} has run out, and it is not being deleted."
      - alert: SlipwayAuthorityEnding
        expr: slipway_cluster_end_timestamp_seconds{of="authorities"} - time() < 365 * 86400
        labels: {severity: warning}
        annotations:
          summary: "A certificate authority of cluster {{ $labels.namespace }}/{{ $labels.name }} ends within a year. Rotate its credentials."
      - alert: SlipwayBackupFailing
        expr: slipway_cluster_backup_failing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Snapshots of cluster {{ $labels.namespace }}/{{ $labels.name }} have been failing for half an hour."
