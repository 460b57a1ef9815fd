package transport

import (
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// A code is 20 characters of Crockford's base 32, which is 100 bits, written in groups of five.
const (
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength   = 20
	codeGroup    = 5
	// spentKept is how long past its expiry an invite is kept, to tell its holder why it fails.
	spentKept = 24 * time.Hour
)

const (
	roleJoiner  = "joiner"
	roleInviter = "inviter"
)

type invite struct {
	Secret  []byte    `cbor:"secret"`
	Expires time.Time `cbor:"expires"`
	Used    bool      `cbor:"used,omitempty"`
}

// Invite makes a code with which one machine can join through this host's agent, until ttl has passed.
func (f *Fleet) Invite(ttl time.Duration) (code string, err error) {
	if ttl <= 0 {
		return "", errors.New("an invite must last longer than zero seconds")
	}
	code = newCode()
	err = f.update(context.Background(), func(s *state) error {
		s.Invites = slices.DeleteFunc(s.Invites, func(i invite) bool { return time.Since(i.Expires) > spentKept })
		s.Invites = append(s.Invites, invite{Secret: must(secretOf(code)), Expires: time.Now().Add(ttl)})
		return s.Roster.mayAdmit(f.id)
	})
	if err != nil {
		return "", err
	}
	return code, nil
}

func newCode() string {
	var code strings.Builder
	for i, b := range randomBytes(codeLength) {
		if i > 0 && i%codeGroup == 0 {
			code.WriteByte('-')
		}
		code.WriteByte(codeAlphabet[int(b)%len(codeAlphabet)])
	}
	return code.String()
}

// secretOf reads a code as a person types or pastes it.
func secretOf(typed string) ([]byte, error) {
	code := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Pd, unicode.Cf) {
			return -1
		}
		return unicode.ToUpper(r)
	}, typed)
	code = strings.NewReplacer("O", "0", "I", "1", "L", "1", "U", "V").Replace(code)
	for _, r := range code {
		if !strings.ContainsRune(codeAlphabet, r) {
			return nil, fmt.Errorf("an invite code has only letters, digits and dashes, not %q", r)
		}
	}
	if len(code) != codeLength {
		return nil, fmt.Errorf("an invite code has %d letters and digits, and this one has %d", codeLength, len(code))
	}
	sum := sha256.Sum256([]byte("hsync invite 1 " + code))
	return sum[:], nil
}

// proof shows knowledge of a code on one TLS connection. A relay has two, so it cannot pass a proof on.
func proof(secret []byte, role string, c *tls.ConnectionState) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(must(c.ExportKeyingMaterial("EXPORTER-hsync-pairing", []byte(role), sha256.Size)))
	return mac.Sum(nil)
}

type pairRequest struct {
	Proof  []byte   `cbor:"proof"`
	Name   string   `cbor:"name"`
	Chosen bool     `cbor:"chosen,omitempty"` // refuse the name if it is taken, rather than vary it
	Addrs  []string `cbor:"addrs"`
}

// pairReply is empty for a wrong code.
type pairReply struct {
	Proof   []byte `cbor:"proof,omitempty"`
	Refusal string `cbor:"refusal,omitempty"`
	News    *news  `cbor:"news,omitempty"`
}

// admit is the inviter's side of pairing.
func (f *Fleet) admit(ctx context.Context, c *tls.ConnectionState, remote string, request pairRequest) pairReply {
	proved := func(i invite) bool { return hmac.Equal(request.Proof, proof(i.Secret, roleJoiner, c)) }
	invites := f.current().Invites
	known := slices.IndexFunc(invites, proved)
	if known < 0 {
		return pairReply{}
	}
	reply := pairReply{Proof: proof(invites[known].Secret, roleInviter, c)}
	joined := idOf(peerKey(c))
	err := f.update(ctx, func(s *state) error { return s.admit(f.key, proved, peerKey(c), request) })
	if err != nil {
		reply.Refusal = err.Error()
		return reply
	}
	f.book.saw(joined)
	f.book.learn(ctx, f.Roster(), map[HostID][]string{joined: withObserved(request.Addrs, remote)})
	reply.News = new(f.newsFor(joined))
	return reply
}

// admit spends the invite that a machine has proved, and adds its key to the roster.
func (s *state) admit(own ed25519.PrivateKey, proved func(invite) bool, key ed25519.PublicKey, request pairRequest) (err error) {
	self, join := idOf(publicOf(own)), joining(key, request.Name)
	i := slices.IndexFunc(s.Invites, proved)
	_, taken := s.Roster.Find(request.Name)
	switch {
	case i >= 0 && s.Invites[i].Used:
		return errors.New("that invite was already used: run `hsync invite` again")
	case i < 0 || time.Now().After(s.Invites[i].Expires):
		return errors.New("that invite has expired: run `hsync invite` again")
	case join.Host == self:
		return errors.New("that invite is this host's own: run `hsync join` on the other machine")
	case s.Roster.removed[join.Host]:
		return errors.New("this host's key was removed from that fleet: stop its agent and join with --new-key")
	case taken && request.Chosen:
		return fmt.Errorf("the fleet already has a host named %s: choose another with --name", request.Name)
	}
	if s.Dispute != nil {
		return errDisputedThere
	}
	if err := s.Roster.mayAdmit(self); err != nil {
		return err
	}
	s.Invites[i].Used = true
	s.Roster, err = s.Roster.with(own, join)
	return err
}
