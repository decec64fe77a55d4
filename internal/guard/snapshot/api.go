// Package snapshot saves the workspace around the agent's actions and undoes them.
package snapshot

import (
	"context"
	"errors"
	"iter"
)

type (
	Store   struct{}
	Tree    struct{}
	Journal struct{}
	Step    struct{}
	Skip    struct{ Path, Why string }
	Plan    struct {
		Restore []Change // Before is what is on disk, After what it becomes
		Skipped []Skip
		Notes   []string
	}
)

var errUnbuilt = errors.ErrUnsupported

func Open(string, []string) *Store                                { return &Store{} }
func (*Store) Lock(context.Context) (func(), error)               { return nil, errUnbuilt }
func (*Store) Take(context.Context) (Tree, error)                 { return Tree{}, errUnbuilt }
func (*Store) Tree(string) (Tree, error)                          { return Tree{}, errUnbuilt }
func (*Store) Diff(_, _ Tree) []Change                            { return nil }
func (*Store) Content(State) ([]byte, error)                      { return nil, errUnbuilt }
func (*Store) Checkout(context.Context, Tree, string) error       { return errUnbuilt }
func (*Store) Unsaved(_ context.Context, paths []string) []string { return paths }
func (*Store) Journal(string) *Journal                            { return &Journal{} }
func (*Store) Prune(int, int64, func(string) bool) error          { return errUnbuilt }
func (*Store) Close() error                                       { return nil }
func (Tree) ID() string                                           { return "" }
func (Tree) Paths() iter.Seq2[string, State]                      { return nil }
func (*Journal) Edit(_, _ string, _, _ []byte, _ bool) error      { return errUnbuilt }
func (*Journal) Begin(context.Context, string) (*Step, error)     { return nil, errUnbuilt }
func (*Step) End(context.Context) ([]Change, error)               { return nil, errUnbuilt }
func (*Journal) Changes(...string) ([]Change, error)              { return nil, errUnbuilt }
func (*Journal) Plan(context.Context, ...string) (*Plan, error)   { return nil, errUnbuilt }
func (*Journal) Apply(context.Context, *Plan, string) error       { return errUnbuilt }
