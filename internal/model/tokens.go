package model

const (
	bytesPerToken = 4
	framingBytes  = 4 * bytesPerToken // around a message, a call or a tool
	mediaBytes    = 1000 * bytesPerToken
)

// EstimateTokens guesses the size of a request from the lengths of its parts,
// without reading them. Dense text such as numbers or hashes takes more.
func EstimateTokens(req *Request) int {
	n := len(req.System)
	for _, t := range req.Tools {
		n += framingBytes + len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for _, m := range req.Messages {
		n += framingBytes + len(m.Text) + mediaBytes*len(m.Media)
		for _, t := range m.Thinking {
			if t.Origin != "" {
				n += len(t.Text)
			}
		}
		for _, c := range m.Calls {
			n += framingBytes + len(c.Name) + len(c.Args)
		}
	}
	return (n + bytesPerToken - 1) / bytesPerToken
}
