package jail

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"godspeed/internal/base/files"
)

const (
	// MinLandlock is the first version that can stop truncation, and so give the reduced level.
	MinLandlock = 3
	// SocketLandlock is the first version that can stop connections to a socket by its path.
	SocketLandlock = 9
	scopeLandlock  = 6
)

const (
	readFile   = unix.LANDLOCK_ACCESS_FS_READ_FILE
	writeFile  = unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	fileRights = readFile | writeFile | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	// changeRights are all of MinLandlock but executing and reading.
	changeRights = (unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1) &^
		(unix.LANDLOCK_ACCESS_FS_EXECUTE | readFile | unix.LANDLOCK_ACCESS_FS_READ_DIR)
)

// LandlockVersion returns the kernel's version of Landlock, 0 without it.
func LandlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// restrictWrites backs up the mounts, which let sockets and named pipes through.
func restrictWrites(plan *Plan) error {
	if plan.Landlock < MinLandlock {
		return nil
	}
	// Without REFER, Landlock forbids every move between folders.
	rights := uint64(writeFile | unix.LANDLOCK_ACCESS_FS_REFER)
	if plan.Landlock >= SocketLandlock {
		rights |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	grants := writeGrants(plan, rights)
	grants["/dev"] = writeFile
	return restrict(plan.Landlock, rights, grants)
}

func writeGrants(plan *Plan, rights uint64) map[string]uint64 {
	grants := map[string]uint64{}
	for _, rule := range plan.Rules {
		if rule.Access == Write {
			grants[rule.Path] = rights
		}
	}
	return grants
}

// restrictAll enforces plan without mounts. Landlock can only grant, so reading
// is granted to the neighbours of hidden paths; valid reports whether those are
// still the same. Nothing below a Write rule can be held back.
func restrictAll(plan *Plan) (valid func() bool, err error) {
	const rights = changeRights | readFile
	grants := writeGrants(plan, rights)
	hidden := []string{"/dev"}
	for _, rule := range plan.Rules {
		switch rule.Access {
		case Hide:
			hidden = append(hidden, rule.Path)
		case Read:
			grants[rule.Path] |= readFile
		}
	}
	for _, device := range devices() {
		grants[device] = fileRights & rights
	}
	listed := map[string]time.Time{}
	grantAround("/", hidden, grants, listed)
	valid = func() bool {
		for dir, then := range listed {
			if !modTime(dir).Equal(then) {
				return false
			}
		}
		return true
	}
	return valid, restrict(plan.Landlock, rights, grants)
}

// grantAround grants reading of everything below path but hidden.
func grantAround(path string, hidden []string, grants map[string]uint64, listed map[string]time.Time) {
	hidden = slices.DeleteFunc(slices.Clone(hidden), func(h string) bool { return !files.Within(path, h) })
	if len(hidden) == 0 {
		grants[path] |= readFile
		return
	}
	if slices.Contains(hidden, path) || grants[path]&writeFile != 0 {
		return
	}
	listed[path] = modTime(path)
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			grantAround(filepath.Join(path, entry.Name()), hidden, grants, listed)
		}
	}
	// A folder that cannot be listed may still be passed through.
	for _, h := range hidden {
		for next := h; entries == nil && next != path; next = filepath.Dir(next) {
			if filepath.Dir(next) == path {
				grantAround(next, hidden, grants, listed)
			}
		}
	}
}

func modTime(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// restrict takes rights from the calling thread, except as granted.
func restrict(version int, rights uint64, grants map[string]uint64) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: rights}
	if version >= scopeLandlock && !isolated() {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer unix.Close(int(ruleset))
	for path, granted := range grants {
		grant(ruleset, path, granted)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

// grant adds a rule. A path that cannot be opened stays forbidden.
func grant(ruleset uintptr, path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)))
}
