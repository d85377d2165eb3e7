// Package claims says which agent a git worktree or branch belongs to.
//
// A claim is a record on disk that every lds process sees. It binds others
// while its owner is live, which is while the owner's host holds a lock; after
// that anyone may take it over. No tool may write to what another live owner
// has claimed. The main checkout is never claimed.
//
// Use [ReadDir] or [WriteDir] in a tool that takes a working_dir.
package claims

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// An Item is something that can be claimed.
type Item struct {
	// Kind is "worktree" or "branch".
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Worktree returns the item for the linked worktree at the resolved path.
func Worktree(path string) Item { return Item{Kind: "worktree", Name: path} }

// Branch returns the item for a local branch, by its short name.
func Branch(name string) Item { return Item{Kind: "branch", Name: name} }

// Ownership says whose an item is, from the caller's point of view.
type Ownership int

const (
	// Free means that no live owner has it.
	Free Ownership = iota
	// Mine means that the caller owns or co-owns it.
	Mine
	// Foreign means that another live owner has it.
	Foreign
)

// A Claim is an item, and whose it is.
type Claim struct {
	Item
	Standing Ownership
	// Holder is the live owner of a Foreign item.
	Holder string
	// Occupied means that a live host was launched in the worktree, so nobody
	// may remove the item.
	Occupied bool
}

// Refusal returns a not_owned error if the item is Foreign, and otherwise nil.
func (c Claim) Refusal() error {
	if c.Standing != Foreign {
		return nil
	}
	const message = "%s not owned by this session: %s belongs to another agent that is still running (%s). " +
		"You can read it with the git tools, or merge from it. Once that agent has stopped, git_adopt makes it yours"
	return sdk.Errorf(sdk.CodeNotOwned, message, c.Kind, c.Name, c.Holder).WithDetails(c.Item)
}

type record struct {
	Item
	Owner string `json:"owner,omitempty"`
	// Residents are the owners whose hosts were launched in the worktree.
	Residents []string `json:"residents,omitempty"`
}

// A Registry holds the claims of one repository, as one owner sees them.
type Registry struct {
	session *sdk.Session
	file    store.File[[]record]
}

// Open returns the Registry of the repository that checkout belongs to. It touches no file.
func Open(s *sdk.Session, checkout roots.Checkout) *Registry {
	path := filepath.Join(s.StateDir, "claims", store.Key(checkout.CommonDir)+".json")
	return &Registry{session: s, file: store.File[[]record]{Path: path, Version: 1}}
}

// Look returns the claim on item. One that was never claimed is Free.
func (b *Registry) Look(item Item) (Claim, error) {
	records, err := b.read()
	if i := index(records, item); i >= 0 {
		return b.judge(records[i]), err
	}
	return Claim{Item: item}, err
}

// All returns every claim on record, those of owners that have gone too.
func (b *Registry) All() ([]Claim, error) {
	records, err := b.read()
	claims := make([]Claim, len(records))
	for i, r := range records {
		claims[i] = b.judge(r)
	}
	return claims, err
}

// Owners returns those who are on record for item, live or not: its owner, and
// then the owners whose hosts were launched in it.
func (b *Registry) Owners(item Item) ([]string, error) {
	records, err := b.read()
	i := index(records, item)
	if i < 0 {
		return nil, err
	}
	owners := append([]string{records[i].Owner}, records[i].Residents...)
	return slices.DeleteFunc(owners, func(owner string) bool { return owner == "" }), err
}

// Take claims all of items for the caller, or none if one is Foreign.
func (b *Registry) Take(ctx context.Context, items ...Item) error {
	return b.edit(ctx, items, func(r *record) error {
		if err := b.judge(*r).Refusal(); err != nil {
			return err
		}
		if r.Owner == "" || !b.live(r.Owner) {
			r.Owner = b.session.Owner
		}
		return nil
	})
}

// TakeOver claims items for the caller, whoever owns them. It is for what a plugin
// lends to one agent at a time, under a lock of its own.
func (b *Registry) TakeOver(ctx context.Context, items ...Item) error {
	return b.edit(ctx, items, func(r *record) error {
		r.Owner, r.Residents = b.session.Owner, nil
		return nil
	})
}

// Join makes the caller a co-owner of items, whoever owns them, and marks them
// Occupied. It is for a host that was launched inside a linked worktree.
func (b *Registry) Join(ctx context.Context, items ...Item) error {
	return b.edit(ctx, items, func(r *record) error {
		r.Residents = slices.DeleteFunc(
			r.Residents,
			func(owner string) bool { return owner == b.session.Owner || !b.live(owner) },
		)
		r.Residents = append(r.Residents, b.session.Owner)
		return nil
	})
}

// Leave undoes Join.
func (b *Registry) Leave(ctx context.Context, items ...Item) error {
	return b.edit(ctx, items, func(r *record) error {
		r.Residents = slices.DeleteFunc(r.Residents, func(owner string) bool { return owner == b.session.Owner })
		return nil
	})
}

// Drop forgets the claims on items, or none if one is Foreign.
func (b *Registry) Drop(ctx context.Context, items ...Item) error {
	return b.edit(ctx, items, func(r *record) error {
		err := b.judge(*r).Refusal()
		r.Owner, r.Residents = "", nil
		return err
	})
}

func (b *Registry) edit(ctx context.Context, items []Item, change func(*record) error) error {
	if err := b.setAsideIfDamaged(ctx); err != nil {
		return err
	}
	return b.file.Update(ctx, func(records *[]record) error {
		for _, item := range items {
			i := index(*records, item)
			if i < 0 {
				i, *records = len(*records), append(*records, record{Item: item})
			}
			if err := change(&(*records)[i]); err != nil {
				return err
			}
		}
		*records = slices.DeleteFunc(*records, func(r record) bool { return r.Owner == "" && len(r.Residents) == 0 })
		return nil
	})
}

func (b *Registry) judge(r record) Claim {
	claim := Claim{Item: r.Item, Occupied: slices.ContainsFunc(r.Residents, b.live)}
	holders := append([]string{r.Owner}, r.Residents...)
	if slices.Contains(holders, b.session.Owner) {
		claim.Standing = Mine
	} else if i := slices.IndexFunc(holders, b.live); i >= 0 {
		claim.Standing, claim.Holder = Foreign, holders[i]
	}
	return claim
}

func (b *Registry) live(owner string) bool {
	return owner != "" && (owner == b.session.Owner || Live(b.session.StateDir, owner))
}

func index(records []record, item Item) int {
	return slices.IndexFunc(records, func(r record) bool { return r.Item == item })
}
