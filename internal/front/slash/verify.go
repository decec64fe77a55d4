package slash

import "context"

func verify(ctx context.Context, env *Env, args string) error {
	if args != "" && args != "again" {
		return errUsage
	}
	verdict, err := env.Session.Verify(ctx, args == "again")
	if err == nil {
		env.UI.Print(verdict.String())
	}
	return err
}
