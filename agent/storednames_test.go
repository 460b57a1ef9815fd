package agent_test

import (
	"reflect"
	"testing"

	"hsync/agent/edit"
	"hsync/agent/gate"
	"hsync/agent/internal/archives"
	"hsync/agent/internal/guards"
	"hsync/agent/internal/history"
	"hsync/agent/internal/peer"
	"hsync/agent/internal/syncing"
	"hsync/agent/internal/wire"
	"hsync/checks/usage"
	"hsync/diffing/reconcile"
	"hsync/parity"
)

// The CBOR library falls back on a field's JSON name. With a name of its own, a field can be renamed in the documented
// JSON and stay as it is in what is signed, sent and stored.
func TestNoStoredNameComesFromJSON(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(kind reflect.Type) {
		if seen[kind] {
			return
		}
		seen[kind] = true
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			visit(kind.Elem())
		case reflect.Struct:
			for field := range kind.Fields() {
				name := field.Tag.Get("cbor")
				if name == "" && field.Tag.Get("json") != "" {
					t.Errorf("%s.%s needs a cbor tag", kind, field.Name)
				}
				if name != "-" && field.IsExported() {
					visit(field.Type)
				}
			}
		}
	}
	for method := range reflect.TypeFor[peer.Peer]().Methods() {
		for i := range method.Type.NumIn() {
			visit(method.Type.In(i))
		}
		visit(method.Type.Out(0))
	}
	for _, stored := range []any{
		wire.Verdict{}, wire.Receipt{}, wire.Digest{}, wire.DigestFile{}, wire.Record{}, wire.Letter{}, parity.Component{}, gate.LastGate{}, guards.Set{},
		edit.Repair{}, archives.Body{}, archives.Local{}, history.Purpose{}, history.Effects{}, syncing.State{}, usage.Ledger{}, reconcile.Resolution{},
	} {
		visit(reflect.TypeOf(stored))
	}
}
