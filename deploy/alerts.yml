# Example Prometheus rules. They suppose that the scrape job is named counterfoil.
# docs/guides/on-call.md says what to do about each. A critical alert should wake someone, and a warning can wait for working hours.
groups:
  - name: counterfoil
    rules:
      - alert: CounterfoilDown
        expr: up{job="counterfoil"} == 0 or absent(up{job="counterfoil"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A node doesn't answer scrapes, or there is no node to scrape.
      - alert: CounterfoilDatabaseIsDown
        expr: counterfoil_database_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The node {{ $labels.instance }} can't write to the database. It can neither send mail nor confirm a link.
      - alert: CounterfoilMailIsQueueing
        expr: max(counterfoil_oldest_queued_mail_seconds) > 300
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A mail has waited over five minutes. Run counterfoil doctor, and check that a worker runs.
      - alert: CounterfoilQueueIsDeep
        expr: max(counterfoil_queued_mails - counterfoil_queued_bulk_mails) > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a thousand mails that are not bulk have been waiting for ten minutes.
      - alert: CounterfoilBulkMailIsStalled
        expr: max(counterfoil_queued_bulk_mails) > 0 unless sum(increase(counterfoil_deliveries_total[30m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Bulk mail is waiting, and no mail has been tried for half an hour. Run counterfoil doctor, and check that a worker runs.
      - alert: CounterfoilRelayBreakerOpen
        expr: max by (relay) (max_over_time(counterfoil_relay_breaker_open[1m])) == 1
        for: 3m
        labels: { severity: warning }
        annotations:
          summary: The relay {{ $labels.relay }} is away or refuses us. Mail is kept, or goes through the other relay.
      - alert: CounterfoilMailIsHeld
        expr: max(counterfoil_held_mails) > 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The relay has refused over five recipients in a row. It may be broken.
      - alert: CounterfoilMailIsRejected
        expr: |
          sum(increase(counterfoil_deliveries_total{result=~"rejected|soft_bounce"}[1h]))
            > 5 + 0.05 * sum(increase(counterfoil_deliveries_total{result="accepted"}[1h]))
        labels: { severity: critical }
        annotations:
          summary: Over 5% of mails are refused though the address is good. We may be on a blocklist, or fail DMARC.
      - alert: CounterfoilRelayRefusesUs
        expr: sum(rate(counterfoil_deliveries_total{result="relay_refused"}[5m])) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The relay refuses our login, TLS, sender or volume. Mail is kept and retried.
      - alert: CounterfoilManyBounces
        expr: |
          sum(increase(counterfoil_deliveries_total{result=~"hard_bounce|no_such_mailbox|complaint"}[1h]))
            > 10 + 0.05 * sum(increase(counterfoil_deliveries_total{result="accepted"}[1h]))
        labels: { severity: critical }
        annotations:
          summary: Over 5% of mails bounce or draw a complaint. Someone may be abusing the signup form.
      # Two complaints are enough, so that a small sender is warned too. The bound is 1.5 because increase() extrapolates.
      # The second half looks at all apps together, and fires only if no single app is over the limit.
      - alert: CounterfoilManyComplaints
        expr: |
          (
            sum by (app) (increase(counterfoil_deliveries_total{result="complaint"}[3h]))
              > 0.01 * sum by (app) (increase(counterfoil_deliveries_total{result="accepted"}[3h])) > 1.5
          ) or on () (
            sum(increase(counterfoil_deliveries_total{result="complaint"}[3h]))
              > 0.01 * sum(increase(counterfoil_deliveries_total{result="accepted"}[3h])) > 1.5
          )
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: >-
            Over 1% of the mails {{ with $labels.app }}of the app {{ . }} {{ end }}were marked as spam in three hours.
            The provider may suspend our account.
      # The gauge follows the same rule as the console's warning. max_over_time bridges a scrape that failed.
      - alert: CounterfoilSignupSurge
        expr: max by (app) (max_over_time(counterfoil_signup_surge[2m])) == 1
        labels: { severity: critical }
        annotations:
          summary: >-
            Hosted signups to the app {{ $labels.app }} are surging, and few of them verify. Close public_signup, cancel the
            queued mail on the console's Mails page, and then use blocked_domains or a CAPTCHA.
      # Invitations are left out, since they are often sent in batches and accepted days later.
      - alert: CounterfoilNobodyConfirms
        expr: |
          sum by (purpose) (increase(counterfoil_decisions_total{decision="sent", purpose!="invite"}[1h])) > 50
            unless sum by (purpose) (increase(counterfoil_confirmations_total{outcome="confirmed"}[1h])) > 5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Mail with the purpose {{ $labels.purpose }} leaves, but hardly anyone confirms. It may be landing in spam.
      - alert: CounterfoilWebhookIsLate
        expr: max(counterfoil_oldest_pending_webhook_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An event has waited over 15 minutes for its endpoint. The console's Webhooks page has the answers.
      - alert: CounterfoilWebhooksWereMissed
        expr: max(counterfoil_missed_webhooks) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: An endpoint is off, or events ran out of attempts. They are kept until someone replays them.
      - alert: CounterfoilCaptchaIsFailing
        expr: >-
          sum(increase(counterfoil_captcha_checks_total{outcome=~"unavailable|wrong_hostname"}[15m]))
            > sum(increase(counterfoil_captcha_checks_total{outcome="passed"}[15m])) + 2
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Most signups get no mail, because their CAPTCHA can't be confirmed. The log has the cause.
      - alert: CounterfoilServerErrors
        expr: sum(rate(counterfoil_request_duration_seconds_count{status=~"5.."}[5m])) > 0.1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Requests are failing. A 503 means that the database is away or too busy.
      - alert: CounterfoilSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(counterfoil_request_duration_seconds_bucket{route=~"/v1/.*"}[5m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One API request in a hundred takes over half a second.
