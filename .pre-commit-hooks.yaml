# A change to any file can break a hook that runs it, so both judge the whole repository each time.
- id: hsync-check
  name: hsync check
  description: Judge a Claude Code harness, project, plugin or marketplace for Windows, macOS and Linux
  entry: hsync check
  language: golang
  pass_filenames: false
  always_run: true

- id: hsync-check-system
  name: hsync check
  description: The same, with the hsync that is on PATH
  entry: hsync check
  language: system
  pass_filenames: false
  always_run: true
