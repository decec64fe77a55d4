package database

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/shirou/gopsutil/v4/process"
	"modernc.org/libc"
	_ "modernc.org/sqlite" // it sets up the library for each platform
	sqlite "modernc.org/sqlite/lib"
)

const (
	pointerSize = 8
	lockWait    = 2 * time.Second
)

var errNotReading = errors.New("db_query only reads, and only this file: use SELECT, WITH, EXPLAIN or a PRAGMA such as table_info(NAME). To change a database, use shell")

// connection is a read-only database with at most one statement. It uses
// SQLite's own interface, as the database/sql driver rewrites the text in DATE
// columns and cannot limit a statement that is running.
type connection struct {
	tls      *libc.TLS
	db, stmt uintptr
}

func open(path string, unlocked bool) (*connection, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "readonly_shm=1"}
	if unlocked {
		address.RawQuery = "immutable=1"
	}
	name, err := libc.CString(address.String())
	if err != nil {
		return nil, err
	}
	c := &connection{tls: libc.NewTLS()}
	out := c.tls.Alloc(pointerSize)
	code := sqlite.Xsqlite3_open_v2(c.tls, name, out, sqlite.SQLITE_OPEN_READONLY|sqlite.SQLITE_OPEN_URI|sqlite.SQLITE_OPEN_NOFOLLOW|sqlite.SQLITE_OPEN_NOMUTEX, 0)
	c.db = libc.AtomicLoadPUintptr(out)
	c.tls.Free(pointerSize)
	libc.Xfree(c.tls, name)
	if code != sqlite.SQLITE_OK {
		defer c.close()
		return nil, c.failure(code)
	}
	callback := authorize // the library takes the word that a func value is
	sqlite.Xsqlite3_set_authorizer(c.tls, c.db, *(*uintptr)(unsafe.Pointer(&callback)), 0)
	sqlite.Xsqlite3_limit(c.tls, c.db, sqlite.SQLITE_LIMIT_LENGTH, maxValue)
	sqlite.Xsqlite3_busy_timeout(c.tls, c.db, int32(lockWait.Milliseconds()))
	return c, nil
}

// hold takes a reader's lock on a database without reading it. Until the
// connection closes, the last other program to leave cannot remove the -wal
// file, which SQLite would then create anew.
func hold(path string) (*connection, error) {
	c, err := open(path, false)
	if err != nil {
		return nil, err
	}
	out := c.tls.Alloc(pointerSize)
	sqlite.Xsqlite3_file_control(c.tls, c.db, 0, sqlite.SQLITE_FCNTL_FILE_POINTER, out)
	file := libc.AtomicLoadPUintptr(out)
	c.tls.Free(pointerSize)
	method := libc.AtomicLoadPUintptr(libc.AtomicLoadPUintptr(file) + unsafe.Offsetof(sqlite.Tsqlite3_io_methods{}.FxLock))
	lock := *(*func(*libc.TLS, uintptr, int32) int32)(unsafe.Pointer(&method))
	for start := time.Now(); lock(c.tls, file, sqlite.SQLITE_LOCK_SHARED) != sqlite.SQLITE_OK; time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > lockWait {
			defer c.close()
			return nil, c.failure(sqlite.SQLITE_BUSY)
		}
	}
	return c, nil
}

// authorize refuses what a read-only connection would still do.
func authorize(_ *libc.TLS, _ uintptr, action int32, first, second, _, _ uintptr) int32 {
	allowed := action != sqlite.SQLITE_ATTACH
	switch action {
	case sqlite.SQLITE_FUNCTION:
		allowed = !strings.EqualFold(libc.GoString(second), "load_extension")
	case sqlite.SQLITE_PRAGMA:
		const reports = "table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check integrity_check quick_check"
		const values = "application_id data_version encoding freelist_count page_count page_size schema_version user_version"
		name := strings.ToLower(libc.GoString(first))
		allowed = slices.Contains(strings.Fields(reports), name) || second == 0 && slices.Contains(strings.Fields(values), name)
	}
	if allowed {
		return sqlite.SQLITE_OK
	}
	return sqlite.SQLITE_DENY
}

