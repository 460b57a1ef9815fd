package intent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hsync/agent/internal/wire"
	"hsync/internal/jsondoc"
)

// setServer adds, replaces or removes a server, and never drops a secret that its entry holds.
func (v view) setServer(ctx context.Context, c client, doctor Doctor, name string, step wire.InstallStep) error {
	old, spare := v.server(name), v.server(name+spareSuffix)
	if old.Get("oauth", "clientId") != nil {
		return errors.New("removing its entry deletes any OAuth client secret saved for it, which may be the only copy")
	}
	source := cmp.Or(old, spare)
	own := ownSecrets(source, defineServer(v.rules, source))
	if old != nil {
		own = ownSecrets(old, v.Intent.Held[step.Component].Revision.Definition, defineServer(v.rules, old))
	}
	if step.Action == wire.Remove {
		if len(own) > 0 {
			return keeps(own)
		}
		return c.removeAll(ctx, spare, old)
	}
	fields, err := fill(v.Intent, step.Want.Definition, source, own)
	if err != nil {
		return err
	}
	entry := newEntry{client: c, fields: wrappedLike(source, fields), private: len(own) > 0}
	if err := v.examine(ctx, doctor, name, entry.fields); err != nil {
		return err
	}
	if old == nil {
		if err := entry.addAs(ctx, name); err != nil {
			return err
		}
		return c.removeAll(ctx, spare)
	}
	if err := c.removeAll(ctx, spare); err != nil {
		return err
	}
	return entry.replace(ctx, old)
}

func (c client) removeAll(ctx context.Context, entries ...*jsondoc.Node) error {
	for _, entry := range entries {
		if entry == nil {
			continue
		}
		if err := c.run(ctx, removeServer(entry.Key())); err != nil {
			return err
		}
	}
	return nil
}

// wrappedLike keeps the `cmd /c` of a host's old entry, unless cmd would make something of the new one.
func wrappedLike(old *jsondoc.Node, fields object) object {
	before, _ := old.Value().(object)
	entry := nodeOf(fields)
	words := append([]string{entry.Get("command").Text()}, texts(entry.Get("args"))...)
	if isWrapped(before) && words[0] != "" && !slices.ContainsFunc(words, meansSomethingToCmd) {
		fields["command"], fields["args"] = before["command"], append([]string{"/c"}, words...)
	}
	return fields
}

// newEntry is a server that is ready for the client. It is private if it holds a secret.
type newEntry struct {
	client  client
	fields  object
	private bool
}

// replace works around the client having no command for that. The new entry goes in first under a spare name, so at every
// moment the host has the server and its secrets.
func (e newEntry) replace(ctx context.Context, old *jsondoc.Node) error {
	name, spare := old.Key(), old.Key()+spareSuffix
	if err := e.addAs(ctx, spare); err != nil {
		return err
	}
	if err := e.client.run(ctx, removeServer(name)); err != nil {
		return err
	}
	failure := e.addAs(ctx, name)
	if failure != nil {
		e.fields, _ = old.Value().(object)
		if e.addAs(ctx, name) != nil {
			return fmt.Errorf("%w. Meanwhile the server is there as %s", failure, spare)
		}
	}
	return cmp.Or(failure, e.client.run(ctx, removeServer(spare)))
}

// addAs keeps a secret out of the list of processes, if the client is recent enough to read it from a pipe.
func (e newEntry) addAs(ctx context.Context, name string) error {
	if (e.private || isBatch(e.client.program)) && e.client.run(ctx, addJSON(name, e.fields, true)) == nil {
		return nil
	}
	err := e.client.run(ctx, addJSON(name, e.fields, false))
	// What the client says may quote the entry.
	if refused, is := errors.AsType[refusal](err); is && e.private {
		return refusal{cause: refused.cause}
	}
	return err
}
