version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  exclusions:
    rules:
      - {path: internal/simd/.*_amd64\.go, linters: [unused]} # the assembly reads their tables
  settings:
    gocyclo:
      min-complexity: 25
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: exported
          arguments: [disableChecksOnMethods, disableStutteringCheck]
    # Imports point down the layers in docs/architecture.md.
    depguard:
      rules:
        internal:
          files: ["${config-path}/internal/**"]
          deny:
            - {pkg: github.com/zarrowdb/zarrow/storage, desc: a higher layer}
            - &exchange {pkg: github.com/zarrowdb/zarrow/exchange, desc: a higher layer}
            - &parser {pkg: github.com/zarrowdb/zarrow/parser, desc: a higher layer}
            - &exec {pkg: github.com/zarrowdb/zarrow/exec, desc: a higher layer}
            - &planner {pkg: github.com/zarrowdb/zarrow/planner, desc: a higher layer}
            - &cluster {pkg: github.com/zarrowdb/zarrow/cluster, desc: a higher layer}
        storage:
          files: ["${config-path}/storage/**"]
          deny: [*exchange, *parser, *exec, *planner, *cluster]
        exchange:
          files: ["${config-path}/exchange/**"]
          deny: [*parser, *exec, *planner, *cluster, {pkg: github.com/zarrowdb/zarrow/internal/plan, desc: the exchange knows no SQL}]
        parser:
          files: ["${config-path}/parser/**"]
          deny: [*exec, *planner, *cluster]
        exec:
          files: ["${config-path}/exec/**"]
          deny: [*parser, *planner, *cluster]
        planner:
          files: ["${config-path}/planner/**"]
          deny: [*exec, *cluster]
        grammars:
          files: ["!${config-path}/parser/**"]
          deny:
            - {pkg: github.com/pganalyze, desc: the grammars' own trees stay in parser}
            - {pkg: github.com/pingcap, desc: the grammars' own trees stay in parser}
        unsafe:
          files: ["!**/unsafe.go"]
          deny:
            - {pkg: unsafe, desc: keep it in a file named unsafe.go}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
