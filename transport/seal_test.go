package transport

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"hsync/internal/codec"
)

func enrolled(t testing.TB, by *Fleet, name string) *Fleet {
	t.Helper()
	f, err := Enrol(t.Context(), by, t.TempDir(), Options{Name: name, Listen: "127.0.0.1:1"})
	check(t, err)
	return f
}

func TestASealedMessageOpensForItsReaderAlone(t *testing.T) {
	mac := create(t, "mac").Fleet
	pc, box := enrolled(t, mac, "pc"), enrolled(t, mac, "box")
	sealed := must(box.Seal(pc.id, []byte("hello")))
	// The PC has not heard of the box, whose letter says how it joined.
	if from, message, err := pc.Unseal(t.Context(), sealed); err != nil || from != box.id || string(message) != "hello" {
		t.Fatalf("it opens as %q from %s: %v", message, from, err)
	}
	passedOn := must(pc.Encrypt(mac.id, must(pc.Decrypt(sealed))))
	check(t, mac.Remove(box.id))
	for name, stray := range map[string][]byte{
		"for another host": sealed, "passed on": passedOn, "from a removed host": must(box.Seal(mac.id, nil)),
		"unsigned": must(pc.Encrypt(mac.id, []byte("hello"))), "cut short": must(pc.Seal(mac.id, nil))[:300],
	} {
		if _, _, err := mac.Unseal(t.Context(), stray); !errors.Is(err, ErrStray) {
			t.Errorf("a message that is %s gives %v", name, err)
		}
	}
	if _, err := mac.Seal(box.id, nil); !errors.Is(err, ErrNotInRoster) {
		t.Errorf("sealing for a removed host gives %v", err)
	}
}

func TestARivalRemovalThatWasLongOnItsWayStillOpensADispute(t *testing.T) {
	mac := create(t, "mac").Fleet
	thief, pc := enrolled(t, mac, "thief"), enrolled(t, mac, "pc")
	check(t, Meet(t.Context(), thief, mac))
	check(t, errors.Join(mac.Remove(thief.id), thief.Remove(mac.id)))
	late := must(mac.Seal(pc.id, nil))
	time.Sleep(20 * time.Millisecond) // Some clocks are coarse.
	_, _, err := pc.Unseal(t.Context(), must(thief.Seal(pc.id, nil)))
	check(t, err)
	time.Sleep(100 * time.Millisecond)
	if _, _, err := pc.Unseal(t.Context(), late); !errors.Is(err, ErrDisputed) || len(pc.Disputed()) != 2 {
		t.Errorf("the owner's letter gives %v", err)
	}
}

func TestAnInviteByLetterWorksOnce(t *testing.T) {
	mac := create(t, "mac").Fleet
	code := must(mac.Invite(time.Hour))
	apply := func(dir, name, code string) *Applicant {
		return must(Apply(t.Context(), dir, Options{Name: name, Listen: "127.0.0.1:1"}, code))
	}
	answer := func(a *Applicant) ([]byte, error) {
		return mac.Admit(t.Context(), mac.InviteTags()[0], must(a.Request()))
	}
	if _, err := answer(apply(t.TempDir(), "guess", newCode())); !errors.Is(err, ErrStray) {
		t.Errorf("a wrong code gives %v", err)
	}
	dir, second := t.TempDir(), apply(t.TempDir(), "second", code)
	must(answer(apply(dir, "pc", code))) // This answer is lost.
	welcome := must(answer(apply(dir, "pc", code)))
	if _, err := second.Accept(t.Context(), welcome); !errors.Is(err, ErrStray) {
		t.Errorf("another's welcome gives %v", err)
	}
	_, err := second.Accept(t.Context(), must(answer(second)))
	wantError(t, err, "already used")
	pc, err := apply(dir, "pc", code).Accept(t.Context(), welcome)
	check(t, err)
	wantNames(t, pc.Roster(), names(mac.Roster()))
	if len(mac.Roster().Hosts()) != 2 {
		t.Errorf("the roster is %s", names(mac.Roster()))
	}
}

// FuzzUnseal has its input read as a file, as what a file decrypts to, and as what a member has signed.
func FuzzUnseal(f *testing.F) {
	mac := create(f, "mac").Fleet
	pc := enrolled(f, mac, "pc")
	sealed := must(mac.Seal(pc.id, []byte("hello")))
	var signed Signed
	check(f, codec.Unmarshal(must(pc.Decrypt(sealed)), &signed))
	f.Add(sealed)
	f.Add(must(pc.Decrypt(sealed)))
	f.Add(signed.Body)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, forged := range [][]byte{data, must(mac.Encrypt(pc.id, data))} {
			if _, message, err := pc.Unseal(t.Context(), forged); err == nil && !bytes.Equal(message, []byte("hello")) {
				t.Errorf("%q passes for signed", message)
			}
		}
		_, _, _ = pc.Unseal(t.Context(), must(mac.Encrypt(pc.id, must(codec.Marshal(sign(mac.key, sealDomain, data))))))
		if pc.Roster().ID() != mac.Roster().ID() {
			t.Errorf("the roster became %s", names(pc.Roster()))
		}
	})
}

// FuzzApplication is for both sides of a join, by someone who has the code and no key that it names.
func FuzzApplication(f *testing.F) {
	mac := create(f, "mac").Fleet
	applicant := must(Apply(f.Context(), f.TempDir(), Options{Name: "pc", Listen: "127.0.0.1:1"}, must(mac.Invite(time.Hour))))
	f.Add(must(codec.Marshal(Signed{Body: must(codec.Marshal(application{Key: publicOf(testKey(1)), Request: applicant.request}))})))
	f.Add(must(codec.Marshal(admission{Applicant: applicant.id(), Inviter: mac.id, Roster: mac.current().claim(time.Now())})))
	f.Fuzz(func(t *testing.T, data []byte) {
		sealed, err := encryptUnder(applicant.secret, cbor.RawMessage(data))
		if err != nil {
			sealed = data
		}
		if _, err := mac.Admit(t.Context(), applicant.InviteTag(), sealed); err == nil {
			t.Error("a request that is not signed is answered")
		}
		if _, err := applicant.Accept(t.Context(), sealed); err == nil {
			t.Error("a roster without the applicant is taken")
		}
	})
}
