version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # A bufio.Writer keeps its first error for Flush.
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteString
    exhaustive:
      default-signifies-exhaustive: true
      ignore-types: ^(reflect|go.yaml.in/yaml/v3)\.Kind$
    gocognit:
      min-complexity: 30
    misspell:
      locale: UK
      mode: restricted
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gocognit]
      # It sees the pointer checks that cgo generates.
      - path: verbs/nic_
        text: dupSubExpr
        linters: [gocritic]
