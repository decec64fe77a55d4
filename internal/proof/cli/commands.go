package cli

// command is one line of the table of commands.
type command struct {
	name    string
	usage   string // what follows the name
	summary string
	// run returns errFailed for exit status 1. Any other error is printed,
	// and gives status 2.
	run func(*call) error
}

// commands lists every command, in the order of the help text.
func commands() []command {
	return []command{
		{"init", "[--name N] [--goal G] [--verify CMD] [--no-agents-md]", "Create .godpowers/ in this folder", runInit},
		{"status", "", "Show the stage, the evidence and the open risks", runStatus},
		{"verify", "[--claim TEXT] [--timeout SECONDS] [CMD] | --waive REASON", "Run the check and record its result for this exact code", runVerify},
		{"record", "review|harden|ship --pass|--fail --summary TEXT", "Record a verdict on this exact code", runRecord},
		{"gate", "[ship|stop]", "Exit 1 unless the code may ship, or the agent may stop", runGate},
		{"lint", "[--notes]", "Check the files in .godpowers/", runLint},
		{"hook", "session-start|stop|pre-tool-use", "Answer an agent's hook, given as JSON on standard input", runHook},
		{"install", "--claude|--codex|--AGENT|--all [--global|--local] [--uninstall]", "Add the skills and hooks to other agents; the word install is optional", runInstall},
		{"uninstall", "--claude|--codex|--AGENT|--all [--global|--local]", "Remove them", runInstall},
		{"doctor", "", "Check the installs and the project", runDoctor},
		{"budget", "", "Show what the skills cost in tokens", runBudget},
		{"migrate", "[--dry-run] [--no-agents-md]", "Convert a Godpowers 6 project", runMigrate},
		{"clean", "[--dry-run]", "Remove Godpowers 6 blocks from the instruction files in this folder", runClean},
		{"help", "", "Show this text", runHelp},
		{"version", "", "Print the version", runVersion},
	}
}
