package repocheck

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"hsync/agent/gate"
	"hsync/agent/internal/gitsource"
	"hsync/agent/internal/judge"
	"hsync/agent/internal/state"
	"hsync/agent/internal/wire"
	"hsync/agent/reports"
	"hsync/internal/charset"
	"hsync/snapshots"
	"hsync/transport"
)

const (
	attachedPurpose = "attached receipt"
	// pemType makes the file text, which no conversion of line endings can damage.
	pemType = "HSYNC RECEIPT"
)

// attached is a member's word that a receipt is for exactly these files of a repository. The verdicts name a portable
// tree, which leaves out each host's own values, and which only a member can work out.
type attached struct {
	Format  int          `cbor:"format"`
	Receipt []byte       `cbor:"receipt"`
	Policy  snapshots.ID `cbor:"policy"`
	// Content names every file of the commit but the receipt.
	Content snapshots.ID `cbor:"content"`
	// Judged is the harness in it that the hosts judged.
	Judged string `cbor:"judged"`
}

// Attach writes a green receipt into the repository, for the commit that source names, by default HEAD.
func Attach(ctx context.Context, g *gate.Gate, receiptFile string, source gate.Source) (Written, error) {
	source.Rev = cmp.Or(source.Rev, "HEAD")
	repo, layout, err := g.OpenRepo(ctx, source.Rev, source)
	if err != nil {
		return Written{}, err
	}
	source.Rev, err = repo.Commit(ctx, source.Rev) // A branch could move between the steps below.
	if err != nil {
		return Written{}, err
	}
	named := layout.Override()
	statement := attached{Format: wire.Format, Judged: fmt.Sprintf("the %s harness in %s", named.As, named.Harness)}
	if statement.Receipt, err = greenReceipt(ctx, g, receiptFile, source); err != nil {
		return Written{}, err
	}
	if statement.Content, err = repo.ContentID(ctx, source.Rev, ReceiptFile); err != nil {
		return Written{}, err
	}
	accepted, _, err := g.State.Policy.InForce()
	if err != nil {
		return Written{}, err
	}
	statement.Policy = accepted.ID()
	signed, err := g.State.Member.Sign(attachedPurpose, statement)
	if err != nil {
		return Written{}, err
	}
	data := pem.EncodeToMemory(&pem.Block{Type: pemType, Bytes: wire.Encode(signed)})
	return Written{ReceiptFile, publicHosts(g.State.Member.Roster())}, writeInto(repo, ReceiptFile, data)
}

func greenReceipt(ctx context.Context, g *gate.Gate, file string, source gate.Source) ([]byte, error) {
	report, err := g.VerifyReceipt(ctx, file, &source)
	switch {
	case err != nil:
		return nil, err
	case report.Problem != "":
		return nil, reports.Refusal("the receipt does not stand: " + report.Problem)
	case !report.Green:
		return nil, reports.Refusal(fmt.Sprintf("the receipt is not green, but %s", report.Outcome))
	}
	return state.ReadNamed(file)
}

// Verified says whether a commit has a receipt that stands.
type Verified struct {
	Green bool `json:"green"`
	// Problem says why it does not.
	Problem string `json:"problem,omitempty"`
	Commit  string `json:"commit"`
	Judged  string `json:"judged,omitempty"`
	// Hosts are those that were green, and Absent the optional ones that gave no verdict.
	Hosts   []string  `json:"hosts"`
	Absent  []string  `json:"absent,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// Verify checks the receipt in rev against the roster in base, where a change cannot put its own. It needs no host.
func Verify(ctx context.Context, folder, base, rev string, now time.Time) (Verified, error) {
	repo, err := gitsource.Open(ctx, folder)
	if err != nil {
		return Verified{}, err
	}
	roster, err := rosterAt(ctx, repo, base)
	if err != nil {
		return Verified{}, err
	}
	commit, err := repo.Commit(ctx, rev)
	if err != nil {
		return Verified{}, err
	}
	content, err := repo.ContentID(ctx, commit, ReceiptFile)
	if err != nil {
		return Verified{}, err
	}
	data, err := readAt(ctx, repo, commit, ReceiptFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Verified{Commit: commit, Hosts: []string{}, Problem: "the commit has no " + ReceiptFile}, nil
	}
	if err != nil {
		return Verified{}, err
	}
	verified, err := openAttached(data, roster, content, now)
	if err != nil {
		verified = Verified{Hosts: []string{}, Problem: err.Error()}
	}
	verified.Commit = commit
	return verified, nil
}

func rosterAt(ctx context.Context, repo *gitsource.Repo, base string) (transport.Roster, error) {
	commit, err := repo.Commit(ctx, base)
	if err != nil {
		return transport.Roster{}, fmt.Errorf("--base: %w", err)
	}
	data, err := readAt(ctx, repo, commit, RosterFile)
	if errors.Is(err, fs.ErrNotExist) {
		return transport.Roster{}, fmt.Errorf("%s has no %s: write it with `hsync receipt roster`, and commit it there first", base, RosterFile)
	}
	var roster transport.Roster
	if err == nil {
		roster, err = parseRoster(data)
	}
	if err != nil {
		return roster, fmt.Errorf("%s in %s: %w", RosterFile, base, err)
	}
	return roster, nil
}

func readAt(ctx context.Context, repo *gitsource.Repo, commit, name string) ([]byte, error) {
	files := repo.At(ctx, commit)
	defer files.Close()
	return state.ReadRegular(files, name)
}

func openAttached(data []byte, roster transport.Roster, content snapshots.ID, now time.Time) (Verified, error) {
	var signed transport.Signed
	block, _ := pem.Decode(charset.Decode(data))
	if block == nil || wire.Decode(block.Bytes, &signed) != nil {
		return Verified{}, errors.New("it is damaged, or was not written by `hsync receipt attach`")
	}
	var statement attached
	if _, err := roster.Open(attachedPurpose, signed, &statement); err != nil {
		return Verified{}, err
	}
	if err := wire.Readable("it", statement.Format); err != nil {
		return Verified{}, err
	}
	if statement.Content != content {
		return Verified{}, errors.New("it is for other files than this commit has")
	}
	receipt, poll, err := judge.OpenReceipt(statement.Receipt, roster, statement.Policy, now)
	if err != nil {
		return Verified{}, err
	}
	if poll.Status() != wire.Green {
		return Verified{}, errors.New("not every required host is green in it")
	}
	verified := Verified{Green: true, Judged: statement.Judged, Expires: judge.Expiry(receipt, poll).Truncate(time.Second)}
	for _, reply := range poll.Replies {
		if reply.Status() == wire.Green {
			verified.Hosts = append(verified.Hosts, reply.Host.Name)
		} else {
			verified.Absent = append(verified.Absent, reply.Host.Name)
		}
	}
	return verified, nil
}
