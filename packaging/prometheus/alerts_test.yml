# promtool test rules alerts_test.yml
# In each case /bad or its like is just past the limit, and /good just short of it.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: replays and conflicts
    interval: 1m
    input_series:
      - { series: 'idempotency_requests_total{route="/bad"}', values: 0+1000x20 }
      - { series: 'idempotency_hit_total{route="/bad"}', values: 0+60x20 }
      - { series: 'idempotency_pending_total{route="/bad"}', values: 0+12x20 }
      - { series: 'idempotency_errors_total{route="/bad", code="in-progress"}', values: 0+12x20 }
      - { series: 'idempotency_requests_total{route="/jobs"}', values: 0+1000x20 }
      - { series: 'idempotency_pending_total{route="/jobs"}', values: 0+500x20 }
      - { series: 'idempotency_errors_total{route="/jobs", code="in-progress"}', values: 0+0x20 }
      - { series: 'idempotency_requests_total{route="/good"}', values: 0+1000x20 }
      - { series: 'idempotency_hit_total{route="/good"}', values: 0+45x20 }
      - { series: 'idempotency_pending_total{route="/good"}', values: 0+9x20 }
      - { series: 'idempotency_requests_total{route="/quiet"}', values: 0+2x20 }
      - { series: 'idempotency_hit_total{route="/quiet"}', values: 0+1x20 }
      - { series: 'idempotency_pending_total{route="/quiet"}', values: 0+1x20 }
    alert_rule_test:
      - { eval_time: 5m, alertname: SemelManyReplays }
      - eval_time: 20m
        alertname: SemelManyReplays
        exp_alerts:
          - exp_labels: { route: /bad, severity: warning }
            exp_annotations:
              summary: 6% of requests to /bad are replays
              description: Clients are not getting their first answers, or are using keys again.
      - eval_time: 20m
        alertname: SemelManyConflicts
        exp_alerts:
          - exp_labels: { route: /bad, severity: warning }
            exp_annotations:
              summary: 1.2% of requests to /bad get 409
              description: Retries find their key still running, or in doubt.

  - name: released keys
    interval: 1m
    input_series:
      - { series: 'idempotency_key_deleted_total{route="/bad"}', values: 0+30x90 2820+120x15 }
      - { series: 'idempotency_key_deleted_total{route="/good"}', values: 0+30x90 2760+60x15 }
      - { series: 'idempotency_key_deleted_total{route="/quiet"}', values: 0+0x90 1+1x15 }
    alert_rule_test:
      - { eval_time: 90m, alertname: SemelReleasedKeysJump }
      - eval_time: 102m
        alertname: SemelReleasedKeysJump
        exp_alerts:
          - exp_labels: { route: /bad, severity: warning }
            exp_annotations:
              summary: 2 keys a second are released on /bad
              description: That is over three times the rate of the hour before. The API is declining, or is out of reach.

  - name: store latency
    interval: 1m
    input_series:
      - { series: 'idempotency_store_latency_seconds_bucket{store="bad", le="0.01"}', values: 0+985x20 }
      - { series: 'idempotency_store_latency_seconds_bucket{store="bad", le="0.025"}', values: 0+1000x20 }
      - { series: 'idempotency_store_latency_seconds_bucket{store="bad", le="+Inf"}', values: 0+1000x20 }
      - { series: 'idempotency_store_latency_seconds_bucket{store="good", le="0.01"}', values: 0+995x20 }
      - { series: 'idempotency_store_latency_seconds_bucket{store="good", le="0.025"}', values: 0+1000x20 }
      - { series: 'idempotency_store_latency_seconds_bucket{store="good", le="+Inf"}', values: 0+1000x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: SemelSlowStore
        exp_alerts:
          - exp_labels: { store: bad, severity: warning }
            exp_annotations:
              summary: More than 1% of calls to bad take over 10 ms
              description: A first execution waits for the store twice.

  - name: doubts, as two gateways report them
    interval: 1m
    input_series:
      - { series: 'idempotency_in_doubt_oldest_age_seconds{route="/bad", instance="a"}', values: 0+60x20 }
      - { series: 'idempotency_in_doubt_oldest_age_seconds{route="/bad", instance="b"}', values: 0+60x20 }
      - { series: 'idempotency_in_doubt_oldest_age_seconds{route="/good", instance="a"}', values: 0+60x14 0+0x6 }
      - { series: 'idempotency_in_doubt_count_age_seconds{job="bad", instance="a"}', values: 0+60x20 }
      - { series: 'idempotency_in_doubt_count_age_seconds{job="good", instance="a"}', values: 0+60x20 }
      - { series: 'idempotency_in_doubt_count_age_seconds{job="good", instance="b"}', values: 0+0x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: SemelOldDoubts }
      - eval_time: 20m
        alertname: SemelOldDoubts
        exp_alerts:
          - exp_labels: { route: /bad, severity: critical }
            exp_annotations:
              summary: An operation on /bad has been in doubt for 20m 0s
              description: Its retries get 409 until it is settled. Start with `semel keys list --state in-doubt`.
      - eval_time: 20m
        alertname: SemelDoubtsNotCounted
        exp_alerts:
          - exp_labels: { job: bad, severity: warning }
            exp_annotations:
              summary: No gateway has been able to count the doubts lately
              description: A store is down or very slow, so SemelOldDoubts cannot be trusted.

  - name: audit
    interval: 1m
    input_series:
      - { series: idempotency_audit_lines_dropped_total, values: 0+0x10 1+0x20 }
    alert_rule_test:
      - { eval_time: 10m, alertname: SemelAuditLinesDropped }
      - eval_time: 12m
        alertname: SemelAuditLinesDropped
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The audit trail has a gap
              description: Its file or database is not keeping up. The gateway's log has the cause.

  - name: jobs
    interval: 1m
    input_series:
      - { series: 'idempotency_jobs{route="/stuck", status="needs_attention", instance="a"}', values: 2x10 }
      - { series: 'idempotency_jobs{route="/stuck", status="needs_attention", instance="b"}', values: 2x10 }
      - { series: 'idempotency_jobs_oldest_age_seconds{route="/stuck", status="needs_attention"}', values: 5000x10 }
      - { series: 'idempotency_jobs{route="/good", status="needs_attention"}', values: 0x7 1x2 }
      - { series: 'idempotency_jobs{route="/good", status="running"}', values: 50x10 }
      - { series: 'idempotency_jobs_oldest_age_seconds{route="/good", status="running"}', values: 890x10 }
      - { series: 'idempotency_jobs_oldest_age_seconds{route="/bad", status="started"}', values: 960x10 }
    alert_rule_test:
      - eval_time: 10m
        alertname: SemelJobsNeedAttention
        exp_alerts:
          - exp_labels: { route: /stuck, severity: critical }
            exp_annotations:
              summary: "Jobs on /stuck need attention: 2"
              description: They stay half done until someone acts. Start with `semel jobs list --status needs_attention`.
      - eval_time: 10m
        alertname: SemelOldJobs
        exp_alerts:
          - exp_labels: { route: /bad, severity: warning }
            exp_annotations:
              summary: A job on /bad has not ended after 16m 0s
              description: Workers or the broker are down or behind, or a step is slow. See `semel jobs list --status unfinished`.
