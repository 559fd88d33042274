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
          action: Change the password in the settings, or run `kylin-autopilot check` once the account works again.

      - alert: KylinAutopilotStaleModel
        expr: |
          kylin_autopilot_model_data_age_seconds > ignoring (model) group_left kylin_autopilot_stale_after_seconds
          and kylin_autopilot_model_online == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }} in {{ $labels.project }} is past stale_after, and still online."
          action: The agent could not take it offline. See `kylin-autopilot status`.

      - alert: KylinAutopilotSourceNotWatched
        expr: |
          kylin_autopilot_model_look_age_seconds > 3 * kylin_autopilot_model_look_interval_seconds
          and kylin_autopilot_model_online == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The source of {{ $labels.model }} in {{ $labels.project }} has missed its looks, so the model may answer with old rows."
          action: "See `kylin-autopilot why {{ $labels.model }}`."

      - alert: KylinAutopilotPausedForLong
        expr: kylin_autopilot_paused == 1
        for: 24h
        labels: {severity: info}
        annotations:
          summary: "The agent has been paused in {{ $labels.project }} for a day."
          action: Run `kylin-autopilot resume`.

      # The window covers the moments in which a check between runs makes a killed run look alive.
      - alert: KylinAutopilotRunFailing
        expr: max_over_time(kylin_autopilot_attention{kind=~"run_failed|run_killed|run_overdue|check_failing"}[5m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The agent's runs or checks fail: {{ $labels.kind }}."
          action: See `kylin-autopilot status`.

      - alert: KylinAutopilotNeedsPerson
        expr: kylin_autopilot_attention{kind!~"login_refused|stale_online|check_failing|run_.*"} > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Something needs a person: {{ $labels.kind }}."
          action: See `kylin-autopilot status`.
