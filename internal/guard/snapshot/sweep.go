package snapshot

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
)

// hoard is one workspace's folder.
type hoard struct {
	home    string
	objects objects
	pinned  []Hash // trees to keep in any case
	loaded  map[Hash]*folder
	kept    map[Hash]bool // objects; true for a folder with all below it
	caches  map[string]*folder
	holders int
	unsure  bool // a holder could not be read, so no object may go
}

func newHoard(home string) *hoard {
	return &hoard{
		home: home, objects: objects{dir: filepath.Join(home, "packs")},
		loaded: map[Hash]*folder{}, kept: map[Hash]bool{}, caches: map[string]*folder{},
	}
}

// usage collects the objects that one holder needs, beyond those kept already.
type usage struct {
	hoard   *hoard
	objects map[Hash]bool // as hoard.kept
	size    int64
}

func newUsage(w *hoard) *usage { return &usage{hoard: w, objects: map[Hash]bool{}} }

func (u *usage) object(hash Hash) {
	_, mine := u.objects[hash]
	_, kept := u.hoard.kept[hash]
	if at, stored := u.hoard.objects.index[hash]; stored && !mine && !kept {
		u.objects[hash] = false
		u.size += headerSize + at.size
	}
}

func (u *usage) folder(f *folder) {
	if f == nil || u.objects[f.hash] || u.hoard.kept[f.hash] {
		return
	}
	u.object(f.hash)
	u.objects[f.hash] = true
	for i := range f.entries {
		u.object(f.entries[i].Hash)
		u.folder(f.entries[i].dir)
	}
}

func (u *usage) tree(hash Hash) {
	if _, stored := u.hoard.objects.index[hash]; stored {
		top, err := u.hoard.objects.folder(hash, u.hoard.loaded)
		u.hoard.unsure = u.hoard.unsure || err != nil
		u.folder(top)
	}
}

func (u *usage) journal(path string) {
	records, err := readJournal(path)
	u.hoard.unsure = u.hoard.unsure || err != nil
	for _, r := range records {
		u.tree(r.Tree)
		for _, c := range r.Changes {
			u.object(c.Before.Hash)
			u.object(c.After.Hash)
		}
	}
}

// keep spares the objects, and returns their size.
func (u *usage) keep() int64 {
	maps.Copy(u.hoard.kept, u.objects)
	return u.size
}

// sweep frees the space of the objects that are not kept.
func (w *hoard) sweep() error {
	switch {
	case w.unsure:
		return nil
	case w.holders == 0 && len(w.kept) == 0:
		return os.RemoveAll(w.home)
	}
	stale, err := w.stalePacks()
	if err != nil || len(stale) == 0 {
		return err
	}
	if err := w.repack(stale); err != nil {
		return err
	}
	var errs []error
	for name := range stale {
		errs = append(errs, os.Remove(filepath.Join(w.objects.dir, name)))
	}
	for path, top := range w.caches { // they name the packs
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		errs = append(errs, saveCache(path, &w.objects, top), os.Chtimes(path, info.ModTime(), info.ModTime()))
	}
	return errors.Join(errs...)
}

// stalePacks returns the packs that are small, or over a tenth waste.
func (w *hoard) stalePacks() (map[string]int64, error) {
	const small = 1 << 20
	sizes, err := w.objects.packSizes()
	used := map[string]int64{}
	for hash := range w.kept {
		at := w.objects.index[hash]
		used[at.pack] += headerSize + at.size
	}
	maps.DeleteFunc(sizes, func(name string, size int64) bool { return size > small && used[name] >= size-size/10 })
	return sizes, err
}

// repack copies what is kept of some packs to a new one, all the way to the disk.
func (w *hoard) repack(packs map[string]int64) error {
	fresh := objects{dir: w.objects.dir}
	for hash := range w.kept {
		at := w.objects.index[hash]
		if _, ok := packs[at.pack]; !ok {
			continue
		}
		data, err := w.objects.read(hash, at)
		if err == nil {
			_, err = fresh.add(data, Hash{})
		}
		if err != nil {
			return errors.Join(err, fresh.close())
		}
	}
	if err := fresh.flush(); err != nil || fresh.pack == nil {
		return err
	}
	return errors.Join(fresh.pack.Sync(), fresh.close())
}
