#!/usr/bin/env bash
# Runs a hook's PowerShell twin on Windows, and its shell script elsewhere.
hooks=$(cd "$(dirname "$0")" && pwd)
case "$(uname -s)" in
  MINGW* | MSYS*)
    twin=$(cygpath -w "$hooks/$1.ps1")
    exec powershell -NoProfile -ExecutionPolicy Bypass -File "$twin"
    ;;
  *) exec bash "$hooks/$1.sh" ;;
esac
