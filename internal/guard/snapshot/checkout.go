package snapshot

import (
	"cmp"
	"context"
	"errors"
	"os"
)

// Checkout writes what tree holds of the first root into dest, which is new or
// empty. What is not saved is left out: .git, large files, bulk folders.
func (s *Store) Checkout(ctx context.Context, tree Tree, dest string) error {
	if len(tree.top.list()) == 0 {
		return errors.New("there is no snapshot to copy")
	}
	if err := os.MkdirAll(dest, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dest)
	if err != nil {
		return err
	}
	defer root.Close()
	return s.checkout(ctx, root, tree.top.entries[0].dir)
}

func (s *Store) checkout(ctx context.Context, root *os.Root, f *folder) error {
	for _, e := range f.list() {
		if err := cmp.Or(s.checkoutEntry(ctx, root, e), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) checkoutEntry(ctx context.Context, root *os.Root, e entry) error {
	if e.Kind == Folder {
		// The owner keeps full rights, so that the copy can be removed.
		if err := root.Mkdir(e.name, e.Mode.Perm()|0o700); err != nil {
			return err
		}
		sub, err := root.OpenRoot(e.name)
		if err != nil {
			return err
		}
		defer sub.Close()
		return s.checkout(ctx, sub, e.dir)
	}
	if !e.Saved {
		return nil
	}
	data, err := s.Content(e.State)
	if err != nil {
		return err
	}
	return create(root, e.name, e.State, data)
}
