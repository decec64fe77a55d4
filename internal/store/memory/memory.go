package memory

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"godspeed/internal/base/files"
	"godspeed/internal/base/text"
)

// Kind is a sort of item.
type Kind string

// The kinds of item.
const (
	Preference    Kind = "preference"
	Correction    Kind = "correction"
	SessionRecord Kind = "session"
)

// How a correction came to be kept, in the words of Godspeed 0.4.
const (
	Noticed   = "auto-detected"
	Commanded = "user-command"
)

const (
	// maxText is the most bytes that a preference or a correction may have.
	maxText = 1000
	// unscopedRecalled is how many of the corrections that belong to no project are recalled.
	unscopedRecalled = 5
	recentSessions   = 10
)

// Item is one thing that is remembered.
type Item struct {
	ID      string    `json:"id"`
	Kind    Kind      `json:"kind"`
	Project string    `json:"project_dir,omitempty"` // empty if it holds in every project
	Text    string    `json:"text"`
	Time    time.Time `json:"time"`
}

// table says how the rows of a table are read as items. An item's id is the letter and its row's.
type table struct {
	letter, name        string
	kind                Kind
	project, text, time string // in SQL
}

func tables() []table {
	return []table{
		{"p", "preferences", Preference, "''", "key || ': ' || value", "updated_at"},
		{"c", "project_corrections", Correction, "project_dir", "corrected", "created_at"},
		{"g", "corrections", Correction, "''", "corrected", "created_at"},
		{"s", "sessions", SessionRecord, "project_dir", `coalesce(summary, '') || ' (' || substr(id, 1, 8) || ', ' || model || coalesce((SELECT '; ' ||
			group_concat(event_type || ' ' || detail, ', ') FROM session_events WHERE session_id = sessions.id), '') || ')'`, "started_at"},
	}
}

// items returns the rows that an SQL condition picks, the newest first. A table that is missing has none.
func (t table) items(tx *sql.Tx, where string, args ...any) (items []Item, err error) {
	var exists bool
	if err := tx.QueryRow("SELECT count(*) FROM sqlite_master WHERE name = ?", t.name).Scan(&exists); err != nil || !exists {
		return nil, err
	}
	rows, err := tx.Query(fmt.Sprintf("SELECT rowid, coalesce(%s, ''), coalesce(%s, ''), coalesce(%s, 0) AS at FROM %s WHERE %s ORDER BY at DESC, rowid DESC",
		t.project, t.text, t.time, t.name, where), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		item, at := Item{Kind: t.kind}, 0.0
		if err := rows.Scan(&item.ID, &item.Project, &item.Text, &at); err != nil {
			return nil, err
		}
		item.ID, item.Time = t.letter+item.ID, time.Unix(int64(at), 0)
		items = append(items, item)
	}
	return items, rows.Err()
}

// Recall returns what the model should know in this project, the most binding first.
func (s Store) Recall() (items []Item, err error) {
	err = s.read(func(tx *sql.Tx) error {
		for _, t := range tables() {
			if t.kind == SessionRecord {
				continue
			}
			found, err := t.items(tx, t.project+" IN ('', ?)", s.project)
			if err != nil {
				return err
			}
			if t.name == "corrections" {
				found = found[:min(len(found), unscopedRecalled)]
			}
			items = append(items, found...)
		}
		return nil
	})
	return items, err
}

// Render lists as many of items as fit in room bytes. Preferences leave half of it to corrections.
func Render(items []Item, room int) string {
	corrections := 0
	for _, item := range items {
		if item.Kind == Correction {
			corrections += len(item.Text) + len("- \n")
		}
	}
	var b strings.Builder
	for _, item := range items {
		limit := room
		if item.Kind == Preference {
			limit -= min(corrections, room/2)
		}
		if line := "- " + text.Line(item.Text, maxText) + "\n"; b.Len()+len(line) <= limit {
			b.WriteString(line)
		}
	}
	return b.String()
}

// List returns what holds in this project and its recent sessions, or else all that is stored.
func (s Store) List(all bool) (items []Item, err error) {
	err = s.read(func(tx *sql.Tx) error {
		for _, t := range tables() {
			found, err := t.items(tx, "true")
			if err != nil {
				return err
			}
			if !all {
				found = slices.DeleteFunc(found, s.foreign)
			}
			if !all && t.kind == SessionRecord {
				found = found[:min(len(found), recentSessions)]
			}
			items = append(items, found...)
		}
		return nil
	})
	return items, err
}

