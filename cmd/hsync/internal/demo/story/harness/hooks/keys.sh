#!/usr/bin/env bash
# Stops writes to SSH keys.
if grep -Eq '"file_path": ?"[^"]*/\.ssh/'; then
  echo "Blocked: SSH keys are protected." >&2
  exit 2
fi
