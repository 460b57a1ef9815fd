package port

import (
	"io"
	"net"
	"testing"
)

// send gives how much of a stream the guest was let read. A pipe has no buffer to take the rest.
func send(g *guest, from net.Conn, size int) int {
	go func() { _, _ = io.Copy(io.Discard, g) }()
	n, _ := from.Write(make([]byte, size))
	return n
}

func TestGuestsShareOneAllowanceAndTheLargestGoes(t *testing.T) {
	var l lobby
	seat := func() (*guest, net.Conn) {
		here, there := net.Pipe()
		t.Cleanup(func() { there.Close() })
		return l.seat(here), there
	}
	large, fromLarge := seat()
	small, fromSmall := seat()
	if send(large, fromLarge, lobbyBytes*3/4) != lobbyBytes*3/4 || send(small, fromSmall, lobbyBytes/2) != lobbyBytes/2 {
		t.Error("a guest was dropped while there was room, or a larger one to drop")
	}
	if _, err := fromLarge.Write([]byte{0}); err == nil {
		t.Error("the largest guest kept its connection")
	}

	greedy, fromGreedy := seat()
	if read := send(greedy, fromGreedy, 2*lobbyBytes); read > lobbyBytes {
		t.Errorf("a guest was let read %d bytes", read)
	}
	member, fromMember := seat()
	if member.leave(); send(member, fromMember, 2*lobbyBytes) != 2*lobbyBytes {
		t.Error("an admitted connection was cut off")
	}
}
