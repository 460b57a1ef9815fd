package transport

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"filippo.io/age"

	"hsync/internal/codec"
)

// A machine that never meets its inviter leaves a request, and later finds the answer. Both are encrypted under the
// invite code, which proves each side to the other.

const applicationDomain = "hsync application 1"

// codeWork is scrypt's cost, as a power of two. A code is random, and needs no stretching.
const codeWork = 8

type application struct {
	Key     []byte      `cbor:"key"`
	Request pairRequest `cbor:"request"`
}

type admission struct {
	Applicant HostID `cbor:"applicant"`
	Inviter   HostID `cbor:"inviter"`
	Refusal   string `cbor:"refusal,omitempty"`
	Roster    claim  `cbor:"roster"`
}

func inviteTag(secret []byte) string { return hashOf([]any{"invite", secret})[:tagLength] }

func encryptUnder(secret []byte, v any) ([]byte, error) {
	data, err := codec.Marshal(v)
	if err != nil {
		return nil, err
	}
	recipient := must(age.NewScryptRecipient(hex.EncodeToString(secret)))
	recipient.SetWorkFactor(codeWork)
	return encrypt(recipient, data)
}

func decryptUnder(secret, sealed []byte, into any) error {
	identity := must(age.NewScryptIdentity(hex.EncodeToString(secret)))
	identity.SetMaxWorkFactor(codeWork)
	data, err := decrypt(identity, sealed)
	if err != nil || codec.UnmarshalSmall(data, into) != nil {
		return ErrStray
	}
	return nil
}

// Applicant is a machine that asks to join.
type Applicant struct {
	joiner
	dir    string
	newKey bool
}

func pendingFile(dir string) *file[state] {
	return &file[state]{path: filepath.Join(dir, "joining.cbor"), disposable: true}
}

// Apply is the first half of [Join]. The key that it asks with is kept apart, and is the same for the same code.
func Apply(ctx context.Context, dir string, o Options, code string) (*Applicant, error) {
	secret, err := secretOf(code)
	if err != nil {
		return nil, err
	}
	j, err := newJoiner(dir, o)
	if err != nil {
		return nil, err
	}
	j.secret, j.request.Chosen = secret, o.Name != ""
	err = pendingFile(dir).update(ctx, func(pending *state) error {
		if !pending.whole() || len(pending.Invites) != 1 || !bytes.Equal(pending.Invites[0].Secret, secret) {
			*pending = j.state
			pending.Invites = []invite{{Secret: secret}}
		}
		j.state.Seed = pending.Seed
		return nil
	})
	return &Applicant{joiner: j, dir: dir, newKey: o.NewKey}, err
}

func (a *Applicant) id() HostID { return idOf(publicOf(a.state.key())) }

// Tag stands for the applicant and what it asks in the names of files, and InviteTag for its invite.
func (a *Applicant) Tag() string {
	return hashOf([]any{"applicant", a.secret, a.id(), a.request.Name})[:tagLength]
}

// InviteTag is one of the inviter's [Fleet.InviteTags].
func (a *Applicant) InviteTag() string { return inviteTag(a.secret) }

// Request is for [Fleet.Admit].
func (a *Applicant) Request() ([]byte, error) {
	key := a.state.key()
	return encryptUnder(a.secret, sign(key, applicationDomain, must(codec.Marshal(application{publicOf(key), a.request}))))
}

// Accept takes the inviter's answer, and is the second half of [Join].
func (a *Applicant) Accept(ctx context.Context, reply []byte) (*Fleet, error) {
	var answer admission
	if err := decryptUnder(a.secret, reply, &answer); err != nil || answer.Applicant != a.id() {
		return nil, ErrStray
	}
	if answer.Refusal != "" {
		return nil, errors.New(printable(answer.Refusal))
	}
	if a.newKey {
		unlock, err := lockOutAgent(a.dir)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	// Hosts settle on one gossip key when they first meet.
	gossip := gossipKey{Epoch: len(answer.Roster.Ages), Key: randomBytes(gossipKeySize)}
	if err := a.save(ctx, a.dir, welcome{inviter: answer.Inviter, news: news{claim: answer.Roster, Gossip: gossip}}); err != nil {
		return nil, err
	}
	_ = os.Remove(pendingFile(a.dir).path) // It has nothing that the fleet's file lacks.
	return Open(a.dir)
}

// InviteTags stand for this host's invites, spent ones included.
func (f *Fleet) InviteTags() (tags []string) {
	for _, i := range f.current().Invites {
		tags = append(tags, inviteTag(i.Secret))
	}
	return tags
}

// Admit answers a request to join with one of this host's invites. A refusal is an answer too.
func (f *Fleet) Admit(ctx context.Context, tag string, request []byte) (reply []byte, err error) {
	tagged := func(i invite) bool { return inviteTag(i.Secret) == tag }
	invites := f.current().Invites
	at := slices.IndexFunc(invites, tagged)
	var signed Signed
	var asks application
	if at < 0 || decryptUnder(invites[at].Secret, request, &signed) != nil || codec.UnmarshalSmall(signed.Body, &asks) != nil ||
		!signed.verify(asks.Key, applicationDomain) {
		return nil, ErrStray
	}
	key := ed25519.PublicKey(asks.Key)
	answer := admission{Applicant: idOf(key), Inviter: f.id}
	var refused error
	// One that is in already has lost its answer.
	if !invites[at].Used || !f.Roster().has(answer.Applicant) {
		err = f.update(ctx, func(s *state) error {
			refused = s.admit(f.key, tagged, key, asks.Request)
			return refused
		})
	}
	switch {
	case refused != nil:
		answer.Refusal = refused.Error()
	case err != nil:
		return nil, err
	default:
		answer.Roster = f.current().claim(time.Now())
	}
	return encryptUnder(invites[at].Secret, answer)
}
