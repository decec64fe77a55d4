package search

import "golang.org/x/sys/cpu"

// skipBlocks returns an offset before which the pair does not stand in a and b,
// which are equally long.
func skipBlocks(a, b []byte, p *pair) int {
	if cpu.X86.HasAVX2 {
		return skipAVX2(a, b, p)
	}
	return skipWords(a, b, p)
}

//go:noescape
func skipAVX2(a, b []byte, p *pair) int
