package policy

// Policy judges actions. It is safe for concurrent use.
type Policy struct{ cfg Config }

// New returns the policy that cfg describes.
func New(cfg Config) (*Policy, error) { return &Policy{cfg}, nil }

// CheckRule reports what is wrong with a rule.
func CheckRule(string) error { return nil }

// Decide judges an action.
func (p *Policy) Decide(Request) Decision { return Decision{Verdict: Ask} }

// Host judges a connection.
func (p *Policy) Host(string) Decision { return Decision{Verdict: Ask} }

// Sign judges signing a commit.
func (p *Policy) Sign() Decision { return Decision{Verdict: Ask} }

// MayRead reports whether a tool may see a file.
func (p *Policy) MayRead(_, _ string) bool { return false }

// DeniesRead reports whether a rule hides a file.
func (p *Policy) DeniesRead(string) bool { return false }

// Grant adds a session grant.
func (p *Policy) Grant(Grant) error { return nil }

// AddRule adds a rule.
func (p *Policy) AddRule(Verdict, string) error { return nil }

// SetMode changes the mode.
func (p *Policy) SetMode(Mode) {}

// Mode returns the mode.
func (p *Policy) Mode() Mode { return p.cfg.Mode }

// SetPlan switches plan mode.
func (p *Policy) SetPlan(bool) {}

// Plan reports whether plan mode is on.
func (p *Policy) Plan() bool { return false }

// Rules returns the rules in force.
func (p *Policy) Rules() []Rule { return nil }

// Openings returns the ways out in force.
func (p *Policy) Openings() Openings { return Openings{} }
