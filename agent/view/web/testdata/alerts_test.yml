# promtool test rules agent/view/web/testdata/alerts_test.yml
rule_files: [../../../../configs/alerts.yml]
tests:
  - name: all is well
    interval: 1m
    input_series:
      - {series: 'up{job="kylin-autopilot"}', values: 1x120}
      - {series: 'kylin_autopilot_attention{kind="login_refused"}', values: 0x120}
      - {series: 'kylin_autopilot_attention{kind="run_failed"}', values: 0x60 1x10 0x50} # Kylin restarted
      - {series: 'kylin_autopilot_stale_after_seconds{project="sales"}', values: 259200x120}
      - {series: 'kylin_autopilot_model_data_age_seconds{project="sales",model="FRESH"}', values: 3600x120}
      - {series: 'kylin_autopilot_model_online{project="sales",model="FRESH"}', values: 1x120}
      - {series: 'kylin_autopilot_model_look_age_seconds{project="sales",model="FRESH"}', values: 200x60 1000x10 200x50}
      - {series: 'kylin_autopilot_model_look_interval_seconds{project="sales",model="FRESH"}', values: 300x120}
      - {series: 'kylin_autopilot_model_data_age_seconds{project="sales",model="OFFLINE"}', values: 999999x120}
      - {series: 'kylin_autopilot_model_online{project="sales",model="OFFLINE"}', values: 0x120}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: all goes wrong
    interval: 1m
    input_series:
      - {series: 'up{job="kylin-autopilot"}', values: 0x70}
      - {series: 'kylin_autopilot_attention{kind="login_refused"}', values: 1x70}
      - {series: 'kylin_autopilot_attention{kind="run_killed"}', values: 1x50 0 1x19}
      - {series: 'kylin_autopilot_attention{kind="needs_trust"}', values: 2x70}
      - {series: 'kylin_autopilot_stale_after_seconds{project="sales"}', values: 259200x70}
      - {series: 'kylin_autopilot_model_data_age_seconds{project="sales",model="M"}', values: 259000+60x70}
      - {series: 'kylin_autopilot_model_online{project="sales",model="M"}', values: 1x70}
      - {series: 'kylin_autopilot_model_look_age_seconds{project="sales",model="M"}', values: 0+60x70}
      - {series: 'kylin_autopilot_model_look_interval_seconds{project="sales",model="M"}', values: 300x70}
    promql_expr_test:
      - expr: count by (alertname, kind, model) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="KylinAutopilotDown"}', value: 1}
          - {labels: '{alertname="KylinAutopilotLoginRefused",kind="login_refused"}', value: 1}
          - {labels: '{alertname="KylinAutopilotStaleModel",model="M"}', value: 1}
          - {labels: '{alertname="KylinAutopilotSourceNotWatched",model="M"}', value: 1}
          - {labels: '{alertname="KylinAutopilotRunFailing",kind="run_killed"}', value: 1}
          - {labels: '{alertname="KylinAutopilotNeedsPerson",kind="needs_trust"}', value: 1}
