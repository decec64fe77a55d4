//go:build !amd64

package search

// skipBlocks returns an offset before which the pair does not stand in a and b,
// which are equally long.
func skipBlocks(a, b []byte, p *pair) int { return skipWords(a, b, p) }
