package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// A call is an HTTP/1.1 POST to /METHOD with a CBOR body. Any answer but 200 has a line of text as its body.
const (
	protocol       = 1
	protocolHeader = "Hsync-Protocol"

	// MaxBody is the largest encoded request or reply, in bytes.
	MaxBody = 32 << 20
	// maxStrangerBody applies until the other end has shown that it is a member.
	maxStrangerBody = 2 << 20
	maxHeader       = 8 << 10
)

// Methods that transport answers itself.
const (
	methodPair    = "transport.pair"
	methodCatchUp = "transport.catch-up"
	methodHello   = "transport.hello"
)

// Why a call failed, for [errors.Is]. Any other failure of a handler arrives as its text.
var (
	ErrRefused      = errors.New("connection refused")
	ErrTimeout      = errors.New("timed out")
	ErrNotInRoster  = errors.New("not in the roster")
	ErrIncompatible = errors.New("incompatible version")
)

// errStranger is a peer's refusal of this host's key.
var errStranger = fmt.Errorf("this host is %w of the other: it was removed, or the other has left the fleet", ErrNotInRoster)

func encodeBody(v any) ([]byte, error) {
	body, err := Encode(v)
	if len(body) > MaxBody {
		return nil, tooLarge(MaxBody)
	}
	return body, err
}

func readBody(r io.Reader, length, limit int64) ([]byte, error) {
	if length > limit {
		return nil, tooLarge(limit)
	}
	body, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(body)) > limit {
		return nil, tooLarge(limit)
	}
	return body, err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the message is over the limit of %d MiB", limit>>20)
}

func newRequest(ctx context.Context, method string, body []byte) *http.Request {
	r := must(http.NewRequestWithContext(ctx, http.MethodPost, "https://hsync/"+url.PathEscape(method), bytes.NewReader(body)))
	r.Header.Set(protocolHeader, strconv.Itoa(protocol))
	// This lets net/http send again when a kept connection turns out to be dead. It is not transmitted.
	r.Header["Idempotency-Key"] = nil
	return r
}

// replyError turns an answer that is no reply into an error.
func replyError(r *http.Response, body []byte) error {
	switch theirs, err := strconv.Atoi(r.Header.Get(protocolHeader)); {
	case err != nil:
		return errors.New("the answer is not from an hsync agent")
	case theirs > protocol:
		return fmt.Errorf("%w: the other host speaks protocol %d and this one %d; upgrade hsync on this host", ErrIncompatible, theirs, protocol)
	case theirs < protocol:
		return fmt.Errorf("%w: the other host speaks protocol %d and this one %d; upgrade hsync on the other host", ErrIncompatible, theirs, protocol)
	}
	switch r.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusForbidden:
		return errStranger
	case http.StatusNotFound:
		return fmt.Errorf("%w: the other host does not know %q; upgrade hsync on the other host", ErrIncompatible, r.Request.URL.Path[1:])
	}
	return errors.New(printable(string(body)))
}
