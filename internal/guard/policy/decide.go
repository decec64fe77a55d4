package policy

import (
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/tool"
)

// row is a row of the table of effects, from the mildest.
type row int

const (
	reading    row = iota // in the workspace, or with a read-only command
	editing               // in the workspace
	running               // another command, in the sandbox
	reaching              // a host, an MCP tool, a read outside; whatever an ask rule names or is unknown
	leaving               // the sandbox or the workspace; configuring git or an agent
	discarding            // work that cannot be restored
	forbidden             // a dangerous command, a deny rule, a protected file
)

func (r row) verdict(mode Mode) Verdict {
	switch {
	case mode == Yolo, mode == Auto && r <= running, mode == Normal && r == reading:
		return Allow
	case r == forbidden, mode == Strict && r >= leaving:
		return Deny
	}
	return Ask
}

// finding is an effect that no rule allows and the mode does not let pass.
type finding struct {
	row    row
	reason string
	grants []Grant // none if nothing lifts it
}

// judgment is a decision in the making.
type judgment struct {
	*settings
	Request
	Decision
	findings []finding
}

// note records an effect, unless the mode lets its row pass.
func (j *judgment) note(r row, reason string, grants ...Grant) {
	if r.verdict(j.mode) != Allow {
		j.findings = append(j.findings, finding{r, reason, grants})
	}
}

// passes reports whether the mode lets a row pass, and if so gives the reason.
func (j *judgment) passes(r row, reason string) bool {
	if r.verdict(j.mode) != Allow {
		return false
	}
	if j.Reason == "" || r > reading {
		j.Reason = reason
	}
	return true
}

// Decide judges an action.
func (p *Policy) Decide(req Request) Decision {
	j := &judgment{settings: p.current.Load(), Request: req}
	var l *line
	if req.Effects.Command != "" {
		l = j.analyze()
	} else {
		j.ReadOnly = (req.Tool.Tier == tool.ReadOnly || req.Effects.Programs) && len(req.Effects.Writes) == 0 && !req.Effects.Outside
	}
	switch {
	case j.plan && !j.ReadOnly:
		what := req.Tool.Name
		if l != nil {
			what = l.firstChange()
		}
		return Decision{Verdict: Deny, Reason: "plan mode allows only reading, and " + what + " may change something"}
	case j.mode == Yolo:
		j.Reason, j.Outside = "yolo mode runs everything", l != nil
	case l != nil:
		l.judge()
	default:
		j.action()
	}
	return j.decision()
}

// decision sums up the findings. The worst gives the verdict and the reason.
func (j *judgment) decision() Decision {
	d := j.Decision
	if len(j.findings) == 0 {
		if d.Verdict = Allow; d.Reason == "" {
			d.Reason = "the settings allow it"
		}
		return d
	}
	worst, liftable := j.findings[0], true
	for _, f := range j.findings {
		if f.row > worst.row || f.row == worst.row && f.grants == nil && worst.grants != nil {
			worst = f
		}
		liftable = liftable && f.grants != nil
		for _, g := range f.grants {
			if !slices.Contains(d.Grants, g) {
				d.Grants = append(d.Grants, g)
			}
		}
	}
	if d.Verdict, d.Reason = worst.row.verdict(j.mode), worst.reason; d.Verdict == Deny && worst.row != forbidden {
		d.Reason += ", which strict mode refuses"
	}
	if !liftable {
		d.Grants = nil
	}
	d.Ordinary = worst.row == running && j.Effects.Command != ""
	d.Edits = worst.row == editing
	return d
}

// namedRule returns the first of some deny or ask rules that names the tool
// and its subject. Those for paths and commands bind effects instead.
func (j *judgment) namedRule(rules []*rule) *rule {
	subject := strings.ToLower(j.Subject)
	for _, r := range rules {
		if r.Verdict == Ask && r.runs && r.pattern == "*" && !r.reads {
			continue // shell(*) restates the default
		}
		byEffect := r.pattern != "*" && (r.runs && j.Effects.Command != "" || (r.reads || r.writes) && j.hasPaths())
		if !byEffect && r.names(j.Tool) && r.words.match(subject) {
			return r
		}
	}
	return nil
}

func (j *judgment) hasPaths() bool { return len(j.Effects.Reads)+len(j.Effects.Writes) > 0 }

// toolAllowed reports whether an allow rule names the tool and its subject.
func (j *judgment) toolAllowed() bool {
	return slices.ContainsFunc(j.allow, func(r *rule) bool { return r.names(j.Tool) && r.words.match(j.Subject) })
}

// toolAllowedByName is toolAllowed, except that a wildcard does not stand for the tool's name.
func (j *judgment) toolAllowedByName() bool {
	return slices.ContainsFunc(j.allow, func(r *rule) bool { return r.tool.literal && r.names(j.Tool) && r.words.match(j.Subject) })
}

// toolGrant allows the tool: for this subject, or if that is only its arguments, for any.
func (j *judgment) toolGrant() Grant {
	if subject := strings.TrimSpace(j.Subject); subject != "" && subject == j.Subject && !j.isMCP() {
		return Grant{KeyAllow, j.Tool.Name + "(" + escape(subject) + ")"}
	}
	return Grant{KeyAllow, j.Tool.Name}
}

func (j *judgment) isMCP() bool { return strings.HasPrefix(j.Tool.Name, "mcp_") }

