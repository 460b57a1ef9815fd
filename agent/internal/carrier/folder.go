package carrier

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"hsync/internal/durable"
)

// FolderName is the folder that hsync makes inside the owner's. Without it, a drive is not mounted.
const FolderName = "hsync-mailbox"

// ErrNoFolder reports that it is missing.
var ErrNoFolder = errors.New("is not there")

type folder struct{ dir string }

// Folder is a carrier in a folder of the owner's.
func Folder(place string) Carrier {
	if filepath.Base(place) == FolderName {
		return folder{place}
	}
	return folder{filepath.Join(place, FolderName)}
}

func (f folder) path(name Name) string { return filepath.Join(f.dir, string(name)) }

func (f folder) Prepare(ctx context.Context) error {
	// Another host may be another user of a shared drive.
	err := os.Mkdir(f.dir, 0o777)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the folder %s does not exist", filepath.Dir(f.dir))
	case err != nil && !errors.Is(err, fs.ErrExist):
		return err
	}
	return f.Fetch(ctx)
}

func (f folder) Fetch(context.Context) error {
	stat, err := os.Stat(f.dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !stat.IsDir() {
		return fmt.Errorf("the folder %s %w", f.dir, ErrNoFolder)
	}
	return err
}

func (f folder) List(ctx context.Context) (map[Name]int64, error) {
	if err := f.Fetch(ctx); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(f.dir)
	sizes := map[Name]int64{}
	for _, entry := range entries {
		name := Name(entry.Name())
		if name.Writer() == "" {
			continue
		}
		// One that has just gone is not listed. Windows shows a file of a cloud drive as irregular.
		if stat, err := entry.Info(); err == nil && stat.Mode().Type()&^fs.ModeIrregular == 0 {
			sizes[name] = stat.Size()
		}
	}
	return sizes, err
}

func (f folder) Read(_ context.Context, name Name) ([]byte, error) {
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if stat, err := file.Stat(); err == nil && stat.Size() > MaxFileSize {
		return nil, ErrDamaged
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize))
	if err != nil {
		return nil, err
	}
	return name.verified(data)
}

func (f folder) Write(ctx context.Context, name Name, data []byte) error {
	if err := f.Fetch(ctx); err != nil {
		return err
	}
	return durable.Replace(f.path(name), data, 0o644)
}

func (f folder) Keep(ctx context.Context, writer string, names []Name) error {
	files, err := f.List(ctx)
	for name := range files {
		if name.Writer() != writer || slices.Contains(names, name) {
			continue
		}
		if failed := durable.Retry(func() error { return os.Remove(f.path(name)) }); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
