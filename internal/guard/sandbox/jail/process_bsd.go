//go:build unix && !linux

package jail

import "os"

// Executable is a path by which other processes can run this program.
func Executable() string {
	path, _ := os.Executable()
	return path
}

func self() string { return Executable() }

// Without subreapers and namespaces, a command's tree is its process group, and
// sandbox-exec in its arguments confines it.

type view struct{}

func (view) start(req *request, files []*os.File) (int, []*os.File, error) {
	pid, err := forkExec(req, files)
	return pid, nil, err
}

func (view) refresh(*Plan)            {}
func (*Gate) serve(*os.File, *Worker) {}
func serveHub(*Channel) bool          { return false }
func becomeWorker() error             { return nil }
func killChildren()                   {}
func listeningPorts() []uint16        { return nil }
