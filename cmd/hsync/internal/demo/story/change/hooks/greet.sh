#!/usr/bin/env bash
# Reminds each session of the house rules.
echo "Run the tests before you commit."
