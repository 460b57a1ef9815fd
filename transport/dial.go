package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"hsync/transport/internal/lan"
)

const (
	dialTimeout = 8 * time.Second
	// dialStagger is how long one address is given before the next is tried beside it.
	dialStagger = 200 * time.Millisecond
	// refusalGrace is how long the other addresses get once the likeliest has said no. Some lead nowhere.
	refusalGrace = 1500 * time.Millisecond
)

// More reasons why a call fails, for [errors.Is].
var (
	ErrNoAddress   = errors.New("no address is known for it")
	ErrUnreachable = errors.New("no route to host")
	// ErrBusy is the kind of ErrTimeout that no firewall or stopped agent explains.
	ErrBusy = errors.New("its agent was reached, but did not answer in time")
)

var errWrongHost = errors.New("another host answers")

// dial connects to whichever address first proves the host's key: the one that last worked, those that mDNS offers,
// or the rest of those saved.
func (f *Fleet) dial(ctx context.Context, to HostID) (*tls.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	config, listen := f.pinned(to), f.current().Listen
	if to == f.id {
		return dialTLS(ctx, lan.Local(listen), config)
	}
	saved := f.book.contact(to).Addrs
	var attempts []attempt
	for _, addr := range saved {
		attempts = append(attempts, dialing(addr, config))
	}
	return race(ctx, slices.Insert(attempts, min(1, len(attempts)), func(ctx context.Context) (*tls.Conn, error) {
		var found []attempt
		for _, agent := range f.browser.Browse(ctx, listen) {
			if HostID(agent.ID) == to && !slices.Contains(saved, agent.Addr) {
				found = append(found, dialing(agent.Addr, config))
			}
		}
		return race(ctx, found)
	}))
}

// pinned accepts only the key of one host.
func (f *Fleet) pinned(id HostID) *tls.Config {
	config := f.tls().Clone()
	config.VerifyConnection = func(c tls.ConnectionState) error {
		if idOf(peerKey(&c)) != id {
			return errWrongHost
		}
		return nil
	}
	return config
}

type attempt func(context.Context) (*tls.Conn, error)

func dialing(addr string, config *tls.Config) attempt {
	return func(ctx context.Context) (*tls.Conn, error) { return dialTLS(ctx, addr, config) }
}

// race starts attempts in turn and returns the first connection, or else the error of the first attempt.
func race(ctx context.Context, attempts []attempt) (*tls.Conn, error) {
	if len(attempts) == 0 {
		return nil, ErrNoAddress
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, lost, over := make(chan *tls.Conn), make(chan struct{}, len(attempts)), make(chan struct{})
	defer close(over)
	errs := make([]error, len(attempts))
	run := func(i int) {
		conn, err := attempts[i](ctx)
		if err != nil {
			if i == 0 && (errors.Is(err, ErrRefused) || errors.Is(err, errWrongHost)) {
				time.AfterFunc(refusalGrace, cancel)
			}
			errs[i] = err
			lost <- struct{}{}
			return
		}
		select {
		case won <- conn:
		case <-over:
			_ = conn.Close()
		}
	}
	for started, failed := 0, 0; failed < len(attempts); {
		var next <-chan time.Time
		if started < len(attempts) {
			go run(started)
			started++
			next = time.After(dialStagger)
		}
		select {
		case conn := <-won:
			return conn, nil
		case <-lost:
			failed++
		case <-next:
		}
	}
	return nil, errs[0]
}

func dialTLS(ctx context.Context, addr string, config *tls.Config) (*tls.Conn, error) {
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", addr)
	switch {
	case err == nil:
		return conn.(*tls.Conn), nil
	case lan.IsRefused(err):
		err = fmt.Errorf("%w at %s: its agent is not running, or a firewall rejects that port", ErrRefused, addr)
	case errors.Is(err, errWrongHost):
		err = fmt.Errorf("%w at %s", errWrongHost, addr)
	case isTimeout(err):
		err = fmt.Errorf("%w at %s: it is asleep, or a firewall blocks that port", ErrTimeout, addr)
	case lan.IsUnreachable(err):
		err = fmt.Errorf("%w at %s: it is asleep, or a firewall blocks that port", ErrUnreachable, addr)
	default:
		err = dialError{fmt.Errorf("cannot reach %s: %w", addr, lan.Cause(err))}
	}
	return nil, err
}

// dialError is a failure to connect that has no name of its own.
type dialError struct{ error }

func (e dialError) Unwrap() error { return e.error }

// NotReached reports whether a call failed before it got to the host's agent. On another network, a host's address may
// lead anywhere.
func NotReached(err error) bool {
	_, other := errors.AsType[dialError](err)
	is := func(kind error) bool { return errors.Is(err, kind) }
	return !is(ErrBusy) && (other || slices.ContainsFunc([]error{ErrTimeout, ErrRefused, ErrUnreachable, ErrNoAddress, errWrongHost}, is))
}

func isTimeout(err error) bool {
	var e net.Error
	return errors.As(err, &e) && e.Timeout()
}

// deadlineError reads as ErrTimeout and is also the context's own error.
type deadlineError struct{}

func (deadlineError) Error() string   { return ErrTimeout.Error() }
func (deadlineError) Unwrap() []error { return []error{ErrTimeout, context.DeadlineExceeded} }

// explain puts the failure of an exchange into plain words.
func explain(ctx context.Context, err error) error {
	var op *net.OpError
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case ctx.Err() != nil, isTimeout(err):
		return deadlineError{}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, &op) && op.Op != "dial":
		return errors.New("the connection was lost before an answer came")
	}
	return err
}
