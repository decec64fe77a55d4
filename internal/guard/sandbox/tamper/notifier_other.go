//go:build !linux

package tamper

// notifier knows nothing here, so every search reads the workspace.
type notifier struct{}

func newNotifier() *notifier                                  { return nil }
func (*notifier) watch(string)                                {}
func (*notifier) drain() (created, changed []string, ok bool) { return nil, nil, false }
func (*notifier) close()                                      {}
