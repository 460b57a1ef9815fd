package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"hsync/internal/codec"
)

// Hosts that are never on together leave each other files. Each is encrypted to the one host that it is for, under
// the key that the roster already has.

const (
	sealDomain  = "hsync letter 1"
	sealVersion = 1
	// maxOpened leaves room for a batch of objects that ends with the largest.
	maxOpened = 96 << 20
)

// ErrStray reports a file that no member has sealed for this host. Anyone may have put it there.
var ErrStray = errors.New("it is not from a member, or not for this host")

var sealedDecompressor = codec.Decompressor{Limit: maxOpened}

// envelope is the signed body of a sealed message. It brings the roster, as every meeting of two hosts does.
type envelope struct {
	Version int       `cbor:"version"`
	To      HostID    `cbor:"to"`
	Time    time.Time `cbor:"time"`
	Roster  claim     `cbor:"roster"`
	Message []byte    `cbor:"message"`
}

// Tag stands for a host in the name of a file. It is another in each fleet, and tells an outsider nothing.
func (r Roster) Tag(id HostID) string { return hashOf([]any{"tag", r.Fleet(), id})[:tagLength] }

const tagLength = 12

// Encrypt compresses data, and makes it readable to one member alone. It does not say who made it.
func (f *Fleet) Encrypt(to HostID, data []byte) ([]byte, error) {
	roster := f.Roster()
	if !roster.has(to) {
		return nil, ErrNotInRoster
	}
	key, err := ssh.NewPublicKey(roster.keys[to])
	if err != nil {
		return nil, err
	}
	recipient, err := agessh.NewEd25519Recipient(key)
	if err != nil {
		return nil, err
	}
	return encrypt(recipient, data)
}

// Decrypt reads what was encrypted to this host.
func (f *Fleet) Decrypt(data []byte) ([]byte, error) {
	identity, err := agessh.NewEd25519Identity(f.key)
	if err != nil {
		return nil, err
	}
	return decrypt(identity, data)
}

func encrypt(to age.Recipient, data []byte) ([]byte, error) {
	if len(data) > maxOpened {
		return nil, tooLarge(maxOpened)
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, to)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(codec.Compress(nil, data))
	err = errors.Join(err, w.Close())
	return sealed.Bytes(), err
}

func decrypt(as age.Identity, sealed []byte) ([]byte, error) {
	r, err := age.Decrypt(bytes.NewReader(sealed), as)
	if err != nil {
		return nil, err
	}
	compressed, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return sealedDecompressor.Decompress(compressed)
}

// Seal signs a message for one member, and encrypts it along with the roster.
func (f *Fleet) Seal(to HostID, message []byte) ([]byte, error) {
	if err := errors.Join(f.Copied(), f.Halted(), f.twinned(to)); err != nil {
		return nil, err
	}
	now := time.Now()
	body := must(codec.Marshal(envelope{Version: sealVersion, To: to, Time: now, Roster: f.current().claim(now), Message: message}))
	return f.Encrypt(to, must(codec.Marshal(sign(f.key, sealDomain, body))))
}

// Unseal opens what a member has sealed for this host, and takes in its roster. A message may be old, or come twice.
func (f *Fleet) Unseal(ctx context.Context, sealed []byte) (from HostID, message []byte, err error) {
	data, err := f.Decrypt(sealed)
	var signed Signed
	var e envelope
	if err != nil || codec.Unmarshal(data, &signed) != nil || codec.Unmarshal(signed.Body, &e) != nil {
		return "", nil, ErrStray
	}
	// Its sender may have joined since this host last heard.
	all, err := f.Roster().union(e.Roster.Roster)
	switch {
	case !signed.verify(all.keys[signed.Signer], sealDomain) || e.To != f.id || signed.Signer == f.id:
		return "", nil, ErrStray
	case e.Version > sealVersion:
		return "", nil, fmt.Errorf("%w: a newer hsync wrote it; upgrade hsync on this host", ErrIncompatible)
	case err != nil:
		return "", nil, err
	}
	// A removal has gone on ageing on its way.
	underWay := max(time.Since(e.Time), 0)
	for id := range e.Roster.Ages {
		e.Roster.Ages[id] += underWay
	}
	err = f.absorb(ctx, signed.Signer, news{claim: e.Roster})
	if errors.Is(err, ErrNotInRoster) {
		return "", nil, ErrStray
	}
	if err = errors.Join(err, f.twinned(signed.Signer)); err != nil {
		return "", nil, err
	}
	f.book.sawAt(signed.Signer, time.Now().Add(-underWay))
	return signed.Signer, e.Message, nil
}
