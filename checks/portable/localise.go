package portable

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
	"hsync/internal/opaque"
	"hsync/internal/textual"
)

// Gaps says, by dotted keys such as env.API_KEY, where a host's settings are not those that were sent.
type Gaps struct {
	// Lacking has the values that stayed on another host.
	Lacking []string
	// Kept has this host's own secrets that the incoming settings would have replaced or removed.
	Kept []string
}

// Localise gives the settings file that this host should hold. own is the file it holds now, or nil if there is none.
// Its own keys and pieces, its spellings and its layout are kept. So is each of its secrets, with the rule or hook that holds it, since
// it may exist nowhere else.
//
// Where a value is lacking, a variable, a helper or an allow rule is left out, since the marker would be used as if it
// were the secret. A rule that denies or asks gets a wildcard. Inside any other string the marker stays.
func (r Rules) Localise(portable, own []byte) (data []byte, gaps Gaps, err error) {
	data, err = r.aroundPieces(portable, own, func(portable, own []byte) (data []byte, err error) {
		data, gaps, err = r.localise(portable, own)
		return data, err
	})
	return data, gaps, err
}

func (r Rules) localise(portable, own []byte) (data []byte, gaps Gaps, err error) {
	source, err := parseSettings(portable)
	if err != nil {
		return nil, gaps, fmt.Errorf("incoming settings: %w", err)
	}
	current, err := parseSettings(own)
	if err != nil {
		return nil, gaps, fmt.Errorf("this host's settings: %w", err)
	}
	if r.Home == "" && bytes.Contains(portable, []byte(HomeToken)) {
		return nil, gaps, errors.New("the settings name the home folder, and this host's is not known")
	}
	l := localiser{host: newHost(r), incoming: portable}
	l.vault = newVault(current, source, l.portableKey, l.portableText)
	want := l.object(source.Root(), current.Root())
	slices.Sort(l.lacking)
	gaps = Gaps{Lacking: l.lacking, Kept: append(l.kept, l.keepSecrets(want, current.Root())...)}
	slices.Sort(gaps.Kept)
	switch {
	case own == nil:
		data = jsondoc.Canonical(want)
	case current.Root() == nil && len(want) == 0:
		data = own
	default:
		data, err = patch(own, want)
	}
	return data, gaps, err
}

// Alters reports whether incoming settings would have anything written on a host that holds these. Both are portable.
func (r Rules) Alters(held, incoming []byte) bool {
	written, _, err := r.Localise(incoming, held)
	return err != nil || !bytes.Equal(written, held)
}

type localiser struct {
	host
	incoming      []byte
	vault         *vault
	lacking, kept []string
}

// value localises n. own is this host's value in the same place, if it has one.
func (l *localiser) value(n, own *jsondoc.Node) (value any, keep bool) {
	switch n.Kind() {
	case jsondoc.Object:
		return l.object(n, own), true
	case jsondoc.Array:
		return l.list(n, own), true
	case jsondoc.String:
		return l.text(n, own)
	}
	return n.Value(), true
}

// list pairs each entry with an equal one of this host's, wherever that lies.
func (l *localiser) list(n, own *jsondoc.Node) []any {
	unpaired := map[string][]*jsondoc.Node{}
	for _, item := range own.Items() {
		key := jsondoc.Compact(l.portableValue(item))
		unpaired[key] = append(unpaired[key], item)
	}
	items := []any{}
	for _, item := range n.Items() {
		var mine *jsondoc.Node
		if key := jsondoc.Compact(item.Value()); len(unpaired[key]) > 0 {
			mine, unpaired[key] = unpaired[key][0], unpaired[key][1:]
		}
		value, keep := l.value(item, mine)
		if rules, several := value.(ruleAndStandIn); several {
			items = append(items, rules.own, rules.standIn)
			continue
		}
		// In other lists, such as arguments, an entry means something by its position.
		if keep && !isBroken(value) || !keep && !isPermissionRule(item) {
			items = append(items, value)
		}
	}
	return items
}

var unknownServer = textual.Lazy(`^(?:\w+://[^/]*)?` + regexp.QuoteMeta(SecretMarker))

// isBroken reports a hook whose address is none without its secret. The client might refuse the whole file over it.
func isBroken(entry any) bool {
	fields, _ := entry.(map[string]any)
	url, _ := fields["url"].(string)
	return unknownServer().MatchString(url)
}

