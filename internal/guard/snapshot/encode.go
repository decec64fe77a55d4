package snapshot

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"unsafe"
)

const (
	cachePrefix = "cache-"
	// cacheCostPerEntry is what writing one entry of the stat cache costs, in
	// bytes of file content that could be read and hashed in that time.
	cacheCostPerEntry = 256
)

// encoder appends the values of the stored formats.
type encoder []byte

func (w *encoder) number(n int64) { *w = binary.AppendVarint(*w, n) }
func (w *encoder) hash(h Hash)    { *w = append(*w, h[:]...) }

func (w *encoder) text(s string) {
	w.number(int64(len(s)))
	*w = append(*w, s...)
}

func (w *encoder) flags(flags ...bool) {
	var b byte
	for i, set := range flags {
		if set {
			b |= 1 << i
		}
	}
	*w = append(*w, b)
}

func (w *encoder) stamp(s stamp) {
	for _, n := range [...]int64{s.mtime, s.ctime, s.inode, s.size} {
		*w = binary.LittleEndian.AppendUint64(*w, uint64(n))
	}
}

// entry writes what a folder object says of e.
func (w *encoder) entry(e *entry) {
	w.text(e.name)
	w.number(int64(e.Kind))
	w.number(int64(e.Mode))
	w.number(e.Size)
	w.flags(e.Saved, e.Ignored)
	if e.dir != nil {
		w.hash(e.dir.hash)
	} else {
		w.hash(e.Hash)
	}
}

// cached writes f and all below it, with what the next scan needs.
func (w *encoder) cached(f *folder) {
	w.number(int64(len(f.entries)))
	w.flags(f.repo)
	w.stamp(f.exclude)
	for i := range f.entries {
		e := &f.entries[i]
		w.entry(e)
		w.flags(e.racy, e.matched)
		w.stamp(e.stamp)
		if e.dir != nil {
			w.cached(e.dir)
		}
	}
}

// decoder reads what encoder wrote. Names share the memory of rest. Past the
// end it returns zeros and sets bad.
type decoder struct {
	rest string
	bad  bool
}

func (r *decoder) take(n int) (s string) {
	if n < 0 || n > len(r.rest) {
		r.rest, r.bad = "", true
		return ""
	}
	s, r.rest = r.rest[:n], r.rest[n:]
	return s
}

func (r *decoder) number() int64 {
	n, size := binary.Varint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	if size == 0 {
		size = -1
	}
	r.take(size)
	return n
}

func (r *decoder) text() string { return r.take(int(r.number())) }

func (r *decoder) hash() (h Hash) {
	copy(h[:], r.take(len(h)))
	return h
}

func (r *decoder) flags() (first, second bool) {
	var b [1]byte
	copy(b[:], r.take(1))
	return b[0]&1 != 0, b[0]&2 != 0
}

func (r *decoder) stamp() stamp {
	var b [32]byte
	copy(b[:], r.take(len(b)))
	at := func(i int) int64 { return int64(binary.LittleEndian.Uint64(b[8*i:])) }
	return stamp{at(0), at(1), at(2), at(3)}
}

// entry reads into e, and returns the hash of its folder object, if it has one.
func (r *decoder) entry(e *entry) (dir Hash) {
	e.name, e.Kind, e.Mode, e.Size = r.text(), Kind(r.number()), fs.FileMode(r.number()), r.number()
	e.Saved, e.Ignored = r.flags()
	if e.Kind == Folder {
		return r.hash()
	}
	e.Hash = r.hash()
	return Hash{}
}

func (r *decoder) cached(hash Hash) *folder {
	n := r.number()
	if n < 0 || n > int64(len(r.rest)) {
		r.bad = true
		return nil
	}
	f := &folder{entries: make([]entry, n), hash: hash}
	f.repo, _ = r.flags()
	f.exclude = r.stamp()
	for i := range f.entries {
		e := &f.entries[i]
		dir := r.entry(e)
		e.racy, e.matched = r.flags()
		e.stamp = r.stamp()
		if dir != (Hash{}) {
			e.dir = r.cached(dir)
		}
	}
	f.recount()
	return f
}

func (f *folder) recount() {
	f.count = len(f.entries)
	for i := range f.entries {
		if dir := f.entries[i].dir; dir != nil {
			f.count += dir.count
		}
	}
}

// folder reads a folder object and all below it, sharing those in loaded.
func (o *objects) folder(hash Hash, loaded map[Hash]*folder) (*folder, error) {
	if f := loaded[hash]; f != nil {
		return f, nil
	}
	data, err := o.get(hash)
	if err != nil {
		return nil, err
	}
	f, r := &folder{hash: hash}, decoder{rest: string(data)}
	for r.rest != "" {
		var e entry
		dir := r.entry(&e)
		if r.bad {
			return nil, errDamaged
		}
		if dir != (Hash{}) {
			if e.dir, err = o.folder(dir, loaded); err != nil {
				return nil, err
			}
		}
		f.entries = append(f.entries, e)
	}
	loaded[hash] = f
	return f, nil
}

// saveCache writes the stat cache. It records how long the packs are, so that a
// cache that outlives its objects, as in a power cut, is not believed.
func saveCache(path string, o *objects, top *folder) error {
	sizes, err := o.packSizes()
	if err != nil {
		return err
	}
	w := make(encoder, crc32.Size, 100*top.count+1024)
	w.number(int64(len(sizes)))
	for name, size := range sizes {
		w.text(name)
		w.number(size)
	}
	w.hash(top.hash)
	w.cached(top)
	binary.LittleEndian.PutUint32(w, crc32.ChecksumIEEE(w[crc32.Size:]))
	// The checksum catches a torn cache. Renaming over the old one, or
	// truncating it, would make ext4 write the new one out at once.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, w, 0o600)
}

// loadCache returns the stat cache, or nil if there is none to be trusted.
func loadCache(path string, o *objects) *folder {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < crc32.Size || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return nil
	}
	sizes, err := o.packSizes()
	if err != nil {
		return nil
	}
	r := decoder{rest: unsafe.String(&data[0], len(data))[crc32.Size:]} // data is not used again
	for n := r.number(); n > 0 && !r.bad; n-- {
		if name, size := r.text(), r.number(); sizes[name] < size {
			return nil
		}
	}
	if top := r.cached(r.hash()); !r.bad {
		return top
	}
	return nil
}
