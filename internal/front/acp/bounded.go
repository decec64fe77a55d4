package acp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
)

// maxMessage is the size at which the library would drop the connection, and every session with it.
const maxMessage = 10 << 20

// bounded returns the editor's messages without those that are too large, which it refuses on out.
func bounded(in io.Reader, out io.Writer) io.Reader {
	r, w := io.Pipe()
	go func() {
		for lines := bufio.NewReader(in); ; {
			line, err := lines.ReadBytes('\n')
			var request struct{ ID json.RawMessage }
			if len(line) < maxMessage {
				_, _ = w.Write(line)
			} else if json.Unmarshal(line, &request) == nil && request.ID != nil {
				fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"the message is larger than %d MiB; attach less, or a smaller image"}}`+"\n",
					request.ID, codeInvalid, maxMessage>>20)
			}
			if err != nil {
				w.CloseWithError(err)
				return
			}
		}
	}()
	return r
}
