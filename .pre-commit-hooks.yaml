- id: probe-check
  name: probe check
  description: Check marked figures and claim ledgers against the published wheels.
  entry: probe check
  language: python
  files: (?i)(^|/)claims\.toml$|\.(md|markdown|html?)$
  require_serial: true
