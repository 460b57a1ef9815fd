package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hsync/agent/internal/digests"
	"hsync/agent/internal/local"
	"hsync/internal/durable"
	"hsync/transport"
)

// readFile reads a file that the owner named.
func readFile(path string) ([]byte, error) {
	data, err := local.ReadRegular(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", path)
	}
	return data, err
}

// ExportDigest writes this host's digest to a file, for `parity --with` on a machine it cannot reach.
func (h *Host) ExportDigest(ctx context.Context, path string) (Fingerprint, error) {
	rules, err := h.policy()
	if err != nil {
		return Fingerprint{}, err
	}
	captured, err := h.capture(rules)
	if err != nil {
		return Fingerprint{}, err
	}
	digest, err := digests.Make(ctx, h.machine, captured, rules)
	if err != nil {
		return Fingerprint{}, err
	}
	signer, done, err := h.signer()
	if err != nil {
		return Fingerprint{}, err
	}
	defer done()
	data, err := digests.Export(signer, digest, h.machine)
	if err != nil {
		return Fingerprint{}, err
	}
	return fingerprintOf(captured.Fingerprint()), durable.WriteFile(path, data, 0o600)
}

// signer is this host's key, or before init one made for the occasion.
func (h *Host) signer() (fleet *transport.Fleet, done func(), err error) {
	if paired, err := h.paired(); paired || err != nil {
		return h.fleet, func() {}, err
	}
	dir, err := os.MkdirTemp(h.machine.StateDir, "key")
	if err != nil {
		return nil, nil, err
	}
	done = func() { os.RemoveAll(dir) }
	if fleet, err = transport.Create(dir, transport.Options{Name: defaultName()}); err != nil {
		done()
	}
	return fleet, done, err
}
