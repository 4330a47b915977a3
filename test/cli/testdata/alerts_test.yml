# Unit tests of deploy/alerts.yml, for `promtool test rules`. Each test lists every alert that fires, so it also shows that the
# others do not. A series has one sample a minute, and "0+4x60" begins at 0 and grows by 4 sixty times.
rule_files: [../../../deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - name: a busy installation just within every limit
    interval: 1m
    input_series:
      - &node { series: 'up{job="counterfoil"}', values: 1x240 }
      - { series: 'counterfoil_database_up', values: 1x240 }
      - { series: 'counterfoil_oldest_queued_mail_seconds', values: 290x240 }
      - { series: 'counterfoil_queued_mails', values: 50900x240 }
      - { series: 'counterfoil_queued_bulk_mails', values: 50000x240 }
      - { series: 'counterfoil_held_mails', values: 5x240 }
      - { series: 'counterfoil_relay_breaker_open{relay="main"}', values: 0x240 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="accepted"}', values: 0+1000x240 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="rejected"}', values: 0+45x240 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="hard_bounce"}', values: 0+35x240 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="complaint"}', values: 0+9x240 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="relay_refused"}', values: 7x240 }
      - { series: 'counterfoil_signup_surge{app="shop"}', values: 0x240 }
      - { series: 'counterfoil_decisions_total{decision="sent", purpose="verify"}', values: 0+1000x240 }
      - { series: 'counterfoil_decisions_total{decision="sent", purpose="invite"}', values: 0+1000x240 }
      - { series: 'counterfoil_confirmations_total{outcome="confirmed", purpose="verify"}', values: 0+600x240 }
      - { series: 'counterfoil_oldest_pending_webhook_seconds', values: 890x240 }
      - { series: 'counterfoil_missed_webhooks', values: 0x240 }
      - { series: 'counterfoil_captcha_checks_total{outcome="passed"}', values: 0+10x240 }
      - { series: 'counterfoil_captcha_checks_total{outcome="unavailable"}', values: 0+9x240 }
      - { series: 'counterfoil_captcha_checks_total{outcome="failed"}', values: 0+500x240 }
      - { series: 'counterfoil_request_duration_seconds_count{status="503"}', values: 0+5x240 }
      - { series: 'counterfoil_request_duration_seconds_bucket{route="/v1/email-verifications", le="0.5"}', values: 0+995x240 }
      - { series: 'counterfoil_request_duration_seconds_bucket{route="/v1/email-verifications", le="1"}', values: 0+1000x240 }
      - { series: 'counterfoil_request_duration_seconds_bucket{route="/v1/email-verifications", le="+Inf"}', values: 0+1000x240 }
    promql_expr_test:
      - { expr: &firing 'sum without (alertstate) (ALERTS{alertstate="firing"})', eval_time: 30m, exp_samples: [] }
      - { expr: *firing, eval_time: 4h, exp_samples: [] }

  - name: a node stops answering
    interval: 1m
    input_series:
      - *node
      - { series: 'up{job="counterfoil", instance="b"}', values: 1 0x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 2m, exp_samples: [] }
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="CounterfoilDown", severity="critical", job="counterfoil", instance="b"}', value: 1 }

  - name: no node is left to scrape
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="CounterfoilDown", severity="critical", job="counterfoil"}', value: 1 }

  - name: the database is away while there is no traffic
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_database_up{instance="a"}', values: 1 0x4 1x5 }
      - { series: 'counterfoil_queued_mails', values: 0 NaN NaN NaN NaN NaN 0x5 }
      - { series: 'counterfoil_queued_bulk_mails', values: 0 NaN NaN NaN NaN NaN 0x5 }
      - { series: 'counterfoil_oldest_queued_mail_seconds', values: 0 NaN NaN NaN NaN NaN 0x5 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="accepted"}', values: 0x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 2m, exp_samples: [] }
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="CounterfoilDatabaseIsDown", severity="critical", instance="a"}', value: 1 }
      - { expr: *firing, eval_time: 6m, exp_samples: [] }

  - name: mail waits, and the queue is deep
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_oldest_queued_mail_seconds', values: 0+60x20 }
      - { series: 'counterfoil_queued_mails', values: 1001x20 }
      - { series: 'counterfoil_queued_bulk_mails', values: 0x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 7m, exp_samples: [] }
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="CounterfoilMailIsQueueing", severity="critical"}', value: 1 }
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="CounterfoilMailIsQueueing", severity="critical"}', value: 1 }
          - { labels: '{alertname="CounterfoilQueueIsDeep", severity="warning"}', value: 1 }

  - name: bulk mail stops leaving
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_queued_bulk_mails', values: 9x60 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="accepted"}', values: 0+5x10 50x50 }
    promql_expr_test:
      - { expr: *firing, eval_time: 35m, exp_samples: [] }
      - expr: *firing
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="CounterfoilBulkMailIsStalled", severity="warning"}', value: 1 }

  - name: a relay is away
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_relay_breaker_open{relay="main"}', values: 0 1x10 }
      - { series: 'counterfoil_relay_breaker_open{relay="second"}', values: 0x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 3m, exp_samples: [] }
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="CounterfoilRelayBreakerOpen", severity="warning", relay="main"}', value: 1 }

  - name: the relay refuses recipients in a row
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_held_mails', values: 6x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [] }
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="CounterfoilMailIsHeld", severity="warning"}', value: 1 }

  - name: the relay refuses us
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_deliveries_total{app="shop", result="relay_refused"}', values: 0 0 1x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 3m, exp_samples: [] }
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="CounterfoilRelayRefusesUs", severity="critical"}', value: 1 }
      - { expr: *firing, eval_time: 10m, exp_samples: [] }

  - name: a tenth of the mails are rejected
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_deliveries_total{app="shop", result="accepted"}', values: 0+10x60 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="rejected"}', values: 0+1x60 }
    promql_expr_test:
      - { expr: *firing, eval_time: 5m, exp_samples: [] }
      - expr: *firing
        eval_time: 1h
        exp_samples:
          - { labels: '{alertname="CounterfoilMailIsRejected", severity="critical"}', value: 1 }

  - name: a tenth of the mails bounce
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_deliveries_total{app="shop", result="accepted"}', values: 0+10x60 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="hard_bounce"}', values: 0+1x60 }
    promql_expr_test:
      - { expr: *firing, eval_time: 10m, exp_samples: [] }
      - expr: *firing
        eval_time: 1h
        exp_samples:
          - { labels: '{alertname="CounterfoilManyBounces", severity="critical"}', value: 1 }

  - name: three hours at 4% complaints
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_deliveries_total{app="shop", result="accepted"}', values: 0+100x180 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="complaint"}', values: 0+4x180 }
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="CounterfoilManyComplaints", severity="critical", app="shop"}', value: 1 }
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - { labels: '{alertname="CounterfoilManyComplaints", severity="critical", app="shop"}', value: 1 }

  - name: three hours at 4% complaints of only 50 mails, beside a large app with none
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_deliveries_total{app="shop", result="accepted"}', values: 0+0.278x180 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="complaint"}', values: 0x59 1x99 2x20 }
      - { series: 'counterfoil_deliveries_total{app="large", result="accepted"}', values: 0+1000x180 }
      - { series: 'counterfoil_deliveries_total{app="large", result="complaint"}', values: 0x180 }
    promql_expr_test:
      - { expr: *firing, eval_time: 150m, exp_samples: [] }
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - { labels: '{alertname="CounterfoilManyComplaints", severity="critical", app="shop"}', value: 1 }

  - name: 4% complaints that are spread over small apps
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_deliveries_total{app="shop", result="accepted"}', values: 0+0.139x180 }
      - { series: 'counterfoil_deliveries_total{app="shop", result="complaint"}', values: 0x59 1x120 }
      - { series: 'counterfoil_deliveries_total{app="blog", result="accepted"}', values: 0+0.139x180 }
      - { series: 'counterfoil_deliveries_total{app="blog", result="complaint"}', values: 0x119 1x60 }
    promql_expr_test:
      - { expr: *firing, eval_time: 110m, exp_samples: [] }
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - { labels: '{alertname="CounterfoilManyComplaints", severity="critical"}', value: 1 }

  - name: signups surge, and one scrape fails to read that
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_signup_surge{app="shop"}', values: 0 1 NaN 1 0x5 }
      - { series: 'counterfoil_signup_surge{app="blog"}', values: 0x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 0m, exp_samples: [] }
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - { labels: '{alertname="CounterfoilSignupSurge", severity="critical", app="shop"}', value: 1 }
      - { expr: *firing, eval_time: 8m, exp_samples: [] }

  - name: nobody confirms a reset
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_decisions_total{decision="sent", purpose="reset"}', values: 0+2x60 }
      - { series: 'counterfoil_confirmations_total{outcome="confirmed", purpose="reset"}', values: 0x60 }
      - { series: 'counterfoil_confirmations_total{outcome="confirmed", purpose="verify"}', values: 0+9x60 }
    promql_expr_test:
      - { expr: *firing, eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 1h
        exp_samples:
          - { labels: '{alertname="CounterfoilNobodyConfirms", severity="warning", purpose="reset"}', value: 1 }

  - name: webhooks are late and missed
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_oldest_pending_webhook_seconds', values: 901+60x20 }
      - { series: 'counterfoil_missed_webhooks', values: 1x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [] }
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="CounterfoilWebhookIsLate", severity="warning"}', value: 1 }
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="CounterfoilWebhookIsLate", severity="warning"}', value: 1 }
          - { labels: '{alertname="CounterfoilWebhooksWereMissed", severity="warning"}', value: 1 }

  - name: the CAPTCHA's provider is down
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_captcha_checks_total{outcome="passed"}', values: 0x20 }
      - { series: 'counterfoil_captcha_checks_total{outcome="unavailable"}', values: 0+1x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 5m, exp_samples: [] }
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="CounterfoilCaptchaIsFailing", severity="critical"}', value: 1 }

  - name: requests fail
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_request_duration_seconds_count{status="503"}', values: 0+60x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 2m, exp_samples: [] }
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="CounterfoilServerErrors", severity="critical"}', value: 1 }

  - name: the API is slow
    interval: 1m
    input_series:
      - *node
      - { series: 'counterfoil_request_duration_seconds_bucket{route="/v1/email-verifications", le="0.5"}', values: 0+90x20 }
      - { series: 'counterfoil_request_duration_seconds_bucket{route="/v1/email-verifications", le="1"}', values: 0+100x20 }
      - { series: 'counterfoil_request_duration_seconds_bucket{route="/v1/email-verifications", le="+Inf"}', values: 0+100x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 9m, exp_samples: [] }
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="CounterfoilSlow", severity="warning"}', value: 1 }
