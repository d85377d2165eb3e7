package refs

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/sdk"
)

const reflogMessage = "lds undo"

// Move gives a ref that has the value from the value to. If git no longer has that commit,
// it is taken from pack. The index follows HEAD and keeps what is staged; no file changes.
func (c Checkout) Move(name, from, to string, pack func() (io.ReadCloser, error)) error {
	values, err := c.Read()
	if err != nil {
		return err
	}
	if values[name] != from {
		return sdk.Errorf(sdk.CodeIO, "%s has just been moved by another program", name)
	}
	if err := c.fetchBack(to, pack); err != nil {
		return err
	}
	headWas := values.headCommit()
	values[name] = to
	if err := c.moveIndex(headWas, values.headCommit()); err != nil {
		return fmt.Errorf("what is staged is in the way of moving %s; commit or unstage it first: %w", name, err)
	}
	if err = c.set(name, from, to); err != nil {
		_ = c.moveIndex(values.headCommit(), headWas) // it has just gone the other way
	}
	return err
}

// headCommit is empty before the first commit.
func (v Values) headCommit() string {
	if branch := BranchOf(v[Head]); branch != "" {
		return v[branch]
	}
	return v[Head]
}

func (c Checkout) fetchBack(value string, pack func() (io.ReadCloser, error)) error {
	isThere := func() bool {
		_, err := c.git("rev-list", "--objects", "--quiet", value, "--not", "--all")
		return err == nil
	}
	if value == "" || BranchOf(value) != "" || isThere() {
		return nil
	}
	if pack != nil {
		content, err := pack()
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }()
		cmd := c.command("unpack-objects", "-q")
		cmd.Stdin = content
		if _, err := git.Output(c.ctx, c.session, cmd, 1000); err == nil && isThere() {
			return nil
		}
	}
	return sdk.Errorf(sdk.CodeNotFound, "neither git nor the history still has all of the commit %s", value)
}

func (c Checkout) moveIndex(from, to string) (err error) {
	if from == to {
		return nil
	}
	var emptyTree string
	if from == "" || to == "" {
		if emptyTree, err = c.git("hash-object", "-t", "tree", os.DevNull); err != nil {
			return err
		}
	}
	_, err = c.git("read-tree", "-m", "-i", "--no-recurse-submodules", cmp.Or(from, emptyTree), cmp.Or(to, emptyTree))
	return err
}

func (c Checkout) set(name, from, to string) (err error) {
	switch {
	case BranchOf(to) != "":
		_, err = c.git("symbolic-ref", "-m", reflogMessage, name, BranchOf(to))
	case name == Head:
		_, err = c.git("update-ref", "-m", reflogMessage, "--no-deref", name, to)
	case to == "":
		_, err = c.git("update-ref", "-d", name, from)
	default:
		_, err = c.git("update-ref", "-m", reflogMessage, name, to, from)
	}
	return err
}
