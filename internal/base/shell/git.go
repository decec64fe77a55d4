package shell

import (
	"os"
	"slices"
	"strings"

	"godspeed/internal/base/files"
)

const (
	configuresGit = "changes git's configuration, which decides what git runs later"
	injectsGit    = "makes git use another program, configuration or repository"
)

func (c *call) git() {
	global := parseLeading(c.args, "C c git-dir work-tree namespace config-env attr-source")
	for _, dir := range global.values("C") {
		c.Dir = resolve(c.Dir, dir)
	}
	c.Git = global.operands
	c.touch(List, ".")
	sub := global.first()
	if !Known(sub) {
		c.Unknown = "runs a git command that is known only when it runs"
		return
	}
	args := global.from(1)
	if c.ReadOnly = sub == "" || gitReads(sub, args); !c.ReadOnly {
		c.gitChange(sub, args)
	}
	c.gitPaths(sub, args)
	c.gitSettings(global)
	c.ReadOnly = c.ReadOnly && c.Injects == ""
}

// gitSettings looks for flags and variables that turn git into another program.
func (c *call) gitSettings(global options) {
	if !global.only("C c P no-pager no-optional-locks literal-pathspecs no-replace-objects version v") {
		c.Injects = injectsGit
	}
	for _, setting := range global.values("c") {
		key, value, _ := strings.Cut(setting, "=")
		switch key = strings.ToLower(key); {
		case among(key, "user.name user.email color.* advice.* core.quotepath core.autocrlf core.abbrev core.filemode "+
			"commit.gpgsign tag.gpgsign init.defaultbranch pull.rebase pull.ff merge.ff merge.conflictstyle rebase.* "+
			"diff.renames diff.algorithm diff.noprefix log.date log.decorate status.* gc.auto"):
		case among(key, "core.pager core.editor sequence.editor") && harmless("PAGER", value):
		case strings.HasPrefix(value, "!"):
			c.Injects = injectsGit
			c.spawn(value[1:] + ` "$@"`)
		case strings.HasPrefix(key, "alias."):
			c.Injects = injectsGit
			c.spawn("git " + value + ` "$@"`)
		default:
			c.Injects = injectsGit
		}
	}
	for _, setting := range c.Env {
		switch name, value, _ := strings.Cut(setting, "="); {
		case among(name, "GIT_EDITOR GIT_SEQUENCE_EDITOR"):
			c.spawn(value)
		case among(name, "GIT_CONFIG* GIT_SSH* GIT_EXTERNAL_DIFF GIT_EXEC_PATH GIT_ASKPASS GIT_PROXY_COMMAND GIT_PAGER "+
			"GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_TEMPLATE_DIR GIT_ALLOW_PROTOCOL"):
			c.Injects = injectsGit
		}
	}
}

// gitReads reports whether a subcommand changes nothing.
func gitReads(sub string, args []string) bool {
	o := parse(args, "")
	switch sub {
	case "status", "rev-parse", "ls-files", "ls-tree", "merge-base", "show-ref", "for-each-ref", "name-rev",
		"check-ignore", "check-attr", "count-objects", "version", "cherry", "show-branch":
		return !o.has("help")
	case "log", "show", "diff", "shortlog", "whatchanged", "rev-list", "diff-tree", "diff-index", "diff-files",
		"range-diff", "blame", "annotate", "describe", "cat-file":
		return !o.unsure && !o.has("output ext-diff help") && (sub != "cat-file" || !o.has("filters"))
	case "grep":
		return !o.unsure && !o.has("O open-files-in-pager help")
	case "branch", "tag":
		o = parse(args, "contains no-contains merged no-merged points-at sort format")
		return o.only("a r v l n i 0 1 2 3 4 5 6 7 8 9 all remotes verbose list show-current contains no-contains merged "+
			"no-merged points-at sort format color no-color column") && (len(o.operands) == 0 || o.has("l list")) &&
			(sub == "branch" || !o.has("a"))
	case "config":
		o = parse(args, "f file type default")
		return o.only("f l z file type default get get-all get-regexp list global local system show-origin show-scope bool int null name-only") &&
			(o.has("l get get-all get-regexp list") || among(o.first(), "get list") || len(o.operands) == 1 && strings.Contains(o.first(), "."))
	case "remote":
		return o.only("v verbose push all") && (len(o.operands) == 0 || o.first() == "get-url")
	case "stash", "worktree", "reflog", "submodule":
		return sub == "reflog" && len(o.operands) == 0 && gitReads("log", args) ||
			len(args) > 0 && among(args[0], "list show status") && (sub != "stash" || args[0] != "status") && gitReads("log", args[1:])
	case "clean":
		o = parse(args, "e exclude")
		return o.only("n d x X f q e dry-run force quiet exclude") && o.has("n dry-run")
	}
	return false
}

// gitPaths records the files that a subcommand prints, stores or writes.
func (c *call) gitPaths(sub string, args []string) {
	o := parse(args, "m S G e message grep author format output")
	c.touch(Replace, o.values("output")...)
	switch {
	case among(sub, "status ls-files check-ignore check-attr rm reset branch switch tag"):
		c.mention(parse(args, "F file pathspec-from-file").values("F file pathspec-from-file"))
	case sub == "grep":
		if o.has("no-index untracked no-exclude-standard") {
			c.touch(ReadTree, ".")
		}
		c.mention(c.searched(o))
	case sub == "log" && o.only("n oneline all follow stat format pretty author grep 0 1 2 3 4 5 6 7 8 9"):
	case sub == "diff" && (o.has("no-index") || slices.ContainsFunc(o.operands, c.outsideRepository)):
		c.touch(ReadTree, o.operands...)
	default:
		c.mention(o.operands)
		for _, f := range o.flags {
			if !f.is("m S G e message grep author format") {
				c.mention([]string{f.value})
			}
		}
		for _, operand := range o.operands {
			if at := strings.LastIndex(operand, ":"); at >= 0 && among(sub, "show cat-file diff log") && Known(operand) {
				c.touch(Mention, operand[at+1:]) // HEAD:path
			}
		}
	}
}