// toolRules applies the deny and ask rules that name the tool.
func (j *judgment) toolRules() {
	if r := j.namedRule(j.deny); r != nil {
		j.note(forbidden, "the rule "+r.Text+" denies "+j.Tool.Name)
	}
	if r := j.namedRule(j.ask); r != nil && !j.toolAllowed() {
		j.note(reaching, "the rule "+r.Text+" asks before "+j.Tool.Name, j.toolGrant())
	}
}

// action judges a request that runs no command.
func (j *judgment) action() {
	j.toolRules()
	e := j.Effects
	for _, path := range e.Writes {
		j.write(use{path, true, j.Tool.Name})
	}
	for _, path := range e.Reads {
		if !slices.Contains(e.Writes, path) {
			j.read(use{path, false, j.Tool.Name})
		}
	}
	j.linkedSubject()
	for _, host := range e.Hosts {
		j.host(host)
	}
	if e.Outside && !j.toolAllowedByName() {
		j.note(leaving, j.Tool.Name+" "+j.Subject+" makes a change outside the workspace, which cannot be rewound", j.toolGrant())
	}
	j.Review = len(e.Writes) > 0 && j.mode != Auto
	if e.Programs {
		j.Named = j.toolAllowed() && (j.Confined == nil || j.Confined())
		j.Reason = "each program that it runs is judged by itself"
	} else if j.isMCP() || j.Tool.Tier == tool.Destructive || !j.hasPaths() && len(e.Hosts) == 0 {
		j.tier()
	}
}

// linkedSubject applies what forbids a path to the name of a link, as the model wrote it.
func (j *judgment) linkedSubject() {
	if !j.hasPaths() {
		return
	}
	named := j.absolute(j.Subject)
	if slices.Contains(j.Effects.Writes, named) || slices.Contains(j.Effects.Reads, named) {
		return
	}
	path := j.resolve(named)
	if write := slices.Contains(j.Effects.Writes, path); write || slices.Contains(j.Effects.Reads, path) {
		j.forbids(use{named, write, j.Tool.Name})
	}
}

func (j *judgment) tier() {
	r, kind := reaching, "a high-risk tool"
	switch {
	case j.Tool.Tier == tool.Destructive:
		if !j.toolAllowedByName() {
			j.note(forbidden, j.Tool.Name+" is a destructive tool", j.toolGrant())
		}
		return
	case j.isMCP():
		kind = "an MCP tool"
	case j.Tool.Tier == tool.ReadOnly:
		r, kind = reading, "a read-only tool"
	case j.Tool.Tier == tool.Low:
		r, kind = running, "a low-risk tool"
	}
	if reason := j.Tool.Name + " is " + kind; !j.passes(r, reason) && !j.toolAllowed() {
		j.note(r, reason, j.toolGrant())
	}
}

// denies applies the deny rules to a path, and reports whether one binds it.
func (j *judgment) denies(u use) bool {
	r := j.pathRule(j.deny, u)
	if r != nil {
		j.note(forbidden, fmt.Sprintf("the rule %s denies %s", r.Text, j.show(u.path)))
	}
	return r != nil
}

// forbids reports whether a tool may never use a path.
func (j *judgment) forbids(u use) bool {
	if j.denies(u) {
		return true
	}
	protected := j.protected(u.path) || u.write && within(j.StateDir, u.path)
	if protected {
		j.note(forbidden, j.show(u.path)+" is protected, as it holds secrets")
	}
	return protected
}

// asks applies the ask rules to a path.
func (j *judgment) asks(u use) {
	if r := j.pathRule(j.ask, u); r != nil && !j.allowsPath(u) {
		j.note(reaching, fmt.Sprintf("the rule %s asks before %s is used", r.Text, j.show(u.path)), j.pathGrant(u))
	}
}

func (j *judgment) read(u use) {
	if j.forbids(u) {
		return
	}
	j.asks(u)
	r, reason := reading, "it reads "+j.show(u.path)+" in the workspace"
	switch {
	case j.root(u.path) != "":
	case withinAny(j.Readable, u.path) || j.inTemp(u.path):
		reason = "it reads " + j.show(u.path) + ", which this session made"
	default:
		r, reason = reaching, j.show(u.path)+" is outside the workspace"
	}
	if !j.passes(r, reason) && !j.allowsPath(u) {
		j.note(r, reason, j.pathGrant(u))
	}
}

func (j *judgment) write(u use) {
	if j.forbids(u) {
		return
	}
	j.asks(u)
	if reason := j.overreach(u.path, false); reason != "" && !j.inTemp(u.path) {
		if scratch(u.path) {
			reason += " (a command may write scratch files to $TMPDIR unasked)"
		}
		if !j.allowsExactly(u) {
			j.note(leaving, "it "+reason, j.pathGrant(u))
		}
	} else if reason = "it edits " + j.show(u.path); !j.passes(editing, reason) && !j.allowsPath(u) {
		j.note(editing, reason, j.pathGrant(u))
	}
}

// overreach says why writing path is more than an edit, or returns "".
func (s *settings) overreach(path string, below bool) string {
	switch {
	case s.root(path) == "":
		return "changes " + s.show(path) + ", outside the workspace"
	case s.configures(path, below):
		return "changes " + s.show(path) + ", which configures git, an agent or an editor"
	}
	return ""
}
