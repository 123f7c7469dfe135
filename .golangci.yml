version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - revive
    - rowserrcheck
    - unconvert
  settings:
    errcheck:
      # The command prints to a terminal or to a buffer whose Flush reports.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    revive:
      rules:
        - name: exported
          arguments:
            - disable-stuttering-check
  exclusions:
    rules:
      - linters: [errcheck]
        text: Error return value of `(.*\.)?(Close|Rollback)` is not checked
      # These two check rows.Err, but the linter does not follow rows into another package.
      - linters: [rowserrcheck]
        source: harness\.Read(Rows|Answer)\(

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
