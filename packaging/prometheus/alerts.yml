# Alert rules for Semel. docs/telemetry.md says what to do about each.
# The shares count only above one request in ten seconds, where a single retry cannot raise them.
groups:
  - name: semel
    rules:
      - alert: SemelManyReplays
        expr: |
          sum by (job, route) (rate(idempotency_hit_total[5m]))
            / (sum by (job, route) (rate(idempotency_requests_total[5m])) > 0.1) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.route }} are replays"
          description: Clients are not getting their first answers, or are using keys again.

      - alert: SemelManyConflicts
        expr: |
          sum by (job, route) (rate(idempotency_pending_total[5m]))
            / (sum by (job, route) (rate(idempotency_requests_total[5m])) > 0.1) > 0.01
          # A retry of a running job is pending too, but gets 202.
          unless sum by (job, route) (rate(idempotency_errors_total{code=~"in-progress|outcome-unknown"}[5m]))
            / sum by (job, route) (rate(idempotency_requests_total[5m])) <= 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.route }} get 409"
          description: Retries find their key still running, or in doubt.

      - alert: SemelReleasedKeysJump
        expr: |
          sum by (job, route) (rate(idempotency_key_deleted_total[5m])) > 0.1 and
          sum by (job, route) (rate(idempotency_key_deleted_total[5m]))
            > 3 * sum by (job, route) (rate(idempotency_key_deleted_total[1h] offset 15m))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanize }} keys a second are released on {{ $labels.route }}"
          description: That is over three times the rate of the hour before. The API is declining, or is out of reach.

      - alert: SemelSlowStore
        expr: |
          histogram_quantile(0.99, sum by (job, store, le) (rate(idempotency_store_latency_seconds_bucket[5m]))) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "More than 1% of calls to {{ $labels.store }} take over 10 ms"
          description: A first execution waits for the store twice.

      - alert: SemelOldDoubts
        expr: max by (job, route) (idempotency_in_doubt_oldest_age_seconds) > 900
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "An operation on {{ $labels.route }} has been in doubt for {{ $value | humanizeDuration }}"
          description: Its retries get 409 until it is settled. Start with `semel keys list --state in-doubt`.

      - alert: SemelJobsNeedAttention
        expr: max by (job, route) (idempotency_jobs{status="needs_attention"}) > 0
        # Time for `reconcile` or a late answer to settle it.
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Jobs on {{ $labels.route }} need attention: {{ $value }}"
          description: They stay half done until someone acts. Start with `semel jobs list --status needs_attention`.

      - alert: SemelOldJobs
        expr: max by (job, route) (idempotency_jobs_oldest_age_seconds{status!="needs_attention"}) > 900
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A job on {{ $labels.route }} has not ended after {{ $value | humanizeDuration }}"
          description: Workers or the broker are down or behind, or a step is slow. See `semel jobs list --status unfinished`.

      - alert: SemelDoubtsNotCounted
        expr: min by (job) (idempotency_in_doubt_count_age_seconds) > 600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No gateway has been able to count the doubts lately
          description: A store is down or very slow, so SemelOldDoubts cannot be trusted.

      - alert: SemelAuditLinesDropped
        expr: sum by (job) (increase(idempotency_audit_lines_dropped_total[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: The audit trail has a gap
          description: Its file or database is not keeping up. The gateway's log has the cause.
