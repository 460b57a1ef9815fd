package mailbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hsync/agent/internal/carrier"
	"hsync/agent/internal/state"
	"hsync/transport"
)

// ErrNotAdmitted means that a request to join is in the mailbox, and the inviter has yet to answer.
var ErrNotAdmitted = errors.New("the request is in the mailbox. Once that host has run `hsync mailbox exchange`, a sync or its agent, " +
	"run this again with the same code")

// Join leaves a request for the host that made an invite, or takes its answer. Only then is the mailbox this host's.
func (m *Mailbox) Join(ctx context.Context, place string, options transport.Options, code string) (*transport.Fleet, error) {
	at, err := m.resolve(place)
	if err != nil {
		return nil, err
	}
	unlock, err := m.State.Lock(ctx, state.MailboxLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	box := m.open(at)
	if err := box.Fetch(ctx); err != nil {
		return nil, fmt.Errorf("cannot use the mailbox: %w", err)
	}
	files, err := box.List(ctx)
	if err != nil {
		return nil, err
	}
	applicant, err := transport.Apply(ctx, m.State.Member.Dir(), options, code)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if to, _, kind := name.Parts(); to != applicant.Tag() || kind != welcomeKind {
			continue
		}
		fleet, err := accept(ctx, box, name, applicant)
		if isLate(err) || errors.Is(err, transport.ErrStray) {
			continue
		}
		_ = box.Keep(ctx, applicant.Tag(), nil) // The request is of no use to anyone now.
		if err != nil {
			return nil, err
		}
		return fleet, m.State.Configure(func(config *state.Config) { config.Mailbox = at })
	}
	request, err := applicant.Request()
	if err != nil {
		return nil, err
	}
	name := carrier.NameOf(applicant.InviteTag(), applicant.Tag(), requestKind, request)
	if err := box.Write(ctx, name, request); err != nil {
		return nil, err
	}
	if err := box.Keep(ctx, applicant.Tag(), []carrier.Name{name}); err != nil {
		return nil, err
	}
	return nil, ErrNotAdmitted
}

func accept(ctx context.Context, box carrier.Carrier, name carrier.Name, applicant *transport.Applicant) (*transport.Fleet, error) {
	reply, err := box.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	return applicant.Accept(ctx, reply)
}

// requests lists those to join with one of this host's invites.
func (v *visit) requests() (names []carrier.Name) {
	invites := v.State.Member.InviteTags()
	for _, name := range slices.Sorted(maps.Keys(v.files)) {
		if to, _, kind := name.Parts(); kind == requestKind && slices.Contains(invites, to) {
			names = append(names, name)
		}
	}
	return names
}

// admit answers the requests to join. It lists the answers, each of which stays for as long as its request does.
func (v *visit) admit(ctx context.Context) (answers []carrier.Name, err error) {
	for _, request := range v.requests() {
		answer, failed := v.answerTo(ctx, request)
		if failed == nil {
			answers = append(answers, answer)
		} else if !isLate(failed) && !errors.Is(failed, transport.ErrStray) {
			err = errors.Join(err, failed)
		}
	}
	return answers, err
}

func (v *visit) answerTo(ctx context.Context, request carrier.Name) (carrier.Name, error) {
	invite, applicant, _ := request.Parts()
	for name := range v.files {
		if to, from, kind := name.Parts(); to != applicant || from != v.in.For || kind != welcomeKind {
			continue
		}
		if _, err := v.box.Read(ctx, name); err == nil {
			return name, nil
		}
	}
	sealed, err := v.box.Read(ctx, request)
	if err != nil {
		return "", err
	}
	reply, err := v.State.Member.Admit(ctx, invite, sealed)
	if err != nil {
		return "", err
	}
	name := carrier.NameOf(applicant, v.in.For, welcomeKind, reply)
	return name, v.box.Write(ctx, name, reply)
}
