package tui

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"godspeed/internal/base/text"
	"godspeed/internal/front/render"
	"godspeed/internal/front/tui/editor"
	"godspeed/internal/front/tui/feed"
)

const inboxSize = 256

// app is the state of the interface. It belongs to the screen's goroutine:
// others change it through post.
type app struct {
	Config
	out     *screen
	profile colorprofile.Profile
	inbox   chan func()
	closed  chan struct{} // closed when the screen is gone
	themed  chan struct{} // closed when the terminal's background is known
	settle  func()        // closes themed

	// work runs all that needs the session idle; aside, what does not; lookup, completions.
	work, aside, lookup lane
	// opened and fatal belong to the work lane.
	opened *session
	fatal  error // why no session could be opened

	// life ends when the user leaves, and ctx at the next interrupt.
	life, ctx   context.Context
	end, cancel context.CancelFunc

	session  *session // nil until one is open
	job      *job     // nil while idle
	queue    []*job
	steering []steer

	theme         *render.Theme
	width, height int
	feed          *feed.Feed
	editor        *editor.Editor
	history       editor.History
	unsaved       []string // prompts that are not yet in the history's file
	menu          menu
	dialogs       []*dialog // the first is shown
	footer        footer
	drawn         drawnFooter
	surveyed      time.Time // when the footer was last brought up to date
	hint          string    // stands in for the footer until the next key
	typedAt       time.Time // when a key last went to the editor

	cmds       []tea.Cmd // for Update to return
	liveHeight int
	printing   bool // a printMsg is on its way
	printed    int  // counts the prints
	suspended  bool
	quitting   bool
}

type (
	// posted is what other goroutines want done.
	posted []func()
	// printMsg asks for finished lines to be printed.
	printMsg struct{}
)

func newApp(cfg Config, out *screen, width, height int) *app {
	a := &app{
		Config: cfg, out: out, profile: Profile(),
		inbox: make(chan func(), inboxSize), closed: make(chan struct{}), themed: make(chan struct{}),
	}
	a.settle = sync.OnceFunc(func() { close(a.themed) })
	a.life, a.end = context.WithCancel(context.Background())
	a.ctx, a.cancel = context.WithCancel(a.life)
	a.theme = a.newTheme(cfg.Options.Settings.Theme != "light")
	a.feed, a.editor = feed.New(a.theme, width), editor.New(a.theme)
	a.feed.Verbose, a.feed.UnfoldKey = cfg.Verbose, "ctrl+o"
	a.footer = footer{model: cfg.Options.Settings.Model, mode: cfg.Options.Settings.PermissionMode}
	a.resize(width, height)
	return a
}

func (a *app) newTheme(dark bool) *render.Theme {
	return render.New(render.Options{Dark: dark, NoColor: a.profile <= colorprofile.ASCII})
}

// post has the screen's goroutine call f, after all that was posted before.
func (a *app) post(f func()) {
	select {
	case a.inbox <- f:
	case <-a.closed:
	}
}

// deliver hands over what is posted, in batches, so that a fast stream costs one frame for many events.
func (a *app) deliver(program *tea.Program) {
	for {
		select {
		case f := <-a.inbox:
			batch := posted{f}
			for range len(a.inbox) {
				batch = append(batch, <-a.inbox)
			}
			program.Send(batch)
		case <-a.closed:
			return
		}
	}
}

// after calls f on the screen's goroutine once d has passed.
func (a *app) after(d time.Duration, f func()) { time.AfterFunc(d, func() { a.post(f) }) }

func (a *app) command(cmd tea.Cmd) { a.cmds = append(a.cmds, cmd) }

// Init asks the terminal for its background, and does not wait for the answer.
func (a *app) Init() tea.Cmd {
	a.sketch()
	a.enqueue(&job{run: a.open})
	if a.Options.Settings.Theme != "auto" {
		a.settle()
		return nil
	}
	time.AfterFunc(50*time.Millisecond, a.settle) // not every terminal answers
	return tea.RequestBackgroundColor
}

