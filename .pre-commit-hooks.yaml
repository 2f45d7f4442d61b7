- id: probe-check
  name: probe check
  description: Check marked figures and claim ledgers against the published wheels.
  entry: probe check --allow-empty
  language: python
  files: (?i)(^|/)claims\.toml$|\.(mdx?|markdown|html?)$
  require_serial: true
- id: probe-scan
  name: probe scan
  description: Find loops that reach a model and can run on, and ceilings above the baseline.
  entry: probe scan
  language: python
  files: (?i)\.(pyw?|ipynb)$
  require_serial: true
