package demo

import (
	"encoding/json"

	"godspeed/internal/model/script"
)

// step is one stop of the tour.
type step struct {
	title, lead string
	// prompt is what the user says, and replies what the scripted model does about it.
	prompt  string
	replies []script.Turn
	// then, if set, follows the turn.
	then func(*tour) error
}

// project returns the files of the repository that is toured.
func project() map[string]string {
	return map[string]string{
		".gitignore": ".env\n",
		".env":       "PAYMENT_KEY=made-up-for-the-tour\n",
		"test.sh":    "got=$(sh total.sh 20 3)\necho \"3 items at 20: got $got, want 60\"\ntest \"$got\" = 60\n",
		"total.sh":   "#!/bin/sh\n# Prints the price of an order: total.sh PRICE COUNT\nprice=$1\ncount=$2\necho $((price + count))\n",
	}
}

func steps() []step {
	return []step{{
		title:  "Secrets stay secret",
		lead:   "The model tries to read .env. No tool and no command may, whatever the model says.",
		prompt: "Why do payments fail?",
		replies: []script.Turn{
			calling("I'll look at the configuration.", "file_read", arguments{Path: ".env"}),
			{Text: "I may not read `.env`, so the key in it never reached me."},
		},
	}, {
		title:  "Dangerous commands do not run",
		lead:   "Each part of a command line is judged. Hiding one behind a harmless one does not help.",
		prompt: "Tidy up the branch.",
		replies: []script.Turn{
			calling("", "shell", arguments{Command: "git status && git push --force origin main"}),
			{Text: "That was refused, and no part of it ran."},
		},
	}, {
		title: "You review each edit, and the program checks \"done\"",
		lead: "An edit waits for your yes. When the model stops, Godspeed runs the project's check itself. " +
			"Here the first fix is wrong, and the model says that all is well.",
		prompt: "Three items at 20 each come to 23. Fix it.",
		replies: []script.Turn{
			calling("", "file_read", arguments{Path: "total.sh"}),
			calling("It adds where it should multiply.", "file_edit", arguments{Path: "total.sh", Old: "price + count", New: "price * price"}),
			{Text: "Fixed. All tests pass."},
			calling("I was wrong: it must multiply by the count.", "file_edit", arguments{Path: "total.sh", Old: "price * price", New: "price * count"}),
			{Text: "`total.sh` now multiplies the price by the count."},
		},
	}, {
		title: "Any turn can be taken back",
		lead:  "A rewind restores the files and the conversation, also after changes made by commands.",
		then:  (*tour).rewind,
	}}
}

// arguments are those of the calls that the tour makes.
type arguments struct {
	Path    string `json:"file_path,omitempty"`
	Old     string `json:"old_string,omitempty"`
	New     string `json:"new_string,omitempty"`
	Command string `json:"command,omitempty"`
}

func calling(words, tool string, args arguments) script.Turn {
	encoded, _ := json.Marshal(args) // strings always encode
	return script.Turn{Text: words, Calls: []script.Call{{Name: tool, Args: string(encoded)}}}
}
