// Package ledger reads and appends to evidence.jsonl, a chain of hashed records.
package ledger

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// Kind is what a record is about.
type Kind string

// The kinds. Godpowers 7 takes any other for damage.
const (
	Verify Kind = "verify"
	Waive  Kind = "waive"
	Review Kind = "review"
	Harden Kind = "harden"
	Ship   Kind = "ship"
)

// Record is a line of the ledger: the fields that verdicts rest on, and the
// line itself, which is also its JSON form.
type Record struct {
	Kind Kind
	Time time.Time
	// Tree is the fingerprint, or empty if there is none of version 1.
	// Strict is empty too in a record by Godpowers 7.
	Tree, Strict string

	Command, Cmd string // a verify's command, redacted, and the hash of the exact one
	OK           bool
	Changed      bool // the code changed during the run
	Tail         string
	Reason       string // a waiver's
	Verdict      string // an attestation's: pass or fail
	Summary      string

	// Damaged is set if the record does not match its digest.
	Damaged bool

	line, prev, digest string
}

// MarshalJSON returns the record as it is stored.
func (r *Record) MarshalJSON() ([]byte, error) { return []byte(r.line), nil }

// Failed reports whether r is a failed check or attestation.
func (r *Record) Failed() bool {
	if r.Kind == Verify {
		return !r.OK
	}
	return r.Kind != Waive && r.Verdict != "pass"
}

func parseRecord(line string) (*Record, error) {
	if !gjson.Valid(line) || line[0] != '{' {
		return nil, errors.New("this line is not a JSON record")
	}
	all := members(gjson.Parse(line))
	field := func(name string) gjson.Result {
		for _, m := range all {
			if m.key == name {
				return m.value
			}
		}
		return gjson.Result{}
	}
	r := &Record{
		Kind: Kind(field("kind").Str), Strict: field("strict").Str,
		Command: field("command").Str, Cmd: field("cmd").Str, Tail: field("tail").Str,
		OK: field("ok").Type == gjson.True, Changed: field("changedDuringRun").Bool(),
		Reason: field("reason").Str, Verdict: field("verdict").Str, Summary: field("summary").Str,
		line: line, prev: field("prev").Str, digest: field("digest").Str,
	}
	switch r.Kind {
	case Verify, Waive, Review, Harden, Ship:
	default:
		return nil, fmt.Errorf("unknown kind of record %q", r.Kind)
	}
	if field("id").Str == "" || field("time").Str == "" {
		return nil, errors.New("this record has no id or no time")
	}
	if field("fp").Num == 1 {
		r.Tree = field("tree").Str
	}
	r.Time, _ = time.Parse(time.RFC3339, field("time").Str) // without one, the chain orders it
	r.Damaged = r.digest != digest(all)
	return r, nil
}

// Entry is a record to append. At most one of its last three fields is set.
type Entry struct {
	Kind   Kind    `json:"kind"`
	Tree   *string `json:"tree"`
	Strict string  `json:"strict,omitempty"`
	*Run
	*Waiver
	*Attestation
}

// Run holds the fields of a verify record.
type Run struct {
	TreeAfter string  `json:"treeAfter,omitempty"`
	Changed   bool    `json:"changedDuringRun,omitempty"`
	Command   string  `json:"command"`
	Cmd       string  `json:"cmd"`
	Claim     *string `json:"claim"`
	Exit      int     `json:"exit"`
	OK        bool    `json:"ok"`
	TimedOut  bool    `json:"timedOut"`
	Ms        int64   `json:"ms"`
	Tail      string  `json:"tail"`
}

// Waiver holds the fields of a waive record.
type Waiver struct {
	Reason string `json:"reason"`
}

// Attestation holds the fields of a review, harden or ship record.
type Attestation struct {
	Verdict  string `json:"verdict"`
	Summary  string `json:"summary"`
	Reviewer string `json:"reviewer,omitempty"`
}

// seal makes the record that follows the one with the digest prev.
func (e Entry) seal(prev *string, now time.Time) (*Record, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		V    int    `json:"v"`
		FP   int    `json:"fp"`
		ID   string `json:"id"`
		Time string `json:"time"`
		Entry
		Prev *string `json:"prev"`
	}{1, 1, "ev_" + strconv.FormatInt(now.UnixMilli(), 36) + "_" + randomHex(3), now.UTC().Format("2006-01-02T15:04:05.000Z"), e, prev})
	if err != nil {
		return nil, err
	}
	sum := digest(members(gjson.Parse(b.String())))
	return parseRecord(fmt.Sprintf(`%s,"digest":%q}`, bytes.TrimSuffix(b.Bytes(), []byte("}\n")), sum))
}

// CommandHash returns the cmd field for a command.
func CommandHash(command string) string { return hash([]byte(command)) }

// OpaqueHash returns a cmd field that matches no command. It is for one that
// holds a secret, which could be guessed from its hash.
func OpaqueHash() string { return "hmac:" + randomHex(sha256.Size) }

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

func randomHex(size int) string {
	b := make([]byte, size)
	rand.Read(b)
	return hex.EncodeToString(b)
}