// foreign reports whether an item is another project's. Godspeed 0.4 noted a session's folder, not its project's root.
func (s Store) foreign(item Item) bool {
	if item.Kind == SessionRecord {
		return !files.Within(s.project, item.Project)
	}
	return item.Project != "" && item.Project != s.project
}

// Correct keeps a correction for this project. how is Noticed or Commanded.
func (s Store) Correct(words, how string) (Item, error) {
	words = strings.TrimSpace(words)
	return s.put(Item{ID: "c", Kind: Correction, Project: s.project, Text: words},
		`INSERT INTO project_corrections (project_dir, corrected, context, created_at) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET created_at = excluded.created_at RETURNING rowid`, s.project, words, how)
}

// Prefer keeps a preference for every project, in place of any with that key.
func (s Store) Prefer(key, value string) (Item, error) {
	return s.put(Item{ID: "p", Kind: Preference, Text: key + ": " + value},
		`INSERT INTO preferences (key, value, updated_at) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET value = excluded.value, updated_at = excluded.updated_at RETURNING rowid`, key, value)
}

// put stores item with a statement that takes args and the time, and returns the row's id.
func (s Store) put(item Item, statement string, args ...any) (Item, error) {
	if len(item.Text) > maxText {
		return Item{}, fmt.Errorf("that is over %d bytes; put long instructions in the project's GODSPEED.md", maxText)
	}
	var row string
	item.Text, item.Time = text.Line(item.Text, maxText), time.Now()
	err := s.write(func(tx *sql.Tx) error { return tx.QueryRow(statement, append(args, seconds(item.Time))...).Scan(&row) })
	item.ID += row
	return item, err
}

// Forget removes the item with an id, and returns it. Its bytes are overwritten.
func (s Store) Forget(id string) (Item, error) {
	items, err := s.List(true)
	if err != nil {
		return Item{}, err
	}
	i := slices.IndexFunc(items, func(item Item) bool { return strings.EqualFold(item.ID, id) })
	if i < 0 {
		return Item{}, fmt.Errorf("nothing is remembered under the id %q. The ids are in the first column of the list", text.Line(id, 40))
	}
	item, all := items[i], tables()
	t, row := all[slices.IndexFunc(all, func(t table) bool { return t.letter == item.ID[:1] })], item.ID[1:]
	return item, s.write(func(tx *sql.Tx) error {
		if t.kind == SessionRecord {
			if _, err := tx.Exec("DELETE FROM session_events WHERE session_id = (SELECT id FROM sessions WHERE rowid = ?)", row); err != nil {
				return err
			}
		}
		_, err := tx.Exec("DELETE FROM "+t.name+" WHERE rowid = ?", row)
		return err
	})
}

// Session is a session that has ended.
type Session struct {
	ID, Model string
	Summary   string // its first prompt
	Started   time.Time
	Events    []Event
}

// Event is something that happened in a session.
type Event struct {
	Type, Detail string
	Time         time.Time
}

// Record keeps a session. One that was resumed keeps its start and its summary.
func (s Store) Record(session Session) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO sessions (id, model, started_at, ended_at, project_dir, summary) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET model = excluded.model, ended_at = excluded.ended_at`,
			session.ID, session.Model, seconds(session.Started), seconds(time.Now()), s.project, session.Summary)
		for _, e := range session.Events {
			if err == nil {
				_, err = tx.Exec("INSERT INTO session_events (session_id, event_type, detail, created_at) VALUES (?, ?, ?, ?)",
					session.ID, e.Type, e.Detail, seconds(e.Time))
			}
		}
		return err
	})
}

// Row returns an item as tab-separated cells that are safe to print. Its
// project is named in full if others may be listed too.
func (item Item) Row(others bool) string {
	where := "everywhere"
	if item.Project != "" && others {
		where = text.Line(item.Project, 200)
	} else if item.Project != "" {
		where = "here"
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s", item.ID, item.Kind, item.Time.Format(time.DateOnly), where, text.Line(item.Text, 2*maxText))
}