// prepare compiles the statement, and returns the names of its columns.
func (c *connection) prepare(sql string) ([]string, error) {
	source, err := libc.CString(sql)
	if err != nil {
		return nil, err
	}
	defer libc.Xfree(c.tls, source)
	out := c.tls.Alloc(2 * pointerSize)
	defer c.tls.Free(2 * pointerSize)
	tail := out + pointerSize
	if code := sqlite.Xsqlite3_prepare_v2(c.tls, c.db, source, -1, out, tail); code != sqlite.SQLITE_OK {
		return nil, c.failure(code)
	}
	c.stmt = libc.AtomicLoadPUintptr(out)
	names := make([]string, sqlite.Xsqlite3_column_count(c.tls, c.stmt))
	if len(names) == 0 || sqlite.Xsqlite3_stmt_readonly(c.tls, c.stmt) == 0 {
		return nil, errNotReading
	}
	code := sqlite.Xsqlite3_prepare_v2(c.tls, c.db, libc.AtomicLoadPUintptr(tail), -1, out, 0)
	if next := libc.AtomicLoadPUintptr(out); code != sqlite.SQLITE_OK || next != 0 || strings.Contains(sql, "\x00") {
		sqlite.Xsqlite3_finalize(c.tls, next)
		return nil, errors.New("more follows the first statement, so nothing was run; give one statement in each call")
	}
	for i := range names {
		names[i] = libc.GoString(sqlite.Xsqlite3_column_name(c.tls, c.stmt, int32(i)))
	}
	return names, nil
}

// step moves to the next row, and reports whether there is one.
func (c *connection) step() (bool, error) {
	code := sqlite.Xsqlite3_step(c.tls, c.stmt)
	if code != sqlite.SQLITE_ROW && code != sqlite.SQLITE_DONE {
		return false, c.failure(code)
	}
	return code == sqlite.SQLITE_ROW, nil
}

// column returns a value of the row as SQLite writes it, or a blob's bytes.
func (c *connection) column(i int) (value string, blob bool) {
	kind, read := sqlite.Xsqlite3_column_type(c.tls, c.stmt, int32(i)), sqlite.Xsqlite3_column_text
	switch kind {
	case sqlite.SQLITE_NULL:
		return "NULL", false
	case sqlite.SQLITE_BLOB:
		read = sqlite.Xsqlite3_column_blob
	}
	if start := read(c.tls, c.stmt, int32(i)); start != 0 {
		value = string(libc.GoBytes(start, int(sqlite.Xsqlite3_column_bytes(c.tls, c.stmt, int32(i)))))
	}
	return value, kind == sqlite.SQLITE_BLOB
}

func (c *connection) failure(code int32) error {
	message := libc.GoString(sqlite.Xsqlite3_errmsg(c.tls, c.db))
	switch {
	case code == sqlite.SQLITE_AUTH || strings.HasPrefix(message, "not authorized"):
		return errNotReading
	case code == sqlite.SQLITE_BUSY:
		message = "the database is locked by another program; try again"
	case code == sqlite.SQLITE_READONLY:
		message = "another program is opening the database, or crashed while writing it; try again, and if that fails, open it once with sqlite3"
	case code == sqlite.SQLITE_TOOBIG:
		message += fmt.Sprintf("; leave out values of more than %d MiB", maxValue>>20)
	case strings.HasPrefix(message, "no such table"), strings.HasPrefix(message, "no such column"):
		message += "; see what there is with SELECT sql FROM sqlite_schema"
	}
	return errors.New(message)
}

// watch ends the statement when ctx ends or the budget is spent, and the
// context that it returns says why. Call stop before close.
func (c *connection) watch(ctx context.Context, b budget) (_ context.Context, stop func()) {
	const advice = "; narrow it with WHERE or LIMIT"
	ctx, cancel := context.WithCancelCause(ctx)
	start, ceiling, done := time.Now(), resident()+b.memory, make(chan struct{})
	go func() {
		tls := libc.NewTLS()
		defer tls.Close()
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			if time.Since(start) > b.time {
				cancel(fmt.Errorf("the query was ended after %v"+advice, b.time))
			} else if resident() > ceiling {
				cancel(fmt.Errorf("the query was ended, as it took more than %d MiB of memory"+advice, b.memory>>20))
			}
			if ctx.Err() != nil {
				sqlite.Xsqlite3_interrupt(tls, c.db)
				// An interrupt is seen only between rows. This stops one row of many long values.
				sqlite.Xsqlite3_limit(tls, c.db, sqlite.SQLITE_LIMIT_LENGTH, 1000)
			}
		}
	}()
	return ctx, func() {
		done <- struct{}{}
		cancel(nil)
	}
}

// resident returns the memory that this process holds, or 0 if that is unknown.
// SQLite's own count is compiled out, and Go's does not cover SQLite.
func resident() uint64 {
	info, err := (&process.Process{Pid: int32(os.Getpid())}).MemoryInfo()
	if err != nil {
		return 0
	}
	return info.RSS
}

func (c *connection) close() {
	sqlite.Xsqlite3_finalize(c.tls, c.stmt)
	sqlite.Xsqlite3_close_v2(c.tls, c.db)
	c.tls.Close()
}
