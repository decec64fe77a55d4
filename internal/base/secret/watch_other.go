//go:build !linux

package secret

// A watcher tells which folders have changed. Only Linux has one.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(*folder) bool           { return false }
func (*watcher) changed() ([]*folder, bool) { return nil, false }
func (*watcher) close()                     {}
