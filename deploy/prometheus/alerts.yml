# Every gateway reports the same gauges for the whole fleet, hence `max`. Counters are each part's.
groups:
  - name: fleet
    rules:
      - alert: FleetUnreachable
        expr: absent(phonebrand_workers)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway answers, or none can reach Redis.
          runbook_url: docs/monitoring.md#fleetunreachable

      - alert: StageWithoutWorkers
        expr: max by (stage) (phonebrand_workers) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker serves {{ $labels.stage }}.
          runbook_url: docs/monitoring.md#stagewithoutworkers

      - alert: LiveQueueAgeing
        expr: max by (queue) (phonebrand_queue_oldest_age_seconds{lane="live"}) > 10
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Live photos wait over 10 seconds for {{ $labels.queue }}.
          runbook_url: docs/monitoring.md#livequeueageing

      # The backlog is left out: it may be hours long while all is well.
      - alert: BulkQueueAgeing
        expr: |
          max by (queue) (phonebrand_queue_oldest_age_seconds{lane="bulk", queue!="backlog"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Bulk photos wait over 5 minutes for {{ $labels.queue }}.
          runbook_url: docs/monitoring.md#bulkqueueageing

      - alert: LivePhotosSlow
        expr: |
          histogram_quantile(
            0.95, sum by (le) (rate(phonebrand_job_seconds_bucket{lane="live"}[10m]))
          ) > 1
          and on () sum(increase(phonebrand_job_seconds_count{lane="live"}[10m])) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of live photos take more than a second.
          runbook_url: docs/monitoring.md#livephotosslow

      # By lane, so that a large, healthy batch cannot hide the kiosks' failures.
      - alert: JobsFailing
        expr: |
          (sum by (lane) (increase(phonebrand_jobs_total{outcome="failed"}[10m])) >= 5)
          / sum by (lane) (increase(phonebrand_jobs_total[10m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of {{ $labels.lane }} jobs fail.
          runbook_url: docs/monitoring.md#jobsfailing

      - alert: RequestsTurnedAway
        expr: |
          sum by (cause) (
            increase(phonebrand_turned_away_requests_total{cause!="rate_limited"}[2m])
          ) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The gateway keeps turning requests away ({{ $labels.cause }}).
          runbook_url: docs/monitoring.md#requeststurnedaway

      # The window is longer than the longest wait between two tries.
      - alert: WebhookFailing
        expr: sum(increase(phonebrand_webhook_calls_total{outcome="failed"}[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: A webhook keeps refusing events.
          runbook_url: docs/monitoring.md#webhookfailing

  - name: model
    rules:
      # The last hour's share, less that of the day before it. Under 50 photos say too little.
      - record: decision:live_share:rise
        expr: |
          sum by (decision) (increase(phonebrand_jobs_total{lane="live", outcome="done"}[1h]))
          / on () group_left ()
          (sum(increase(phonebrand_jobs_total{lane="live", outcome="done"}[1h])) >= 50)
          -
          sum by (decision) (
            increase(phonebrand_jobs_total{lane="live", outcome="done"}[1d] offset 1h)
          )
          / on () group_left ()
          (sum(increase(phonebrand_jobs_total{lane="live", outcome="done"}[1d] offset 1h)) >= 50)

      - alert: ReviewShareRising
        expr: decision:live_share:rise{decision="review"} > 0.15
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The share of live photos sent to review has risen by over 15 points.
          runbook_url: docs/monitoring.md#reviewsharerising

      - alert: RetakeShareRising
        expr: decision:live_share:rise{decision="retake"} > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The share of live photos that need a retake has risen by over 10 points.
          runbook_url: docs/monitoring.md#retakesharerising
