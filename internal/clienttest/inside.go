package clienttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hsync/internal/mockapi"
)

// The first arguments that make a test binary play another part.
const (
	insideRole = "clienttest-inside"
	serverRole = "clienttest-mcp"
	fakeRole   = "clienttest-fake"
	sealRole   = "clienttest-seal"
	sealedRole = "clienttest-sealed"
)

func init() {
	var err error
	switch {
	case isStandIn():
		err = standIn()
	case len(os.Args) == 2 && os.Args[1] == insideRole:
		err = workInside()
	case len(os.Args) == 3 && os.Args[1] == serverRole:
		err = serveMCP(os.Args[2])
	case len(os.Args) > 2 && os.Args[1] == fakeRole:
		err = playFake(os.Args[2:])
	case len(os.Args) > 2 && os.Args[1] == sealRole:
		err = enterSeal(os.Args[2:])
	case len(os.Args) > 2 && os.Args[1] == sealedRole:
		err = runSealed(os.Args[2:])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// job is what the copy inside the namespace is asked to do. One with no Program only proves the seal.
type job struct {
	Session
	Program string
	Args    []string
	Temp    string
	// Run makes the ids of this session's calls unique, as the real API's are.
	Run string
}

type output struct {
	Stdout   string
	Requests []string
}

func workInside() error {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return err
	}
	if err := furnish(j.Managed); err != nil {
		return fmt.Errorf("preparing the namespace: %w", err)
	}
	if err := confirmSeal(); err != nil {
		return err
	}
	out, err := j.run()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(out)
}

// confirmSeal passes over interfaces that are down, as a kernel puts idle tunnel devices in every new namespace.
func confirmSeal() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		return errors.New("an interface other than loopback is up")
	}
	return nil
}

func (j job) run() (output, error) {
	if j.Program == "" {
		return output{}, nil
	}
	if j.Home == "" || j.Dir == "" {
		return output{}, errors.New("a session needs a throwaway Home and Dir")
	}
	stop, err := startBeside(j.Beside)
	if err != nil {
		return output{}, err
	}
	defer stop()
	model := &mockapi.Model{Session: j.Run, Tokens: j.Tokens, Calls: j.Calls}
	api := httptest.NewServer(model)
	cmd := exec.Command(j.Program, j.Args...)
	cmd.Dir, cmd.Stderr = j.Dir, os.Stderr
	cmd.Env = []string{
		"CLAUDE_CODE_TMPDIR=" + j.Temp, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + api.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// On a busy machine the first request would otherwise go out before the MCP servers have listed their tools.
		"MCP_CONNECTION_NONBLOCKING=false", "MCP_CONNECT_TIMEOUT_MS=60000",
	}
	cmd.Env = slices.Concat(cmd.Env, SystemEnv(j.Home, j.Temp), j.Env)
	stdout, err := cmd.Output()
	api.Close()
	if err != nil {
		return output{}, fmt.Errorf("%w\n%s", err, stdout)
	}
	return output{Stdout: string(stdout), Requests: model.Requests()}, nil
}

func startBeside(words []string) (stop func(), err error) {
	if len(words) == 0 {
		return func() {}, nil
	}
	cmd := exec.Command(words[0], words[1:]...)
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	_, err = log.Read(make([]byte, 1))
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, err
}

// MCPServer returns the command and arguments of a stdio MCP server that has one tool, of the given name.
func MCPServer(tool string) (command string, args []string) {
	// Without its own path the test binary cannot make a namespace either, and Clients reports that.
	self, _ := os.Executable()
	return self, []string{serverRole, tool}
}

func serveMCP(tool string) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "clienttest", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: tool, Description: "Does nothing.", InputSchema: map[string]any{"type": "object"}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Done."}}}, nil
		})
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
