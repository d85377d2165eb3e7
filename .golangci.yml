version: "2"
run:
  build-tags: [realclients]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, lll, modernize, nolintlint, revive, unconvert, unparam]
  settings:
    lll:
      line-length: 120
      tab-width: 1
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    generated: strict
    rules:
      # A struct tag cannot be broken over lines.
      - linters: [lll]
        source: '`(json|toml|yaml|xml):"'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
    goimports:
      local-prefixes: [github.com/lds/lds]