// Update takes a message.
func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case posted:
		for _, f := range msg {
			f()
		}
	case tea.KeyPressMsg:
		a.key(msg)
	case tea.PasteMsg:
		a.paste(msg)
	case tea.FocusMsg:
		a.returned()
	case tea.ResumeMsg:
		a.suspended = false
		a.returned()
	case tea.WindowSizeMsg:
		a.resize(msg.Width, msg.Height)
	case tea.BackgroundColorMsg:
		a.theme = a.newTheme(msg.IsDark())
		a.feed.Theme = a.theme
		a.editor.SetTheme(a.theme)
		a.redraw()
		a.settle()
	}
	a.fitDialog()
	waiting := a.feed.Waiting() > 0
	a.out.hold(waiting)
	switch {
	case waiting && !a.printing:
		a.printing = true
		a.command(func() tea.Msg { return printMsg{} })
	case !waiting && a.quitting:
		a.command(tea.Quit)
	}
	cmd := tea.Batch(a.cmds...)
	a.cmds = nil
	return a, cmd
}

// filter turns a printMsg into Bubble Tea's own message for printing. That one
// garbles lines which do not fit above the live area, so they are counted out
// here, where the area's height cannot change before they are printed.
func (a *app) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, ok := msg.(printMsg); !ok {
		return msg
	}
	a.printing = false
	a.printed++
	// The reset keeps a lone blank line from being taken for nothing to print.
	return tea.Println(a.take(max(1, a.height-a.liveHeight)) + ansi.ResetStyle)()
}

// take returns up to n finished lines, in the terminal's width and colours.
func (a *app) take(n int) string {
	var fitted strings.Builder
	colours := colorprofile.Writer{Forward: &fitted, Profile: a.profile}
	for _, line := range a.feed.Take(n) {
		_, _ = colours.WriteString(a.cut(line) + "\n") // a Builder takes all
	}
	return strings.TrimSuffix(fitted.String(), "\n")
}

func (a *app) cut(line string) string { return ansi.Truncate(line, a.width, "…") }

func (a *app) resize(width, height int) {
	a.width, a.height = width, height
	a.feed.SetWidth(width)
	a.editor.SetSize(width, max(1, height/3))
	a.redraw()
}

// redraw drops the lines that were made for another width or theme.
func (a *app) redraw() {
	a.drawn.rows = nil
	for _, d := range a.dialogs {
		d.lines = nil
	}
}

// greet uses no colour, as the background is not known yet. It comes before the
// first frame: tmux copies a frame that is erased from the top row into its scrollback.
func (a *app) greet() {
	dir := a.Options.Settings.Dir
	if rest, ok := strings.CutPrefix(dir, a.Options.Home); ok && (rest == "" || rest[0] == '/') {
		dir = "~" + rest
	}
	name := "Godspeed " + a.Version
	const help = " · /help"
	dir = text.Line(dir, len(dir))
	if over := ansi.StringWidth(name+" · "+dir+help) - a.width; over > 0 {
		dir = ansi.TruncateLeft(dir, over+1, "…")
	}
	plain := render.New(render.Options{NoColor: true})
	a.feed.Block(plain.Bold.Render(name) + plain.Dim.Render(" · "+dir+help))
	lipgloss.EnableLegacyWindowsANSI(a.out.File)
	fmt.Fprintln(a.out, a.take(1))
}

// sketch shows the prompt as soon as the terminal takes keys. Bubble Tea draws
// over it, but only at its first tick.
func (a *app) sketch() {
	rows := strings.Split(ansi.Strip(a.View().Content), "\n")
	fmt.Fprint(a.out, strings.Join(rows, "\r\n"), "\r", strings.Repeat(ansi.CUU1, len(rows)-1))
}

// notify rings the bell, and raises a desktop notice in the terminals that can.
func (a *app) notify(message string) {
	a.command(tea.Raw(ansi.Notify("Godspeed: "+text.Line(message, 80)) + "\a"))
}

// quit ends the program once the transcript is printed.
func (a *app) quit() {
	a.quitting, a.queue, a.dialogs = true, nil, nil
	a.end()
	a.feed.End()
}
