package store

import "golang.org/x/sys/unix"

func exchange(a, b string) error { return renameError(a, b, unix.RenamexNp(a, b, unix.RENAME_SWAP)) }

func renameExclusive(from, to string) error {
	return renameError(from, to, unix.RenamexNp(from, to, unix.RENAME_EXCL))
}
