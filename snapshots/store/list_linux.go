package store

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// listRoom is reused from folder to folder. Through package os, listing takes as long again as the system does.
type listRoom struct {
	records [16 << 10]byte
	entries []dirEntry
}

var listRooms = sync.Pool{New: func() any { return new(listRoom) }}

// listFolder stats through the open folder, which spares the system from walking the whole path for each file.
func listFolder(dir string, visit func([]dirEntry, statFunc)) error {
	var folder int
	err := uninterrupted(func() (err error) {
		folder, err = unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	defer unix.Close(folder)
	room := listRooms.Get().(*listRoom)
	defer listRooms.Put(room)
	for room.entries = room.entries[:0]; ; {
		size, err := unix.Getdents(folder, room.records[:])
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return &fs.PathError{Op: "list", Path: dir, Err: err}
		case size > 0:
			room.entries = appendEntries(room.entries, folder, room.records[:size])
		default:
			visit(room.entries, func(name string) (stamp, error) { return statAt(folder, name) })
			return nil
		}
	}
}

func appendEntries(entries []dirEntry, folder int, records []byte) []dirEntry {
	const lengthAt, typeAt, nameAt = unsafe.Offsetof(unix.Dirent{}.Reclen), unsafe.Offsetof(unix.Dirent{}.Type), unsafe.Offsetof(unix.Dirent{}.Name)
	for text := string(records); text != ""; {
		length, kind := binary.NativeEndian.Uint16(records[lengthAt:]), records[typeAt]
		name, _, _ := strings.Cut(text[nameAt:length], "\x00")
		if records, text = records[length:], text[length:]; name == "." || name == ".." {
			continue
		}
		var st unix.Stat_t
		if kind == unix.DT_UNKNOWN && unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
			kind = byte(st.Mode & unix.S_IFMT >> 12) // Some file systems give no type.
		}
		// What is still unknown is followed, which tells why.
		entries = append(entries, dirEntry{name: name, dir: kind == unix.DT_DIR, mayBeLink: kind == unix.DT_LNK || kind == unix.DT_UNKNOWN})
	}
	return entries
}
