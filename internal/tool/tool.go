// Package tool is the contract between tools and the guard. A tool turns
// arguments into an Action that declares its effects. Only the guard runs an
// action, and the Host it passes is the action's only way to files and processes.
package tool

import (
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"

	"godspeed/internal/base/proc"
	"godspeed/internal/model"
)

// Tier ranks a tool by the worst that it can do.
type Tier string

// The risk tiers.
const (
	ReadOnly    Tier = "read_only"
	Low         Tier = "low"
	High        Tier = "high"
	Destructive Tier = "destructive"
)

// Spec describes a tool to the model and to the user.
type Spec struct {
	Name        string
	Aliases     []string // other names that models call it by
	Tier        Tier
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments, compact
	Examples    []string        // argument objects, shown on request
}

// Tool is something that the model can call.
type Tool interface {
	Spec() Spec
	// Prepare reads no file and changes nothing. args satisfies the schema.
	Prepare(paths Paths, args json.RawMessage) (*Action, error)
}

// Paths translates between paths as the model writes them and real ones.
type Paths interface {
	// Dir is the project folder, against which relative paths resolve.
	Dir() string
	// Resolve returns the absolute form of path with ~ expanded and every
	// symbolic link followed. The file need not exist.
	Resolve(path string) (string, error)
	// Show returns a resolved path as the model should see it: relative to Dir if within it.
	Show(resolved string) string
}

// Action is one call, ready to be judged. It has a Plan, a Run, or both.
type Action struct {
	// Subject is what the call acts on, such as a path or a command. It is what
	// the user sees and what a rule's pattern matches.
	Subject string
	Effects Effects
	// Plan computes the edits to Effects.Writes without making them. The guard
	// shows them for review, saves the old content, and writes each atomically
	// if the file still holds Before.
	Plan func(ctx context.Context, view View) ([]Edit, error)
	// Run does the work, after any planned edits have been written.
	Run func(ctx context.Context, host Host) (Result, error)
}

// Effects is all that an action may do. Paths are resolved. With a Command,
// Reads, Writes, Hosts and Env name what it needs beyond the sandbox's defaults.
type Effects struct {
	Reads  []string // files, or folders with all that is below them
	Writes []string
	Hosts  []string // host or host:port

	Command    string   // a line of shell, run in Paths.Dir
	Env        []string // names of secret variables that Command needs
	Background bool     // Command outlives the action

	// Outside says that Command asks to run outside the sandbox or, with no Command,
	// that the action changes something beyond the workspace that no path names.
	Outside bool

	// Programs says that the action runs programs of its own choosing, with
	// Host.Exec. Each is judged when it starts, in place of the tool's tier.
	// Such an action has no Writes and no Command.
	Programs bool
	// Opaque says that another program does the work, and may change any file of the workspace.
	Opaque bool
}

// Edit changes one path. An action's edits are made in order, all or none.
type Edit struct {
	Path    string
	Before  []byte
	After   []byte
	Creates bool // the file does not exist yet
	Deletes bool // the file, which holds Before, is removed
	// Mode, if not zero, holds the file's new permission bits; a new file's lose the umask.
	Mode fs.FileMode
	// From, if set, is a file, folder or link that is renamed to Path. No other field counts then.
	From string
}

// View reads what an action declared.
type View interface {
	Paths
	// Open opens a regular file or folder at or below a declared path. It never
	// blocks on a pipe or device, and refuses what MayRead refuses.
	Open(resolved string) (*os.File, error)
	// MayRead reports whether policy lets this action see a file that it found
	// below a declared folder. It is cheap and safe for concurrent use.
	MayRead(resolved string) bool
	// Reveal replaces each redaction placeholder in text with the secret that
	// it stands for in current, a file's bytes. It fails if one is not there.
	Reveal(text string, current []byte) (string, error)
	// Redact replaces the secrets in text with placeholders. The guard redacts
	// every result; a tool needs this only before it cuts or reshapes text.
	Redact(text string) string
}

// Host is what a running action may do.
type Host interface {
	View
	// Start runs Effects.Command, the one that was approved, confined as policy
	// decided, with both output streams sent to out.
	Start(out *os.File) (proc.Process, error)
	// Exec runs a program to its end, if policy allows it as a line of shell. A
	// status other than zero is no error; ErrDenied and ErrMissing are.
	Exec(ctx context.Context, p Program) (Output, error)
	// Fetch sends a request to one of Effects.Hosts, given as Address gives it,
	// within a time limit. Each redirect to another host is judged anew.
	Fetch(req *http.Request) (*http.Response, error)
	// Spill creates a private file for output that is too long to show. The
	// model may read it with file_read.
	Spill() (*os.File, error)
	// Progress shows the user output as it comes.
	Progress(text string)
}

// Result is what an action has to tell.
type Result struct {
	Text    string // for the model
	Summary string // one short line for the screen, such as "200 lines" or "exit 1"
	// IsError marks work that ran and failed, such as a command with a non-zero
	// status. Returning an error instead says that the work could not be done.
	IsError bool
	// Exit is a command's exit status.
	Exit *int
	// TimedOut says that the command was ended at its time limit.
	TimedOut bool
	// Seen maps each file whose content the model now knows to the hash of that
	// content. It is stored, so that a resumed session still notices changes.
	Seen map[string]string
	// Media holds images and PDFs for the model, which gets them after the
	// results of its reply. They cannot be redacted.
	Media []model.Media
}

// Func builds a Tool from a function of typed arguments.
func Func[Args any](spec Spec, prepare func(Paths, Args) (*Action, error)) Tool {
	return funcTool[Args]{spec, prepare}
}

type funcTool[Args any] struct {
	spec    Spec
	prepare func(Paths, Args) (*Action, error)
}

func (t funcTool[Args]) Spec() Spec { return t.spec }

func (t funcTool[Args]) Prepare(paths Paths, raw json.RawMessage) (*Action, error) {
	var args Args
	if err := json.Unmarshal(raw, &args); err != nil {
		return nil, err
	}
	return t.prepare(paths, args)
}
