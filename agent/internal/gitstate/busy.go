package gitstate

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Settles is how long git is given to move HEAD once it has written the index, and to give up a lock.
const Settles = 2 * time.Second

// lock is a file by which git says that it is changing something.
type lock struct{ fs.FileInfo }

func (l lock) id() string { return fmt.Sprint(l.Name(), " ", l.ModTime().UnixNano()) }

// lock finds one under which the work tree may change. Git fills the lock of the index only once it has written the
// files, and may then keep it for as long as a commit's message is being written.
func (v *View) lock() (lock, bool) {
	if info, err := os.Lstat(filepath.Join(v.GitDir, "index.lock")); err == nil && info.Size() == 0 {
		return lock{info}, true
	}
	info, err := os.Lstat(filepath.Join(v.GitDir, "HEAD.lock"))
	return lock{info}, err == nil
}

// Locked reports whether the work tree may change while the Stamp stays the same.
func (v *View) Locked(m Memory) bool {
	lock, locked := v.lock()
	return locked && !m.accepts(lock.id())
}

// Busy says how long to wait for the Stamp to change before the unsent files can be told from a checkout that is half
// done, and gives the pause, if any, that holds if it does not. A checkout locks the index, writes the files, writes
// the index, gives up the lock, and only then moves HEAD.
func (v *View) Busy(m Memory) (time.Duration, *Pause) {
	if len(v.Unsent()) == 0 {
		return 0, nil
	}
	if lock, locked := v.lock(); locked && !m.accepts(lock.id()) && len(v.tracked()) > 0 {
		return remaining(lock), &Pause{
			Why:   "git is at work in " + v.where,
			Cure:  fmt.Sprintf("Let it finish. If no git is running, delete the %s that it left in the repository", lock.Name()),
			Files: v.Unsent(),
		}
	}
	if info, err := os.Lstat(filepath.Join(v.GitDir, "index.lock")); err == nil && info.Size() > 0 {
		return remaining(info), nil
	}
	info, err := os.Lstat(filepath.Join(v.GitDir, "index"))
	if err != nil || remaining(info) == 0 || v.head().commit == "" || len(v.unsentAmong(v.staged("HEAD"))) == 0 {
		return 0, nil
	}
	return remaining(info), nil
}

func remaining(written fs.FileInfo) time.Duration {
	return min(max(Settles-time.Since(written.ModTime()), 0), Settles)
}
