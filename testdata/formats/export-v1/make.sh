#!/bin/sh
# Made setup.hsync. It is kept to show what that holds: never run it again for a format that has been released.
# Usage: make.sh HSYNC
set -eu
out=$(cd "$(dirname "$0")" && pwd)/setup.hsync
HOME=$(mktemp -d)
trap 'rm -r "$HOME"' EXIT
root=$HOME/.claude
plugin=$root/plugins/cache/acme/review/1.2.0
token=ghp'_'Zq7Lx2Vb9Rt4Kw8Hn3Zq7Lx2Vb9Rt4Kw8Hn3
mkdir -p "$root/skills/notes" "$root/scripts" "$root/rules" "$plugin"
echo 'Be brief.' >"$root/CLAUDE.md"
printf -- '---\ndescription: Drafts notes.\n---\n\nDo it.\n' >"$root/skills/notes/SKILL.md"
printf '#!/bin/sh\necho Tidy.\n' >"$root/scripts/tidy.sh"
chmod 700 "$root/scripts/tidy.sh"
echo "Use $token" >"$root/rules/key.md"
cat >"$root/settings.json" <<END
{"env": {"API_TOKEN": "$token"}, "permissions": {"additionalDirectories": ["$HOME/notes"]}, "enabledPlugins": {"review@acme": true}}
END
echo '{"acme": {"source": {"source": "github", "repo": "acme/plugins"}}}' >"$root/plugins/known_marketplaces.json"
cat >"$root/plugins/installed_plugins.json" <<END
{"version": 2, "plugins": {"review@acme": [{"scope": "user", "version": "1.2.0", "installPath": "$plugin"}]}}
END
echo '{"mcpServers": {"docs": {"type": "http", "url": "https://docs.invalid/mcp"}}}' >"$HOME/.claude.json"
env -i HOME="$HOME" HSYNC_HOME="$HOME/state" HSYNC_MANAGED_DIR="$HOME/managed" HSYNC_CLIENT=off "$1" export -o "$out"
