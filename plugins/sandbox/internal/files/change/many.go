package change

import (
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// maxTextHeld bounds the text of all files in one change, which is planned in memory.
const maxTextHeld = 256 << 20

// Batch is the outcome of a change to many files.
type Batch struct {
	ID    string
	Files []FileChange
	// Diff has the first changed lines, under the names of their files.
	Diff string
	// Replaced tells what a substitution changed.
	Replaced edit.Tally

	held, diffLines int
}

// A FileChange is what a Batch did to one file.
type FileChange struct {
	Path string `json:"path"`
	// Action is added, modified, deleted, moved or copied. The last two have a To.
	Action       string `json:"action,omitempty"`
	To           string `json:"to,omitempty"`
	Replacements int    `json:"replacements,omitempty"`
}

// addText notes that the file name goes from one text to another.
func (b *Batch) addText(name, before, after string) error {
	const maxLines, maxLinesOfFile = 40, 20
	b.held += len(before) + len(after)
	if b.held > 2*maxTextHeld {
		const problem = "the files have over %d MiB of text together; change fewer at a time"
		return sdk.Errorf(sdk.CodeTooLarge, problem, maxTextHeld>>20)
	}
	if b.diffLines >= maxLines || before == after {
		return nil
	}
	diff := "+++ " + name + "\n" + edit.ShortDiff(before, after, maxLinesOfFile)
	b.Diff += diff
	b.diffLines += strings.Count(diff, "\n")
	return nil
}

// Substitute makes a substitution in each of the named files, or in none. With
// dryRun it only tells what it would do.
func (c *Change) Substitute(names []string, e text.Encoding, sub edit.Substitution, dryRun bool) (Batch, error) {
	var done Batch
	paths, absolute := make([]files.Path, len(names)), make([]string, len(names))
	for i, name := range names {
		p, err := c.resolve(name, files.Write)
		if err != nil {
			return done, fmt.Errorf("nothing was changed: %w. To change the other files, put it in exclude", err)
		}
		paths[i], absolute[i] = p, p.Abs()
	}
	plan := func() error {
		done = Batch{}
		for _, p := range paths {
			if err := c.planSubstitution(p, e, sub, &done); err != nil {
				return fmt.Errorf("nothing was changed: %w", err)
			}
		}
		return nil
	}
	var err error
	if dryRun || len(names) == 0 {
		err = c.rehearse(plan)
	} else {
		var id string
		id, err = c.commit(absolute, plan)
		done.ID = id
	}
	return done, err
}

func (c *Change) planSubstitution(p files.Path, e text.Encoding, sub edit.Substitution, done *Batch) error {
	f, err := c.readText(p, e)
	if err != nil {
		return err
	}
	name := c.shown(p.Abs())
	after, count, err := sub.Apply(f.Text, c.limits.MaxEdited, &done.Replaced)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if after == f.Text {
		return nil
	}
	done.Files = append(done.Files, FileChange{Path: name, Replacements: count})
	if err := done.addText(name, f.Text, after); err != nil {
		return err
	}
	return c.addText(f, after)
}

// rehearse calls plan as commit does, and applies nothing.
func (c *Change) rehearse(plan func() error) (err error) {
	defer c.folders.close()
	if c.limits, err = limits.Get(c.session); err != nil {
		return err
	}
	return plan()
}
