package audit

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrBroken is why Open refuses a log that fails verification.
var ErrBroken = errors.New("the audit log is broken")

// Open starts a session's log in dir, or continues it. The caller makes sure
// that nobody else has the session open.
//
// What a crash left is recovered and noted in the log. An Unsigned log goes on
// and stays Unsigned. A Broken one is left as it is, and refused.
func Open(dir, sessionID string, key ed25519.PrivateKey) (*Log, error) {
	s, err := newSession(dir, sessionID)
	if err != nil {
		return nil, err
	}
	if len(key) != ed25519.PrivateKeySize {
		return nil, errors.New("the audit log needs an Ed25519 key")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the audit folder: %w", err)
	}
	found := inspect(s, key.Public().(ed25519.PublicKey))
	if isNew := found.missing && !found.signed; found.Status == Broken && !isNew {
		return nil, fmt.Errorf("%w: %s; start a new session, or move %s elsewhere to resume this one with a new log",
			ErrBroken, found.Why, s.path(".audit.*"))
	}
	l := &Log{session: s, key: key, size: found.size}
	if err := l.open(found); err != nil {
		_ = l.closeFiles()
		return nil, fmt.Errorf("cannot open the audit log: %w", err)
	}
	return l, nil
}

// open takes its steps in an order that a crash between any two cannot break.
func (l *Log) open(found *inspection) (err error) {
	if err := l.session.inflate(); err != nil {
		return err
	}
	l.head = found.head
	if !found.signed {
		l.head = head{inherited: found.chain.count, count: found.chain.count, hash: found.chain.hash}
		err = l.session.create(headFile, func(f *os.File) error {
			_, err := f.Write(l.head.sign(l.session.id, l.key))
			return err
		})
		if err != nil {
			return err
		}
	}
	if l.headFile, err = os.OpenFile(l.session.path(headFile), os.O_WRONLY, 0); err != nil {
		return err
	}
	if l.file, err = os.OpenFile(l.Path(), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if l.identity, err = l.file.Stat(); err != nil {
		return err
	}
	if l.head.closed {
		// On disk before any record, which a closed head would call tampering.
		l.head.closed = false
		if err := errors.Join(l.writeHead(l.head), l.headFile.Sync()); err != nil {
			return err
		}
	}
	return l.mend(found)
}

// mend readies the end of the log for the next record.
func (l *Log) mend(found *inspection) error {
	if found.unended {
		if _, err := l.file.WriteAt([]byte("\n"), l.size); err != nil {
			return err
		}
		l.size++
	}
	if !found.signed || found.leftovers() == "" {
		return nil
	}
	note := Note{Event: "recovery", Text: "the session had stopped while writing, and left " + found.leftovers()}
	if found.torn != nil {
		if err := l.session.setAside(found.torn); err != nil {
			return err
		}
		if err := l.file.Truncate(l.size); err != nil {
			return err
		}
		note.Text += ", now in " + l.session.id + tornFile
	}
	l.head.count, l.head.hash = found.chain.count, found.chain.hash
	return l.Append(note, Success)
}

func (s session) setAside(torn []byte) error {
	f, err := os.OpenFile(s.path(tornFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%s\n", torn)
	return errors.Join(err, f.Sync(), f.Close())
}

// inflate turns a gzipped log back into a plain one.
func (s session) inflate() error {
	if !s.has(gzipFile) {
		return nil
	}
	if s.has(plainFile) { // an earlier conversion was cut short
		return s.remove(gzipFile)
	}
	err := s.create(plainFile, func(f *os.File) error {
		return s.readGzip(func(r io.Reader) error {
			_, err := io.Copy(f, r)
			return errors.Join(err, f.Sync())
		})
	})
	if err != nil {
		return err
	}
	s.syncFolder()
	return s.remove(gzipFile)
}
