version: "2"
run:
  build-tags: [lab, dist]
  allow-parallel-runners: true
linters:
  default: standard
  disable: [govet] # `make lint` runs go vet itself
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # A terminal that cannot be written to leaves nowhere to say so.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll:
      line-length: 150
    staticcheck:
      # ST1005: roles match on the wording of Ansible's messages, capitals included.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A struct tag cannot be broken, and a table reads best with a row to a line.
      - {linters: [lll], source: '`[a-z]+:"'}
      - {linters: [lll], path: '_test\.go$|internal/ansible/config/(harmless|refused)\.go$'}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
