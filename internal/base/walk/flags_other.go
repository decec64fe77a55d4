//go:build !unix

package walk

import "os"

const folderFlags = os.O_RDONLY
