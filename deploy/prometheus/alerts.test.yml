# For `promtool test rules`. A case without exp_alerts expects the alert to be quiet.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one gateway goes, and then the other
    interval: 1m
    input_series:
      - series: phonebrand_workers{stage="embed", instance="a"}
        values: 1x4 stale
      - series: phonebrand_workers{stage="embed", instance="b"}
        values: 1x9 stale
    alert_rule_test:
      - {alertname: FleetUnreachable, eval_time: 9m}
      - alertname: FleetUnreachable
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No gateway answers, or none can reach Redis.
              runbook_url: docs/monitoring.md#fleetunreachable

  - name: a worker restarts, and later stays away
    interval: 1m
    input_series:
      - series: phonebrand_workers{stage="read"}
        values: 1 0 0 1 1 0x5
      - series: phonebrand_workers{stage="fuse"}
        values: 2x10
    alert_rule_test:
      - {alertname: StageWithoutWorkers, eval_time: 2m}
      - alertname: StageWithoutWorkers
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, stage: read}
            exp_annotations:
              summary: No worker serves read.
              runbook_url: docs/monitoring.md#stagewithoutworkers

  - name: queues move behind an old backlog, and then stall
    interval: 1m
    input_series:
      - series: phonebrand_queue_oldest_age_seconds{queue="backlog", lane="bulk"}
        values: 7200+60x30
      - series: phonebrand_queue_oldest_age_seconds{queue="embed", lane="bulk"}
        values: 20x9 60+60x20
      - series: phonebrand_queue_oldest_age_seconds{queue="read", lane="live"}
        values: 1x9 60+60x20
    alert_rule_test:
      - {alertname: LiveQueueAgeing, eval_time: 9m}
      - {alertname: BulkQueueAgeing, eval_time: 9m}
      - alertname: LiveQueueAgeing
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, queue: read}
            exp_annotations:
              summary: Live photos wait over 10 seconds for read.
              runbook_url: docs/monitoring.md#livequeueageing
      - alertname: BulkQueueAgeing
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, queue: embed}
            exp_annotations:
              summary: Bulk photos wait over 5 minutes for embed.
              runbook_url: docs/monitoring.md#bulkqueueageing

  - name: live photos are quick beside slow bulk, and then a fifth are slow
    interval: 1m
    input_series:
      - series: phonebrand_job_seconds_bucket{lane="live", le="1.0"}
        values: 0+100x30 3080+80x30
      - series: phonebrand_job_seconds_bucket{lane="live", le="2.5"}
        values: 0+100x61
      - series: phonebrand_job_seconds_bucket{lane="live", le="+Inf"}
        values: 0+100x61
      - series: phonebrand_job_seconds_count{lane="live"}
        values: 0+100x61
      - series: phonebrand_job_seconds_bucket{lane="bulk", le="1.0"}
        values: 0x61
      - series: phonebrand_job_seconds_bucket{lane="bulk", le="2.5"}
        values: 0+900x61
      - series: phonebrand_job_seconds_bucket{lane="bulk", le="+Inf"}
        values: 0+900x61
    alert_rule_test:
      - {alertname: LivePhotosSlow, eval_time: 30m}
      - alertname: LivePhotosSlow
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 5% of live photos take more than a second.
              runbook_url: docs/monitoring.md#livephotosslow

  - name: a few slow photos at night
    interval: 1m
    input_series:
      - series: phonebrand_job_seconds_bucket{lane="live", le="1.0"}
        values: 0x30
      - series: phonebrand_job_seconds_bucket{lane="live", le="2.5"}
        values: 0+1x30
      - series: phonebrand_job_seconds_bucket{lane="live", le="+Inf"}
        values: 0+1x30
      - series: phonebrand_job_seconds_count{lane="live"}
        values: 0+1x30
    alert_rule_test:
      - {alertname: LivePhotosSlow, eval_time: 30m}

  - name: 1% of live jobs fail, and then 10%, beside a healthy batch
    interval: 1m
    input_series:
      - series: phonebrand_jobs_total{lane="live", outcome="done"}
        values: 0+100x41
      - series: phonebrand_jobs_total{lane="live", outcome="failed"}
        values: 0+1x20 30+10x20
      - series: phonebrand_jobs_total{lane="bulk", outcome="done"}
        values: 0+9000x41
    alert_rule_test:
      - {alertname: JobsFailing, eval_time: 20m}
      - alertname: JobsFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, lane: live}
            exp_annotations:
              summary: Over 5% of live jobs fail.
              runbook_url: docs/monitoring.md#jobsfailing

  - name: one bad photo at night
    interval: 1m
    input_series:
      - series: phonebrand_jobs_total{lane="live", outcome="done"}
        values: 0x20
      - series: phonebrand_jobs_total{lane="live", outcome="failed"}
        values: 0x9 1x10
    alert_rule_test:
      - {alertname: JobsFailing, eval_time: 18m}

  - name: a key is over its rate, the store blinks, and then it stays away
    interval: 1m
    input_series:
      - series: phonebrand_turned_away_requests_total{cause="rate_limited"}
        values: 0+50x30
      - series: phonebrand_turned_away_requests_total{cause="unavailable"}
        values: 0x4 9x9 19+10x15
    alert_rule_test:
      - {alertname: RequestsTurnedAway, eval_time: 10m}
      - alertname: RequestsTurnedAway
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, cause: unavailable}
            exp_annotations:
              summary: The gateway keeps turning requests away (unavailable).
              runbook_url: docs/monitoring.md#requeststurnedaway

  - name: a webhook fails once, and later at every try
    interval: 5m
    input_series:
      - series: phonebrand_webhook_calls_total{outcome="delivered"}
        values: 0+50x14
      - series: phonebrand_webhook_calls_total{outcome="failed"}
        values: 0 1x5 2+1x7
    alert_rule_test:
      - {alertname: WebhookFailing, eval_time: 25m}
      - alertname: WebhookFailing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A webhook keeps refusing events.
              runbook_url: docs/monitoring.md#webhookfailing

  - name: live reviews stay at 30% while bulk ones rise, and then go to 60%
    interval: 5m
    input_series:
      - series: phonebrand_jobs_total{lane="live", outcome="done", decision="accept"}
        values: 0+60x48 2910+30x23
      - series: phonebrand_jobs_total{lane="live", outcome="done", decision="review"}
        values: 0+30x48 1500+60x23
      - series: phonebrand_jobs_total{lane="live", outcome="done", decision="retake"}
        values: 0+10x72
      - series: phonebrand_jobs_total{lane="bulk", outcome="done", decision="review"}
        values: 0x36 900+900x35
    alert_rule_test:
      - {alertname: ReviewShareRising, eval_time: 4h}
      - {alertname: RetakeShareRising, eval_time: 4h}
      - alertname: ReviewShareRising
        eval_time: 330m
        exp_alerts:
          - exp_labels: {severity: warning, decision: review}
            exp_annotations:
              summary: The share of live photos sent to review has risen by over 15 points.
              runbook_url: docs/monitoring.md#reviewsharerising
      - {alertname: RetakeShareRising, eval_time: 330m}

  - name: retakes go from 10% to 40%
    interval: 5m
    input_series:
      - series: phonebrand_jobs_total{lane="live", outcome="done", decision="accept"}
        values: 0+90x48 4380+60x23
      - series: phonebrand_jobs_total{lane="live", outcome="done", decision="retake"}
        values: 0+10x48 520+40x23
    alert_rule_test:
      - {alertname: ReviewShareRising, eval_time: 330m}
      - alertname: RetakeShareRising
        eval_time: 330m
        exp_alerts:
          - exp_labels: {severity: warning, decision: retake}
            exp_annotations:
              summary: The share of live photos that need a retake has risen by over 10 points.
              runbook_url: docs/monitoring.md#retakesharerising

  - name: a few photos at night are all unsure
    interval: 5m
    input_series:
      - series: phonebrand_jobs_total{lane="live", outcome="done", decision="accept"}
        values: 0+90x48 4320x23
      - series: phonebrand_jobs_total{lane="live", outcome="done", decision="review"}
        values: 0x48 1+1x23
      - series: phonebrand_jobs_total{lane="live", outcome="done", decision="retake"}
        values: 0x48 1+1x23
    alert_rule_test:
      - {alertname: ReviewShareRising, eval_time: 330m}
      - {alertname: RetakeShareRising, eval_time: 330m}
