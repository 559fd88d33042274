# Prometheus alert rules for kylin-autopilot. They need [web] listen, and a scrape job named kylin-autopilot.
groups:
  - name: kylin-autopilot
    rules:
      - alert: KylinAutopilotDown
        expr: up{job="kylin-autopilot"} == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The agent is stopped or cannot read its ledger, so its models may answer with old data.
          action: Start the service, or run `kylin-autopilot stand-down`.

      - alert: KylinAutopilotLoginRefused
        expr: kylin_autopilot_attention{kind="login_refused"} > 0
        labels: {severity: critical}
        annotations:
          summary: Kylin refused the agent's login, and the agent will not try it again.
          action: Change the password in the settings, or run `kylin-autopilot check` once the account is mended.

      - alert: KylinAutopilotStaleModel
        expr: |
          kylin_autopilot_model_data_age_seconds > ignoring (model) group_left kylin_autopilot_stale_after_seconds
          and kylin_autopilot_model_online == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }} in {{ $labels.project }} is past stale_after, and still online."
          action: The agent could not take it offline. See `kylin-autopilot status`.

      # The window rides out the moments in which a check between runs makes a killed run look alive.
      - alert: KylinAutopilotRunFailing
        expr: max_over_time(kylin_autopilot_attention{kind=~"run_failed|run_killed|run_overdue"}[5m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The agent's last run went wrong: {{ $labels.kind }}."
          action: See `kylin-autopilot status`.

      - alert: KylinAutopilotNeedsPerson
        expr: kylin_autopilot_attention{kind!~"login_refused|stale_online|run_.*"} > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Something waits for a person: {{ $labels.kind }}."
          action: See `kylin-autopilot status`.
