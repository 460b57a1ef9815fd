#!/bin/sh
# make.sh HSYNC FOLDER writes a golden state folder, digest and receipt into a new FOLDER. The key in it is a throwaway.
# It runs as root, in namespaces of its own, so that nothing of the real machine is recorded.
set -eu
[ -n "${INSIDE:-}" ] || exec env -i INSIDE=1 PATH=/usr/sbin:/usr/bin:/bin unshare --mount --net --uts sh "$0" "$@"
hsync=$1 out=$2
mount -t tmpfs none /home
# With no id recorded, no other machine takes the folder for a copy.
for id in /etc/machine-id /var/lib/dbus/machine-id; do [ ! -e $id ] || mount --bind /dev/null $id; done
hostname mac
ip link set lo up
export HOME=/home/dev HSYNC_HOME=/home/dev/state
mkdir -p $HOME/.claude/skills/notes $HOME/.claude/hooks $HOME/.claude/agents
(
	cd $HOME/.claude
	echo 'Be brief.' >CLAUDE.md
	printf -- '---\ndescription: Drafts notes.\n---\n' >skills/notes/SKILL.md
	echo 'COLOUR=green' >skills/notes/.env
	printf -- '---\ndescription: Has no name.\n---\n' >agents/scout.md
	printf '#!/bin/sh\necho hello\n' >hooks/hello.sh
	echo '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh ~/.claude/hooks/hello.sh"}]}]}}' >settings.json
)
$hsync snapshot -m first
$hsync init --name mac --listen 127.0.0.1:0 --no-live
$hsync archive skill/notes --reason unused --yes
$hsync archive hook/hello --yes
$hsync waive --all --yes
$hsync agent &
agent=$!
trap 'kill $agent' EXIT
sleep 2
mkdir -p "$out"
$hsync gate --receipt "$out/receipt"
$hsync digest -o "$out/mac.digest"
cp -R $HSYNC_HOME "$out/state"
rm -r "$out/state/cache" "$out/state/logs"
find "$out/state" -name '*.lock' -delete
