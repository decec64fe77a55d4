package tui

// lane runs functions one after another, off the screen's goroutine. Only that
// goroutine adds to it.
type lane struct {
	last chan struct{} // closed when the last function has returned
	// crashed gives the terminal back before a panic ends the program.
	crashed func()
}

func (l *lane) do(f func()) {
	before, done := l.last, make(chan struct{})
	l.last = done
	go func() {
		defer func() {
			if r := recover(); r != nil {
				l.crashed()
				panic(r)
			}
			close(done)
		}()
		if before != nil {
			<-before
		}
		f()
	}()
}

func (l *lane) wait() {
	if l.last != nil {
		<-l.last
	}
}
