package cli

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"godspeed/internal/agent"
	"godspeed/internal/front/headless"
	"godspeed/internal/front/tui"
	"godspeed/internal/guard/policy"
)

// shortID is how much of a session's id is given for resuming it.
const shortID = 8

type interactiveFlags struct {
	project
	verbose bool
}

// interactive makes cmd open the terminal interface.
func interactive(cmd *cobra.Command) {
	var f interactiveFlags
	f.sessionFlags(cmd, policy.Normal)
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "show thinking, arguments and results in full")
	cmd.RunE = f.run
}

func (f *interactiveFlags) run(cmd *cobra.Command, _ []string) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
		return exitError{headless.ExitUsage, errors.New("the interface needs a terminal. Without one, use `godspeed run \"TASK\"`")}
	}
	opts, err := f.options("")
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGQUIT)
	defer stop()
	id, err := tui.Run(ctx, tui.Config{Options: opts, Load: f.options, Version: Version, Verbose: f.verbose})
	if id != "" {
		say("To go on with this session: godspeed --resume %s", id[:min(len(id), shortID)])
	}
	switch {
	case ctx.Err() != nil:
		return exitError{headless.ExitCode(agent.Interrupted), err}
	case err != nil && id == "":
		return invalid(err)
	}
	return err
}

// options loads the session that the flags ask for, or the stored one that id names.
func (f *interactiveFlags) options(id string) (agent.Options, error) {
	p := f.project
	if id != "" {
		p.resume, p.last = id, false
	}
	opts, err := p.loadSession()
	if err == nil {
		opts.Settings.PermissionMode = cmp.Or(opts.Settings.PermissionMode, string(policy.Normal))
	}
	return opts, err
}
