package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"godspeed/internal/agent"
	"godspeed/internal/store/memory"
)

func memoryCommand() *cobra.Command {
	var p project
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "memory",
		Short: "List the preferences, corrections and sessions that are remembered",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			opts, err := p.load()
			if err != nil {
				return err
			}
			items, err := agent.Memory(opts.Settings).List(all)
			switch {
			case err != nil:
				return err
			case asJSON:
				return json.NewEncoder(os.Stdout).Encode(append([]memory.Item{}, items...))
			case len(items) == 0:
				say("Nothing is remembered.")
			}
			w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			for _, item := range items {
				fmt.Fprintln(w, item.Row(all))
			}
			return w.Flush()
		},
	}
	p.dirFlag(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "list the items of every project, and every session")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON list")
	cmd.AddCommand(forgetCommand())
	return cmd
}

func forgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget ID...",
		Short: "Remove items from memory",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, ids []string) error {
			opts, err := new(project).load()
			if err != nil {
				return err
			}
			for _, id := range ids {
				item, err := agent.Memory(opts.Settings).Forget(id)
				if err != nil {
					return err
				}
				say("Forgot %s: %s", item.ID, item.Text)
			}
			return nil
		},
	}
}
