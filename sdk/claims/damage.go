package claims

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/lds/lds/sdk/store"
)

// damaged reports whether the file of claims is there and is not JSON, as after
// a power cut. A file from a newer lds is JSON, and stays refused.
func (b *Registry) damaged() bool {
	data, err := os.ReadFile(b.file.Path)
	return err == nil && !json.Valid(data)
}

// read returns the claims on record, which must not be changed. A damaged file holds none,
// and must not stop all work: the worktrees that it named can be adopted again.
func (b *Registry) read() ([]record, error) {
	records, err := readShared(b.file)
	if err != nil && b.damaged() {
		return nil, nil
	}
	return records, err
}

// setAsideIfDamaged renames a damaged file, which `lds doctor` then reports.
func (b *Registry) setAsideIfDamaged(ctx context.Context) error {
	if !b.damaged() {
		return nil
	}
	unlock, err := store.Lock(ctx, b.file.Path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if !b.damaged() {
		return nil // another process was first
	}
	return os.Rename(b.file.Path, fmt.Sprintf("%s.damaged-%d", b.file.Path, time.Now().UnixNano()))
}