func (l *localiser) object(n, own *jsondoc.Node) map[string]any {
	object, ownByKey := l.hostPart(own), map[string]*jsondoc.Node{}
	for _, m := range own.Members() {
		key := l.portableKey(m.Key())
		// Of two spellings of one key, the later in order is the one that travelled.
		if rival := ownByKey[key]; rival != nil && n.Get(key) != nil {
			if rival.Key() > m.Key() {
				rival, m = m, rival
			}
			object[rival.Key()] = rival.Value()
		}
		ownByKey[key] = m
	}
	for _, m := range n.Members() {
		if l.staysHere(m) {
			continue
		}
		key, mine := l.expand(m.Key(), false), ownByKey[m.Key()]
		if mine != nil {
			key = mine.Key()
		}
		if value, keep := l.value(m, mine); keep {
			object[key] = value
		}
	}
	return object
}

func isPermissionRule(n *jsondoc.Node) bool {
	return n.Parent().Kind() == jsondoc.Array && n.Parent().Parent().Key() == "permissions"
}

// hostPart is what Convert leaves out of an object.
func (l *localiser) hostPart(own *jsondoc.Node) map[string]any {
	part := map[string]any{}
	for _, m := range own.Members() {
		if l.staysHere(m) {
			part[m.Key()] = m.Value()
		} else if inner := l.hostPart(m); len(inner) > 0 {
			part[m.Key()] = inner
		}
	}
	return part
}

func (l *localiser) text(n, own *jsondoc.Node) (value any, keep bool) {
	same, secretive := l.vault.same(n), strings.Contains(n.Text(), SecretMarker)
	if ownText, _ := l.portableText(own); own != nil && ownText == n.Text() && ownText != "" {
		same = own
	}
	if same != nil {
		if secretive && strings.Contains(same.Text(), SecretMarker) {
			l.lacking = append(l.lacking, dotted(n))
		}
		return same.Value(), true
	}
	text := l.expand(n.Text(), isCommand(n))
	if !secretive {
		return text, true
	}
	if filled, ok := l.vault.fill(n, text); ok {
		return filled, true
	}
	if isPermissionRule(n) {
		return l.lackingRule(n, text)
	}
	l.lacking = append(l.lacking, dotted(n))
	if own == nil {
		own = l.unmasked(n, text)
	}
	if own != nil { // What works here, say by ${VAR}, is better than a marker.
		return own.Value(), true
	}
	isRequired := textual.Among(n.Key(), "command url prompt")
	return text, !opaque.PrintsCredential(n) && (text != SecretMarker || isRequired)
}

// unmasked takes this host's value that is text, a spelling of n, with something plain in the place of a marker.
// In a command that can be anything, and elsewhere only a repeated password.
func (l *localiser) unmasked(n *jsondoc.Node, text string) *jsondoc.Node {
	command := l.vault.takeDisplaced(n, func(own *jsondoc.Node) bool {
		ownText, _ := l.portableText(own)
		return isCommand(own) && !strings.Contains(ownText, SecretMarker) && standsFor(text, own.Text())
	})
	if command != nil {
		return command
	}
	return l.repeating(n)
}

// ruleAndStandIn is a rule that this host keeps, and the wider one for the case that the sender's has another value.
type ruleAndStandIn struct{ own, standIn string }

// lackingRule gives what takes the place of a permission rule whose value did not travel.
func (l *localiser) lackingRule(n *jsondoc.Node, text string) (value any, keep bool) {
	wider, keep := widened(text, n.Parent().Key())
	own := l.repeating(n)
	if own != nil && !keep {
		l.kept = append(l.kept, dotted(own))
		return own.Value(), true
	}
	l.lacking = append(l.lacking, dotted(n))
	if own != nil {
		return ruleAndStandIn{own.Text(), wider}, true
	}
	return wider, keep
}

// widened makes a rule that denies or asks stop at least what it does where its value is known. One that would then
// stop every use of its tool is left out, as is one that allows.
func widened(rule, list string) (wider string, keep bool) {
	tool, pattern, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
	if list != "deny" && list != "ask" || strings.Trim(strings.ReplaceAll(pattern, SecretMarker, ""), "*:/ ") == "" {
		return rule, false
	}
	// After :* the client takes a * for itself.
	if prefix, found := strings.CutSuffix(pattern, ":*"); found {
		pattern = strings.TrimSuffix(prefix, SecretMarker) + "*"
	}
	return tool + "(" + strings.ReplaceAll(pattern, SecretMarker, "*") + ")", true
}

// StandIns lists the deny rules that Localise writes in place of those whose value this host lacks, unless the
// settings have the same rule in their own right.
func (r Rules) StandIns(portable []byte) (standIns []string) {
	doc, err := parseSettings(portable)
	if err != nil {
		return nil
	}
	var written []string
	for _, item := range doc.Get("permissions", "deny").Items() {
		rule := newHome(r).expand(item.Text(), false)
		written = append(written, rule)
		if wider, keep := widened(rule, "deny"); keep && strings.Contains(rule, SecretMarker) {
			standIns = append(standIns, wider)
		}
	}
	return slices.DeleteFunc(standIns, func(rule string) bool { return slices.Contains(written, rule) })
}
