package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	hashMember = `,"record_hash":"`
	hashTail   = len(hashMember) + 2*sha256.Size + len(`"}`)

	// signedMark ends the detail of the first record written under a head, so
	// that a log whose head is gone does not pass for one that never had one.
	signedMark = `,"signed_head":true}`
)

// record is one line of a log.
type record struct {
	ID       string          `json:"record_id"`
	Time     time.Time       `json:"timestamp"`
	Session  string          `json:"session_id"`
	Sequence int             `json:"sequence"`
	Type     string          `json:"action_type"`
	Detail   json.RawMessage `json:"action_detail"`
	Outcome  string          `json:"outcome"`
	PrevHash string          `json:"prev_hash"`
}

// encode returns the record's line and its hash.
func (r record) encode() (line []byte, hash string) {
	layout := "2006-01-02T15:04:05.000000Z"
	if r.Time.Nanosecond() < int(time.Microsecond) {
		layout = "2006-01-02T15:04:05Z"
	}
	b := make([]byte, 0, len(r.Detail)+512)
	b = appendString(append(b, `{"record_id":`...), r.ID)
	b = appendString(append(b, `,"timestamp":`...), r.Time.UTC().Format(layout))
	b = appendString(append(b, `,"session_id":`...), r.Session)
	b = strconv.AppendInt(append(b, `,"sequence":`...), int64(r.Sequence), 10)
	b = appendString(append(b, `,"action_type":`...), r.Type)
	b = append(append(b, `,"action_detail":`...), r.Detail...)
	b = appendString(append(b, `,"outcome":`...), r.Outcome)
	b = appendString(append(b, `,"prev_hash":`...), r.PrevHash)
	hash = hashOf(b)
	return append(b, hashMember+hash+"\"}\n"...), hash
}

// hashOf hashes a record, given its bytes up to the hash member.
func hashOf(body []byte) string {
	h := sha256.New()
	h.Write(body)
	h.Write([]byte("}"))
	return hex.EncodeToString(h.Sum(nil))
}

// chain is a run of records, each of which holds the hash of the one before.
type chain struct {
	count  int
	hash   string
	marked bool // a record bears signedMark
}

// add extends the chain by a line without its ending, or says why it cannot.
func (c *chain) add(line []byte) error {
	var r record
	if len(line) < hashTail || json.Unmarshal(line, &r) != nil {
		return errors.New("the line is not an audit record")
	}
	body, tail := line[:len(line)-hashTail], line[len(line)-hashTail:]
	hash := hashOf(body)
	switch {
	case string(tail) != hashMember+hash+`"}`:
		return errors.New("the record does not match its hash")
	case r.Sequence != c.count:
		return fmt.Errorf("record %d stands where record %d belongs", r.Sequence, c.count)
	case r.PrevHash != c.hash:
		return errors.New("the record does not follow from the one before it")
	}
	*c = chain{c.count + 1, hash, c.marked || bytes.HasSuffix(r.Detail, []byte(signedMark))}
	return nil
}
