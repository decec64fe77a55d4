package headless

import (
	"context"

	"godspeed/internal/guard"
	"godspeed/internal/guard/policy"
)

// Approve says which questions get a yes.
type Approve string

// The values of --auto-approve. Unset answers no, as None does.
const (
	All   Approve = "all"
	Reads Approve = "reads"
	None  Approve = "none"
)

func (a Approve) answer(_ context.Context, q guard.Question) guard.Answer {
	d := q.Decision
	switch {
	case a == All, a == Reads && q.Reads:
		return guard.Answer{Yes: true, By: "--auto-approve " + string(a)}
	case d.Verdict == policy.Allow: // a rule allows the edit, and there is nobody to show the diff to
		return guard.Answer{Yes: true, By: "policy"}
	}
	remedy := guard.Remedy(d.Grants)
	if remedy == "" {
		remedy = " No rule can allow it; --auto-approve all answers yes."
	}
	return guard.Answer{By: "headless", Reason: guard.Sentence(d.Reason) + " That takes the user's consent, and this run cannot ask." + remedy}
}
