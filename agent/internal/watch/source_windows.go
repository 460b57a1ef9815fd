package watch

import (
	"encoding/binary"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"unicode/utf16"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/windows"

	"hsync/internal/realpath"
)

const (
	// bufferSize is the most that a network share takes.
	bufferSize = 64 << 10
	changes    = windows.FILE_NOTIFY_CHANGE_FILE_NAME | windows.FILE_NOTIFY_CHANGE_DIR_NAME |
		windows.FILE_NOTIFY_CHANGE_LAST_WRITE | windows.FILE_NOTIFY_CHANGE_SIZE
)

// source watches each folder with all that lies beneath it, which fsnotify does not offer. No folder beneath is held
// open, so the owner can rename any.
type source struct {
	Events chan fsnotify.Event
	Errors chan error // nil, as dropped changes come as an event

	mu      sync.Mutex
	watched map[string]*tree
	readers sync.WaitGroup
}

// tree is one watch. Its reader owns the handles.
type tree struct {
	dir     string
	folder  windows.Handle
	request windows.Overlapped
	buffer  []byte
	// stop is for a reader that waits on the system, and stopped for one that waits on a channel.
	stop    windows.Handle
	stopped chan struct{}
}

func openSource() (*source, error) {
	return &source{Events: make(chan fsnotify.Event), watched: map[string]*tree{}}, nil
}

func descriptorLimit() int { return 0 }

func openTree(dir string) (w *tree, err error) {
	w = &tree{dir: dir, buffer: make([]byte, bufferSize), stopped: make(chan struct{})}
	name, err := realpath.Wide(dir)
	if err == nil {
		w.folder, err = windows.CreateFile(name, windows.FILE_LIST_DIRECTORY,
			windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE,
			nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OVERLAPPED, 0)
	}
	if err != nil {
		return nil, err
	}
	if w.request.HEvent, err = windows.CreateEvent(nil, 1, 0, nil); err == nil {
		w.stop, err = windows.CreateEvent(nil, 1, 0, nil)
	}
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *tree) close() {
	for _, handle := range []windows.Handle{w.folder, w.request.HEvent, w.stop} {
		_ = windows.CloseHandle(handle) // One that was never opened is refused.
	}
}

func (w *tree) ask() error {
	return windows.ReadDirectoryChanges(w.folder, &w.buffer[0], bufferSize, true, changes, nil, &w.request, 0)
}

// await gives the answer to ask, which is empty if changes were dropped. The buffer is the system's until it returns.
func (w *tree) await() ([]byte, error) {
	if first, _ := windows.WaitForMultipleObjects([]windows.Handle{w.request.HEvent, w.stop}, false, windows.INFINITE); first != windows.WAIT_OBJECT_0 {
		_ = windows.CancelIoEx(w.folder, &w.request) // It may have just finished.
	}
	var size uint32
	err := windows.GetOverlappedResult(w.folder, &w.request, &size, true)
	if errors.Is(err, windows.ERROR_NOTIFY_ENUM_DIR) {
		return nil, nil
	}
	return w.buffer[:size], err
}

// decode reads FILE_NOTIFY_INFORMATION records. No record at all means that anything in the folder may have changed.
func (w *tree) decode(records []byte) (events []fsnotify.Event) {
	const head = 12
	for len(records) >= head {
		next, action := binary.LittleEndian.Uint32(records), binary.LittleEndian.Uint32(records[4:])
		name := make([]uint16, binary.LittleEndian.Uint32(records[8:])/2)
		if _, err := binary.Decode(records[head:], binary.LittleEndian, name); err != nil {
			break
		}
		event := fsnotify.Event{Name: filepath.Join(w.dir, string(utf16.Decode(name))), Op: fsnotify.Write}
		if action == windows.FILE_ACTION_RENAMED_OLD_NAME {
			event.Op = fsnotify.Rename
		}
		events = append(events, event)
		if next == 0 {
			return events
		}
		records = records[min(int(next), len(records)):]
	}
	return append(events, fsnotify.Event{Name: w.dir, Op: fsnotify.Write})
}

// Add returns once changes are being gathered.
func (s *source) Add(dir string) error {
	w, err := openTree(dir)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.watched[dir] = w
	s.mu.Unlock()
	started := make(chan error)
	s.readers.Go(func() { s.read(w, started) })
	return <-started
}

func (s *source) read(w *tree, started chan<- error) {
	runtime.LockOSThread() // A request ends with the thread that made it.
	defer runtime.UnlockOSThread()
	err := w.ask()
	if err != nil {
		s.forget(w)
		started <- err
		return
	}
	started <- nil
	for err == nil {
		var records []byte
		if records, err = w.await(); err == nil {
			s.send(w, w.decode(records))
			err = w.ask()
		}
	}
	// The folder may have been deleted, and only the next Cover watches what takes its place.
	s.forget(w)
	s.send(w, w.decode(nil))
}

func (s *source) send(w *tree, events []fsnotify.Event) {
	for _, event := range events {
		select {
		case s.Events <- event:
		case <-w.stopped:
		}
	}
}

func (s *source) forget(w *tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watched[w.dir] == w {
		delete(s.watched, w.dir)
	}
	w.close()
}

func (s *source) Remove(dir string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.watched[dir]
	if w == nil {
		return nil
	}
	delete(s.watched, dir)
	close(w.stopped)
	return windows.SetEvent(w.stop)
}

func (s *source) WatchList() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.watched))
}

func (s *source) Close() error {
	for _, dir := range s.WatchList() {
		_ = s.Remove(dir) // Setting an event that is open does not fail.
	}
	s.readers.Wait()
	close(s.Events)
	return nil
}
