package tamper

import "io/fs"

// Links returns 1: Windows has no sandbox, so nothing counts a file's names.
func Links(fs.FileInfo) int { return 1 }
