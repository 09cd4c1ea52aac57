# Used by the chart and by Compose. docs/runbook.md has an entry for each alert.
# Every selector starts with the job label: the chart puts its namespace in front of that.
groups:
  - name: kithguard-service
    rules:
      - alert: KithguardNoGateway
        expr: absent(up{job="kithguard-gateway"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway answers Prometheus.

      - alert: KithguardDetectorDown
        expr: min by (dependency) (kithguard_dependency_up{job="kithguard-gateway", dependency=~"detector:.+"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.dependency }} has no ready replica, so its communities get 503."

      - alert: KithguardCommunityUnchecked
        expr: |
          sum by (community) (rate(kithguard_unchecked_total{job="kithguard-gateway"}[5m]))
          > 0.05 * sum by (community) (rate(kithguard_decisions_total{job="kithguard-gateway"}[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Images for {{ $labels.community }} cannot be checked."

      # Gateways stop answering at 900 seconds.
      - alert: KithguardRegistryStale
        expr: max(kithguard_snapshot_age_seconds{job="kithguard-gateway"}) > 300
        labels: {severity: critical}
        annotations:
          summary: A gateway has not heard from the registry for 5 minutes. At 15 it refuses every request.

      - alert: KithguardServerErrors
        expr: |
          sum by (job) (rate(kithguard_requests_total{job=~"kithguard-.+", status=~"5.."}[5m]))
          / sum by (job) (rate(kithguard_requests_total{job=~"kithguard-.+"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of calls to {{ $labels.job }} fail."

      - alert: KithguardOverloaded
        expr: |
          sum(rate(kithguard_moderations_total{job="kithguard-gateway", outcome="overloaded"}[5m]))
          / sum(rate(kithguard_moderations_total{job="kithguard-gateway"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of images are turned away for lack of capacity.

      - alert: KithguardSlow
        expr: |
          histogram_quantile(0.95,
            sum by (le) (rate(kithguard_stage_seconds_bucket{job="kithguard-gateway", stage="detect"}[5m]))
          ) > 30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of frames wait more than 30 seconds for the model's answers.

      # Long enough for a new pod to download its model.
      - alert: KithguardReplicaDown
        expr: up{job=~"kithguard-.+"} == 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} does not answer Prometheus."

      - alert: KithguardRedisDown
        expr: min(kithguard_dependency_up{job="kithguard-gateway", dependency="redis"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A gateway cannot use Redis, and keeps its own cache and rate limits.

      - alert: KithguardVersionsDiffer
        expr: |
          max by (community) (kithguard_guideline_version{job="kithguard-gateway"})
          != min by (community) (kithguard_guideline_version{job="kithguard-gateway"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Gateways judge {{ $labels.community }} by different versions."

  - name: kithguard-review-and-training
    rules:
      - alert: KithguardNotQueueing
        expr: sum by (result) (rate(kithguard_review_queued_total{job="kithguard-gateway", result!="queued"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Images are not reaching reviewers: the queue is {{ $labels.result }}."

      - alert: KithguardReviewQueueFilling
        expr: max by (cap) (kithguard_review_fill{job=~"kithguard-.+"}) > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The review queue is over 80% of its cap on {{ $labels.cap }}."

      - alert: KithguardWebhooksFailing
        expr: |
          sum(rate(kithguard_webhooks_total{job=~"kithguard-.+", result!="delivered"}[15m]))
          / sum(rate(kithguard_webhooks_total{job=~"kithguard-.+"}[15m])) > 0.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Most attempts to deliver a review's outcome fail.

      - alert: KithguardDetectorUnused
        expr: sum by (community, harm) (rate(kithguard_unused_detectors_total{job="kithguard-gateway"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The trained detector of {{ $labels.harm }} in {{ $labels.community }} no longer fits, and is not used."

      - alert: KithguardJobWaiting
        expr: max(kithguard_job_wait_seconds{job=~"kithguard-.+"}) > 4 * 3600
        labels: {severity: warning}
        annotations:
          summary: A training job has waited 4 hours for a trainer.

      - alert: KithguardTrainingFailed
        expr: sum by (method) (increase(kithguard_training_attempts_total{job=~"kithguard-.+", outcome="failed"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.method }} training job failed, and its examples were not the cause."

  # For two hours after a publish, the last half hour is compared with the day that ended two hours ago.
  - name: kithguard-flag-rate
    rules:
      - record: community:kithguard_checked:recent
        expr: sum by (job, community) (increase(kithguard_decisions_total{job="kithguard-gateway"}[30m])) > 0
      - record: community:kithguard_checked:before
        expr: sum by (job, community) (increase(kithguard_decisions_total{job="kithguard-gateway"}[1d] offset 2h)) > 0
      - record: community:kithguard_flag_rate:recent
        expr: |
          sum by (job, community) (increase(kithguard_decisions_total{job="kithguard-gateway", decision!="allow"}[30m]))
          / on (job, community) community:kithguard_checked:recent{job="kithguard-gateway"}
      - record: community:kithguard_flag_rate:before
        expr: |
          sum by (job, community) (increase(kithguard_decisions_total{job="kithguard-gateway", decision!="allow"}[1d] offset 2h))
          / on (job, community) community:kithguard_checked:before{job="kithguard-gateway"}
      # Cohen's h, whose standard error is sqrt(1/n1 + 1/n2) whatever the rate.
      - record: community:kithguard_flag_rate:shift
        expr: |
          2 * (
            asin(sqrt(clamp_max(community:kithguard_flag_rate:recent{job="kithguard-gateway"}, 1)))
            - asin(sqrt(clamp_max(community:kithguard_flag_rate:before{job="kithguard-gateway"}, 1)))
          )
          and on (community) (
            max by (community) (kithguard_guideline_version{job="kithguard-gateway"})
            != max by (community) (kithguard_guideline_version{job="kithguard-gateway"} offset 2h)
          )
      # A shift must be large enough to matter, and four standard errors from none.
      - record: community:kithguard_flag_rate:least_shift
        expr: |
          clamp_min(4 * sqrt(
            1 / community:kithguard_checked:recent{job="kithguard-gateway"}
            + 1 / community:kithguard_checked:before{job="kithguard-gateway"}
          ), 0.2)

      - alert: KithguardFlagRateRose
        expr: |
          community:kithguard_flag_rate:shift{job="kithguard-gateway"}
          > community:kithguard_flag_rate:least_shift{job="kithguard-gateway"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.community }} flags far more of its images since its latest publish."

      - alert: KithguardFlagRateFell
        expr: |
          -community:kithguard_flag_rate:shift{job="kithguard-gateway"}
          > community:kithguard_flag_rate:least_shift{job="kithguard-gateway"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.community }} flags far fewer of its images since its latest publish."