// outsideRepository reports whether git diff would take word as a file of no repository.
func (c *call) outsideRepository(word string) bool {
	if !strings.HasPrefix(word, "/") && !strings.Contains(word, "../") {
		return false
	}
	return c.Dir == "" || !files.Within(files.Workspace(c.Dir), resolve(c.Dir, word))
}

// gitChange works out a subcommand that is not read-only.
func (c *call) gitChange(sub string, args []string) {
	o := parse(args, "m message")
	if among(sub, "push fetch pull clone ls-remote archive") && o.has("upload-pack receive-pack exec") ||
		among(sub, "clone init") && o.has("c u config template separate-git-dir") {
		c.Injects = injectsGit
	}
	switch verb := sub + ":" + o.first(); {
	case sub == "push":
		c.gitPush(parse(args, "o repo push-option"))
	case sub == "config", among(verb, "remote:add remote:set-url remote:rename remote:remove remote:rm remote:set-branches "+
		"submodule:add submodule:set-url lfs:install maintenance:start maintenance:register"):
		c.Leaves = configuresGit
	case among(sub, "send-email send-pack credential*"):
		c.Leaves = usesKeys
	case among(sub, "filter-branch filter-repo"):
		c.Danger = "rewrites the whole history"
	case among(verb, "reflog:expire reflog:delete reflog:drop"), sub == "prune", sub == "gc" && anyAmong(o.values("prune"), "now all"):
		c.Danger = "destroys the record from which lost commits are recovered"
	case among(verb, "stash:drop stash:clear"):
		c.Risk = "discards stashed work"
	case sub == "branch" && (o.has("D M") || o.has("d delete") && o.has("f force")), sub == "update-ref" && o.has("d"):
		c.Risk = "deletes a branch even if its commits are nowhere else"
	case among(verb, "worktree:remove submodule:deinit") && o.has("f force"):
		c.Risk = "deletes a work tree with its uncommitted changes"
	case verb == "bisect:run":
		c.exec(args[1:], c.s)
	case verb == "submodule:foreach":
		c.eval(strings.Join(parseLeading(args[slices.Index(args, "foreach")+1:], "").operands, " "), c.a.fresh("", c.Env))
	case among(sub, "rebase difftool"):
		for _, script := range parse(args, "x exec extcmd").values("x exec extcmd") {
			c.spawn(script)
		}
	case sub == "clone":
		c.touch(Write, parse(args, "b o c u j branch origin depth config filter reference jobs").from(1)...)
	case verb == "worktree:add":
		c.touch(Write, parse(parse(args, "b B").from(1), "").first())
	default:
		c.gitDiscard(sub, args)
	}
}

func (c *call) gitPush(o options) {
	c.Leaves = "publishes commits with the user's credentials"
	switch {
	case o.has("f force mirror") || anyAmong(o.operands, "+*"):
		c.Danger = "overwrites commits on the remote, whoever made them (--force-with-lease checks first)"
	case o.has("force-with-lease"):
		c.Risk = "replaces commits on the remote"
	case o.has("d delete prune") || anyAmong(o.operands, ":*"):
		c.Risk = "deletes a branch or tag on the remote"
	case o.unsure:
		c.Risk = "has an argument that is known only when it runs, and could force the push"
	}
}

// gitDiscard records the work that a subcommand throws away.
func (c *call) gitDiscard(sub string, args []string) {
	o := parse(args, "b B c C e s source exclude")
	everything := []string{":/"}
	if o.has("pathspec-from-file") {
		o.operands = everything
	}
	switch sub {
	case "reset", "read-tree":
		if o.has("hard u") || o.unsure {
			c.discard(Uncommitted, everything)
		}
	case "restore":
		if !o.has("S staged") || o.has("W worktree no-staged") || o.unsure {
			c.discard(Uncommitted, o.operands)
		}
	case "switch", "checkout", "checkout-index":
		switch {
		case o.dashes >= 0 && len(o.from(o.dashes)) > 0:
			c.discard(Uncommitted, o.from(o.dashes))
		case o.has("f force discard-changes") || o.unsure:
			c.discard(Uncommitted, everything)
		case sub == "checkout":
			c.discard(Uncommitted, slices.DeleteFunc(o.operands, c.isRevision))
		}
	case "rm":
		if o.has("f force") && !o.has("cached") {
			c.discard(Uncommitted, o.operands)
		}
		fallthrough
	case "mv":
		if !o.has("cached") {
			c.touch(Write, o.operands...)
		}
	case "clean":
		if !o.has("X") {
			c.discard(Untracked, orDot(o.operands))
		}
		if o.has("x X") || o.unsure {
			c.discard(Ignored, orDot(o.operands))
		}
	}
}

// isRevision reports whether an operand of git checkout names no file.
func (c *call) isRevision(word string) bool {
	_, err := os.Lstat(absolute(c.Dir, word))
	return err != nil && c.Dir != "" && !strings.ContainsAny(word, "*?[:")
}

func (c *call) discard(work Work, pathspecs []string) {
	for _, spec := range pathspecs {
		path := resolve(c.Dir, spec)
		if c.Dir != "" && strings.ContainsAny(spec, "*?[:"+Hole) {
			path = files.Workspace(c.Dir)
		}
		c.Discards = append(c.Discards, Discard{work, path})
	}
}
