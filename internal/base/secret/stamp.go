package secret

import "time"

// A stamp changes when its file, or the list of names in its folder, does.
type stamp struct {
	changed int64 // in nanoseconds
	size    int64
	inode   uint64
	dir     bool
	regular bool
	racy    bool // so recent that a second change could leave it as it is
}

// stampOf returns the stamp of path, following links, and whether it exists.
func stampOf(path string, now time.Time) (stamp, bool) {
	s, err := stat(path)
	tick := 50 * time.Millisecond
	if s.changed%int64(time.Millisecond) == 0 {
		tick = 3 * time.Second // a file system with coarse times
	}
	s.racy = now.UnixNano()-s.changed < int64(tick)
	return s, err == nil
}

// current reports whether what was read at s still holds at the later stamp.
func (s stamp) current(later stamp) bool { return !s.racy && s == later }
