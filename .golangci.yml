version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      # Imports go one way: state, plan, ledger, store, observe, execute, guard, step. Each rule bars those that come later.
      rules:
        # What is known, and planning, do no I/O.
        pure:
          list-mode: lax
          files: ["**/agent/state/**", "**/agent/plan/**", "**/agent/workload/**", "**/agent/sqlshape/**", "**/agent/source/**", "**/agent/rows/**", "!$test"]
          deny:
            - pkg: os
            - pkg: net
            - pkg: database/sql
            - pkg: log
            - pkg: github.com/kylin-autopilot/kylin-autopilot/agent/ledger
            - pkg: github.com/kylin-autopilot/kylin-autopilot/agent/store
            - pkg: github.com/kylin-autopilot/kylin-autopilot/agent/statedir
        before-plan:
          list-mode: lax
          files: ["**/agent/state/**", "!$test"]
          deny: [{pkg: github.com/kylin-autopilot/kylin-autopilot/agent/plan}]
        before-ledger:
          list-mode: lax
          files: ["**/agent/state/**", "**/agent/plan/**", "!$test"]
          deny: [{pkg: github.com/kylin-autopilot/kylin-autopilot/agent/ledger}]
        before-store:
          list-mode: lax
          files: ["**/agent/state/**", "**/agent/plan/**", "**/agent/ledger/**", "!$test"]
          deny: [{pkg: github.com/kylin-autopilot/kylin-autopilot/agent/store}]
        before-observe:
          list-mode: lax
          files: ["**/agent/state/**", "**/agent/plan/**", "**/agent/ledger/**", "**/agent/store/**", "!$test"]
          deny: [{pkg: github.com/kylin-autopilot/kylin-autopilot/agent/observe}]
        before-execute:
          list-mode: lax
          files: ["**/agent/state/**", "**/agent/plan/**", "**/agent/ledger/**", "**/agent/store/**", "**/agent/observe/**", "!$test"]
          deny: [{pkg: github.com/kylin-autopilot/kylin-autopilot/agent/execute}]
        before-guard:
          list-mode: lax
          files: ["**/agent/state/**", "**/agent/plan/**", "**/agent/ledger/**", "**/agent/store/**", "**/agent/observe/**", "**/agent/execute/**", "!$test"]
          deny: [{pkg: github.com/kylin-autopilot/kylin-autopilot/agent/guard}]
        before-step:
          list-mode: lax
          files: ["**/agent/state/**", "**/agent/plan/**", "**/agent/ledger/**", "**/agent/store/**", "**/agent/observe/**", "**/agent/execute/**", "**/agent/guard/**", "!$test"]
          deny: [{pkg: github.com/kylin-autopilot/kylin-autopilot/agent/step}]
        # Nothing that decides or stores reads what is meant for people.
        no-view:
          list-mode: lax
          files: ["**/agent/state/**", "**/agent/plan/**", "**/agent/ledger/**", "**/agent/store/**", "**/agent/observe/**", "**/agent/execute/**", "**/agent/guard/**", "**/agent/step/**", "!$test"]
          deny:
            - pkg: github.com/kylin-autopilot/kylin-autopilot/agent/view
        # What people read comes from the ledger alone.
        view:
          list-mode: lax
          files: ["**/agent/view/**", "!$test"]
          deny:
            - pkg: github.com/kylin-autopilot/kylin-autopilot/agent/observe
            - pkg: github.com/kylin-autopilot/kylin-autopilot/agent/execute
            - pkg: github.com/kylin-autopilot/kylin-autopilot/agent/guard
            - pkg: github.com/kylin-autopilot/kylin-autopilot/agent/step
        client:
          list-mode: lax
          files: ["**/kylinapi/**", "**/jobs/*.go"]
          deny: [{pkg: github.com/kylin-autopilot/kylin-autopilot/agent, desc: other programs import these packages}]
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
