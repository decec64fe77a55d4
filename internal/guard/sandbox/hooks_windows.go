package sandbox

// Windows has no sandbox for hooks to run in.

func (*Process) confineHooks(*environment) error { return nil }

func hookShim() {}
