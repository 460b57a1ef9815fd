package digests

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"hsync/agent/internal/intent"
	"hsync/agent/internal/wire"
	"hsync/agent/internal/workspace"
	"hsync/checks/portable"
	"hsync/diffing"
	"hsync/internal/secret"
	"hsync/parity"
	"hsync/snapshots"
	"hsync/transport"
)

type getter func(snapshots.ID) ([]byte, error)

// Column turns a digest whose objects are in the store into a host to compare. If they are not all there it fails,
// but still gives the host's facts and results.
func Column(name string, digest wire.Digest, ws *workspace.Workspace) (parity.Host, error) {
	host, err := column(name, digest, ws.State.Objects.Get, ws.State.Objects.ReadTree)
	host.Settings, _ = ws.State.Objects.Get(host.Tree.Get(portable.SettingsFile).ID) // Without it, any difference counts.
	host.Normal = func(id snapshots.ID) (uint64, bool) {
		data, err := ws.State.Objects.Get(id)
		return diffing.Normal(data), err == nil
	}
	return host, err
}

// Judged is a host to compare without its files and components.
func Judged(name string, digest wire.Digest) parity.Host {
	return parity.Host{Name: name, Facts: digest.Facts, Results: digest.Results, Behaviour: digest.Behaviour, Tools: digest.Tools}
}

func column(name string, digest wire.Digest, get getter, readTree func(snapshots.ID) (snapshots.Tree, error)) (_ parity.Host, err error) {
	host := Judged(name, digest)
	if host.Components, err = decodeComponents(digest.Components, get); err == nil {
		host.Tree, err = readTree(digest.Tree)
	}
	return host, err
}

// Export writes the digest of a captured harness as a file to carry by hand.
func Export(ctx context.Context, fleet *transport.Fleet, ws *workspace.Workspace, captured workspace.Capture) ([]byte, error) {
	rules := captured.Scope.Rules
	digest, err := describe(ctx, ws, captured, workspace.Live{Policy: rules, CachedOnly: true}, intent.Peek(ws.State, rules), false)
	if err != nil {
		return nil, err
	}
	digest.Intent = nil // Its components have all that is compared.
	host, err := Column("", digest, ws)
	if err != nil {
		return nil, err
	}
	file := wire.DigestFile{Format: wire.Format, Roster: fleet.Roster(), Normal: map[string]uint64{}}
	if file.Digest, err = fleet.Sign(wire.DigestPurpose, secret.Scrub(ws.Redactor(), digest)); err != nil {
		return nil, err
	}
	_, components := encodeComponents(host.Components)
	file.Objects = slices.AppendSeq(components, maps.Values(host.Tree.Encode()))
	for _, entry := range host.Tree.All() {
		if hash, known := host.Normal(entry.ID); known {
			file.Normal[entry.ID.String()] = hash
		}
	}
	return wire.Encode(file), nil
}

// Import reads what Export wrote. The file vouches only for itself, so it can be compared with but gives no verdict.
func Import(data []byte) (parity.Host, time.Time, error) {
	var file wire.DigestFile
	err := wire.Decode(data, &file)
	if newer := wire.Readable("it", file.Format); newer != nil {
		return parity.Host{}, time.Time{}, newer
	}
	if err != nil || file.Format == 0 {
		return parity.Host{}, time.Time{}, errors.New("it is damaged, or was not made by `hsync digest`")
	}
	entry, err := open(file.Roster, file.Digest.Signer, file.Digest)
	if err != nil {
		return parity.Host{}, time.Time{}, err
	}
	objects := map[snapshots.ID][]byte{}
	for _, object := range file.Objects {
		objects[snapshots.Sum(object)] = object
	}
	signer, _ := file.Roster.Find(string(file.Digest.Signer))
	get := func(id snapshots.ID) ([]byte, error) {
		if object, ok := objects[id]; ok {
			return object, nil
		}
		return nil, errors.New("it is damaged: a part is missing")
	}
	host, err := column(signer.Name, entry.Digest, get, func(root snapshots.ID) (snapshots.Tree, error) { return snapshots.ReadTree(root, get) })
	host.Normal = func(id snapshots.ID) (uint64, bool) {
		hash, known := file.Normal[id.String()]
		return hash, known
	}
	return host, entry.Time, err
}
