#!/usr/bin/env bash
# Stops writes to .env files.
if grep -Eq '"file_path": ?"[^"]*[/\\]\.env"'; then
  echo "Blocked: .env is protected." >&2
  exit 2
fi
