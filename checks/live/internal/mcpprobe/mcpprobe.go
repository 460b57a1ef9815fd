// Package mcpprobe shakes hands with an MCP server as the client does and lists its tools. It never calls one.
package mcpprobe

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hsync/checks/live/sandbox"
	"hsync/internal/lists"
	"hsync/internal/secret"
	"hsync/internal/textual"
)

const (
	// defaultTimeout is the client's limit for a server's start.
	defaultTimeout = 30 * time.Second
	maxPages       = 100
	maxTools       = 10_000
	// maxTraffic is all that a server may send on one stream.
	maxTraffic = 32 << 20
	maxQuote   = 300
)

var errFlood = fmt.Errorf("sent more than %d MiB", maxTraffic>>20)

// listTools returns the sorted names. It ends with ctx, which has a deadline.
func listTools(ctx context.Context, transport mcp.Transport) ([]string, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "hsync", Version: "1"}, nil)
	client.AddSendingMiddleware(hurryDiscovery)
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("failed the handshake: %w", err)
	}
	defer session.Close()
	if offered := session.InitializeResult().Capabilities; offered == nil || offered.Tools == nil {
		return nil, nil
	}
	var names []string
	cursor := ""
	for range maxPages {
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, fmt.Errorf("would not list its tools: %w", err)
		}
		for _, tool := range page.Tools {
			if tool != nil {
				names = append(names, printable(tool.Name))
			}
		}
		if len(names) > maxTools {
			return nil, fmt.Errorf("lists more than %d tools", maxTools)
		}
		if cursor = page.NextCursor; cursor == "" {
			return lists.Distinct(names), nil
		}
	}
	return nil, fmt.Errorf("lists more than %d pages of tools", maxPages)
}

// hurryDiscovery leaves time for the older handshake, as some servers never answer a method that they do not know.
func hurryDiscovery(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if deadline, ok := ctx.Deadline(); ok && method == "server/discover" {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/3)
			defer cancel()
		}
		return next(ctx, method, request)
	}
}

func timedOut(ctx context.Context) bool { return errors.Is(ctx.Err(), context.DeadlineExceeded) }

// printable makes a server's words fit for a report.
func printable(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, secret.Redact(text))
	return strings.TrimSpace(textual.Cut(text, maxQuote))
}

const (
	// exitGrace lets a server that hung up finish exiting, so that its own exit code is reported.
	exitGrace  = 300 * time.Millisecond
	stderrKept = 16 << 10
)

// A Failure says why a server that started gave no list. Its fields let a caller tell whether the sandbox caused it.
type Failure struct {
	// Stderr is the end of what the server printed there, redacted.
	Stderr  string
	Shimmed []string
	message string
}

func (f *Failure) Error() string { return f.message }

// Stdio starts a server in box and returns the sorted names of its tools. command.Timeout defaults to the client's
// 30 seconds. A server's fault is a *Failure or a *sandbox.StartError.
func Stdio(ctx context.Context, box *sandbox.Box, command sandbox.Command) ([]string, error) {
	limit := cmp.Or(command.Timeout, defaultTimeout)
	probe, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	process, err := box.Start(probe, command)
	if err != nil {
		return nil, err
	}
	s := listen(process, cancel)
	tools, err := listTools(probe, &mcp.IOTransport{Reader: s.messages, Writer: keptOpen{process.Stdin}})
	if err != nil {
		s.settle(probe)
	}
	late, exited := timedOut(probe), isClosed(process.Done())
	if closeErr := s.close(); closeErr != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), closeErr)
	}
	switch {
	case err == nil:
		return tools, nil
	case s.flooded:
		err = errFlood
	case late:
		err = fmt.Errorf("did not answer within %s", limit)
	case exited:
		exit, _ := process.Wait()
		err = fmt.Errorf("exited with code %d before it listed its tools", exit)
	}
	return nil, s.failure(err)
}

// keptOpen stops the SDK from closing the server's input, so that an exit is always the server's own doing.
type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// A server reads a process's output. Its last three fields may be used after close.
type server struct {
	process  *sandbox.Process
	messages *io.PipeReader
	readers  sync.WaitGroup

	stderr  []byte
	rubbish string
	flooded bool
}

func listen(process *sandbox.Process, stop func()) *server {
	messages, sink := io.Pipe()
	s := &server{process: process, messages: messages}
	s.readers.Go(func() {
		defer sink.Close()
		s.flooded = s.sift(sink)
		if s.flooded {
			stop()
		}
	})
	s.readers.Go(func() {
		chunk := make([]byte, stderrKept)
		for {
			n, err := process.Stderr.Read(chunk)
			s.stderr = append(s.stderr, chunk[:n]...)
			s.stderr = s.stderr[max(0, len(s.stderr)-stderrKept):]
			if err != nil {
				return
			}
		}
	})
	return s
}

// sift passes on only the lines that are messages. A banner on stdout would end the SDK's session, although the
// server works.
func (s *server) sift(sink io.Writer) (flooded bool) {
	stdout := &io.LimitedReader{R: s.process.Stdout, N: maxTraffic}
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxTraffic+1)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if isMessage(line) {
			_, _ = sink.Write(append(slices.Clip(line), '\n')) // fails once the session is over
		} else if s.rubbish == "" {
			s.rubbish = printable(string(line[:min(len(line), stderrKept)]))
		}
	}
	return stdout.N == 0
}

func isMessage(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("{")) {
		return false
	}
	_, err := jsonrpc.DecodeMessage(line)
	return err == nil
}

// settle waits a moment for a failing server's exit and last words.
func (s *server) settle(ctx context.Context) {
	s.messages.Close()
	quiet := make(chan struct{})
	go func() {
		s.readers.Wait()
		<-s.process.Done()
		close(quiet)
	}()
	select {
	case <-quiet:
	case <-ctx.Done():
	case <-time.After(exitGrace):
	}
}

func (s *server) close() error {
	s.messages.Close()
	err := s.process.Close()
	s.readers.Wait()
	return err
}

func (s *server) failure(cause error) *Failure {
	f := &Failure{Stderr: secret.Redact(string(s.stderr)), Shimmed: s.process.Shimmed(), message: "the server " + printable(cause.Error())}
	if s.rubbish != "" {
		f.message += "; it printed text that is not MCP: " + s.rubbish
	}
	if line := lastWords(f.Stderr); line != "" {
		f.message += "; its last words: " + printable(line)
	}
	return f
}

// lastWords is the last line, except after a crash of Node, which ends with its own version.
func lastWords(stderr string) string {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	last := lines[len(lines)-1]
	if strings.HasPrefix(last, "Node.js v") {
		for _, line := range slices.Backward(lines) {
			if strings.Contains(line, "Error") && !strings.HasPrefix(line, " ") {
				return line
			}
		}
	}
	return last
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
