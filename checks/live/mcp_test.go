package live

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hsync/internal/jsondoc"
)

// shellServer has one tool, named by $TOOL.
const shellServer = `while read -r line; do
id=$(printf '%s' "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
case $line in
*'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}';;
*tools/list*) reply='"result":{"tools":[{"name":"'$TOOL'","inputSchema":{"type":"object"}}]}';;
*) reply='"error":{"code":-32601,"message":"no"}';;
esac
[ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id,$reply'}'
done`

func withServer(entry map[string]any, script string) files {
	return files{"../.claude.json": jsondoc.Compact(map[string]any{"mcpServers": map[string]any{"s": entry}}), "mcp/s.sh": script}
}

func stdioServer(script string, env map[string]any) files {
	return withServer(map[string]any{"command": "sh", "args": []string{"${HOME}/.claude/mcp/s.sh"}, "env": env}, script)
}

func TestAStdioServerStartsOnlyConfinedOrNamed(t *testing.T) {
	eachConfinement(t, stdioServer(shellServer, map[string]any{"TOOL": "${UNSET:-echo}"}), func(t *testing.T, m *machine) {
		report := m.run()
		if !report.Confinement.Files {
			want(t, report, "skip")
			m.write(files{"hsync.toml": "live.mcp = 's'"})
			report = m.run()
		}
		if want(t, report); !slices.Equal(report.Tools["mcp/s"], []string{"echo"}) {
			t.Errorf("got %v", report.Tools)
		}
	})
}

func TestAServerIsBlamedOnlyForItsOwnFault(t *testing.T) {
	t.Parallel()
	named := files{"hsync.toml": "live.mcp = '*'"}
	want(t, newMachine(t, with(named, stdioServer("if then", map[string]any{}))).run(), "live.mcp high fail")
	want(t, newMachine(t, with(named, stdioServer("echo 'bad login' >&2; exit 1", map[string]any{"API_TOKEN": strings.Repeat("x7Q", 8)}))).run(), "skip")
	want(t, newMachine(t, with(named, stdioServer("echo 'Error: getaddrinfo ENOTFOUND db' >&2; exit 1", map[string]any{}))).run(), "skip")
}

func TestARemoteServerIsContactedOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	server.AddTool(&mcp.Tool{Name: "echo", InputSchema: map[string]any{"type": "object"}}, nil)
	var contacted atomic.Bool
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		contacted.Store(true)
		return server
	}, nil))
	defer remote.Close()
	m := newMachine(t, withServer(map[string]any{"type": "http", "url": remote.URL}, ""))
	if want(t, m.run(), "skip"); contacted.Load() {
		t.Error("it was contacted")
	}
	m.write(files{"hsync.toml": "live.mcp = 's'"})
	if report := m.run(); !slices.Equal(report.Tools["mcp/s"], []string{"echo"}) {
		t.Errorf("got %+v", report)
	}
}
