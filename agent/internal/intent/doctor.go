package intent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hsync/checks"
	"hsync/checks/policy"
	"hsync/internal/jsondoc"
)

// Doctor gives the failures that this host would gain if its .claude.json were clientState.
type Doctor func(ctx context.Context, rules *policy.Policy, clientState []byte) ([]checks.Result, error)

// breaks is an entry that would turn this host red.
type breaks struct{ why, next string }

func (b breaks) Error() string { return b.why }

// examine fails unless the doctor passes the host with a server's entry in place.
func (v view) examine(ctx context.Context, doctor Doctor, name string, entry object) error {
	failures, err := doctor(ctx, v.inForce, v.withServer(name, entry))
	if err != nil {
		return fmt.Errorf("the doctor could not judge it: %w", err)
	}
	if len(failures) == 0 {
		return nil
	}
	worst, host, ref := checks.Sorted(failures)[0], v.st.Member.Name(), refOf(serverKind, name)
	next := worst.Hint
	if flags := flagsWithout(v.inForce.AudienceOfNames([]string{ref}), host); flags != "" {
		next += fmt.Sprintf(" Or keep it from %s with `hsync only %s %s`.", host, ref, flags)
	}
	return breaks{why: fmt.Sprintf("it would fail %s: %s", worst.ID, strings.TrimSuffix(worst.Message, ".")), next: strings.TrimSpace(next)}
}

// withServer is .claude.json as the client would leave it.
func (r reading) withServer(name string, entry object) []byte {
	servers, file := object{}, object{}
	for _, server := range r.clientState.Get("mcpServers").Members() {
		servers[server.Key()] = server.Value()
	}
	delete(servers, name+spareSuffix)
	servers[name] = entry
	for _, member := range r.clientState.Members() {
		file[member.Key()] = member.Value()
	}
	file["mcpServers"] = servers
	return jsondoc.Canonical(file)
}

// flagsWithout spells an audience less one host, or nothing if that leaves nobody. `hsync only` replaces what was said
// before, so --except alone could give the server to a host that it is kept from.
func flagsWithout(audience policy.Audience, host string) string {
	var flags []string
	for _, system := range audience.Systems {
		flags = append(flags, "--os "+strings.ToLower(system.Title()))
	}
	for _, other := range audience.Hosts {
		if !strings.EqualFold(other, host) {
			flags = append(flags, "--host "+other)
		}
	}
	if len(audience.Hosts) > 0 && len(audience.Systems) == 0 {
		return strings.Join(flags, " ")
	}
	for _, other := range append(slices.Clone(audience.Except), host) {
		flags = append(flags, "--except "+other)
	}
	return strings.Join(flags, " ")
}
