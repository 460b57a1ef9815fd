package portable

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hsync/internal/jsondoc"
)

// Localise gives the settings file that this host should hold. own is the file it holds now, or nil
// if there is none; its secrets, host keys, spellings and layout are kept. So is a secret whose key is gone,
// since it may exist nowhere else.
//
// lacking has the dotted keys, such as env.API_KEY, whose secrets this host does not have. Such a
// variable, header or permission rule is left out, since a marker would be used as if it were the
// secret. Inside any other string or list the marker stays.
func (r Rules) Localise(portable, own []byte) (data []byte, lacking []string, err error) {
	source, err := parseSettings(portable)
	if err != nil {
		return nil, nil, fmt.Errorf("incoming settings: %w", err)
	}
	current, err := parseSettings(own)
	if err != nil {
		return nil, nil, fmt.Errorf("this host's settings: %w", err)
	}
	if r.Home == "" && bytes.Contains(portable, []byte(HomeToken)) {
		return nil, nil, errors.New("the settings name the home folder, and this host's is not known")
	}
	l := localiser{host: newHost(r)}
	l.vault = newVault(current, l.portableKey, l.portableText)
	want := l.object(source.Root(), current.Root())
	slices.Sort(l.lacking)
	switch {
	case own == nil:
		data = jsondoc.Canonical(want)
	case current.Root() == nil && len(want) == 0:
		data = own
	default:
		data, err = patch(own, want)
	}
	return data, l.lacking, err
}

type localiser struct {
	host
	vault   *vault
	lacking []string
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
		// In other lists, such as arguments, an entry means something by its position.
		if value, keep := l.value(item, mine); keep || !isPermissionRule(item) {
			items = append(items, value)
		}
	}
	return items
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
	for _, m := range own.Members() {
		if n.Get(l.portableKey(m.Key())) == nil {
			l.keepSecret(object, m)
		}
	}
	return object
}

// keepSecret puts back a dropped member that is a secret, or the secrets of a dropped env or headers. Anything
// larger, such as a server, goes whole: its remains would not be valid settings.
func (l *localiser) keepSecret(object map[string]any, dropped *jsondoc.Node) {
	key := dropped.Key()
	if _, secrets := l.portableText(dropped); len(secrets) > 0 && isSecretSlot(dropped) {
		object[key] = dropped.Value()
	} else if (key == "env" || key == "headers") && !l.staysHere(dropped) {
		if rest := l.object(nil, dropped); len(rest) > 0 {
			object[key] = rest
		}
	}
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
	l.lacking = append(l.lacking, dotted(n))
	if text != SecretMarker || !isSecretSlot(n) {
		return text, !isPermissionRule(n)
	}
	if own != nil { // this host manages without a literal secret, say by ${VAR}
		return own.Value(), true
	}
	return text, false
}
