// Package jsorder orders strings as JavaScript does, which the hashes shared
// with Godpowers 7 depend on.
package jsorder

import "cmp"

// Compare orders two UTF-8 strings by their UTF-16 code units.
func Compare(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(rank(a[i]), rank(b[i]))
		}
	}
	return cmp.Compare(len(a), len(b))
}

// rank moves the lead bytes of U+E000 to U+FFFF past those of surrogate pairs.
func rank(b byte) int {
	if b == 0xEE || b == 0xEF {
		return int(b) + 0x100
	}
	return int(b)
}
