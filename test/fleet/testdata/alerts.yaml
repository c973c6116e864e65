rule_files: [../../../docs/monitoring/alerts.yaml]
tests:
  - name: a fleet at rest raises nothing
    interval: 1m
    input_series:
      - {series: 'slipway_objects{kind="Cluster", state="ready"}', values: 1x180}
      - {series: 'slipway_cluster_info{namespace="a", name="shop", phase="Ready"}', values: 1x180}
      - {series: 'slipway_cluster_machines{namespace="a", name="shop", state="failed"}', values: 0x160 1x5 0x15}
      - {series: 'slipway_cluster_end_timestamp_seconds{namespace="a", name="shop", of="certificates"}', values: 9000000x180}
      - {series: 'slipway_cluster_end_timestamp_seconds{namespace="a", name="shop", of="lifetime"}', values: 14400x180}
      - {series: 'slipway_rollout_clusters{namespace="a", name="base", phase="CalledOff", state="Failed"}', values: 1x180}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 3h, exp_samples: []}
  - name: each trouble raises its alert
    interval: 1m
    input_series:
      - {series: 'slipway_delete_blocked_seconds{kind="Cluster", namespace="a", name="old", reason="Denied"}', values: 0+60x180}
      - {series: 'slipway_delete_seconds{kind="Cluster", namespace="a", name="old"}', values: 0+60x180}
      - {series: 'slipway_cluster_info{namespace="a", name="down", phase="Degraded"}', values: 1x180}
      - {series: 'slipway_cluster_info{namespace="a", name="stuck", phase="Updating"}', values: 1x180}
      - {series: 'slipway_cluster_machines{namespace="a", name="stuck", state="failed"}', values: 1x180}
      - {series: 'slipway_rollout_clusters{namespace="a", name="base", phase="Halted", state="Failed"}', values: 1x180}
      - {series: 'slipway_cluster_end_timestamp_seconds{namespace="a", name="stuck", of="certificates"}', values: 5000000x180}
      - {series: 'slipway_cluster_end_timestamp_seconds{namespace="a", name="stuck", of="versionSupport"}', values: 5000000x180}
      - {series: 'slipway_cluster_end_timestamp_seconds{namespace="a", name="paused", of="lifetime"}', values: 60x180}
      - {series: 'slipway_cluster_end_timestamp_seconds{namespace="a", name="stuck", of="authorities"}', values: 30000000x180}
      - {series: 'slipway_cluster_backup_failing{namespace="a", name="stuck"}', values: 1x180}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="SlipwayNotReporting"}', value: 1}
          - {labels: '{alertname="SlipwayDeleteBlocked"}', value: 1}
          - {labels: '{alertname="SlipwayDeleteSlow"}', value: 1}
          - {labels: '{alertname="SlipwayClusterDegraded"}', value: 1}
          - {labels: '{alertname="SlipwayClusterNotReady"}', value: 1}
          - {labels: '{alertname="SlipwayMachinesFailing"}', value: 1}
          - {labels: '{alertname="SlipwayRolloutHalted"}', value: 1}
          - {labels: '{alertname="SlipwayCertificatesEnding"}', value: 1}
          - {labels: '{alertname="SlipwayVersionSupportEnding"}', value: 1}
          - {labels: '{alertname="SlipwayClusterOutlivesTTL"}', value: 1}
          - {labels: '{alertname="SlipwayAuthorityEnding"}', value: 1}
          - {labels: '{alertname="SlipwayBackupFailing"}', value: 1}
