package database

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"godspeed/internal/tool"
)

// identify checks that a file is a database, and reports whether it is in WAL mode.
func identify(view tool.View, path string) (isWAL bool, err error) {
	f, err := view.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("%s does not exist; find the database with glob_search", view.Show(path))
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	var header [20]byte
	if _, err := f.ReadAt(header[:], 0); err != nil || !strings.HasPrefix(string(header[:]), "SQLite format 3\x00") {
		return false, fmt.Errorf("%s is not a SQLite database, or is empty or encrypted; look at it with file_read", view.Show(path))
	}
	return header[19] == 2, nil
}

// survey checks the files beside a database. To join a WAL database that no
// program has open, SQLite would create two. Such a one is read as it lies,
// and survey returns its state, by which to notice a change.
func survey(paths tool.Paths, path string, isWAL bool) (unlocked fs.FileInfo, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		switch side, err := os.Lstat(path + suffix); {
		case err != nil: // there is none
		case !side.Mode().IsRegular():
			return nil, fmt.Errorf("%s is not a regular file; SQLite needs that name, so move it away", paths.Show(path+suffix))
		default:
			sizes[suffix] = side.Size()
		}
	}
	walSize, hasWAL := sizes["-wal"]
	switch {
	case hasWAL && sizes["-shm"] > 0:
		return nil, nil
	case walSize > 0:
		return nil, fmt.Errorf("%s has a -wal file and no -shm file, which reading it would create; open it once with sqlite3, or with the program that owns it", paths.Show(path))
	case isWAL:
		return info, nil
	}
	return nil, nil
}
