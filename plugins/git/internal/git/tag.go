package git

import (
	"context"
)

// Tag makes a tag at the commit sha, and never moves one. With a message it is annotated.
func (r *Repo) Tag(ctx context.Context, name, sha, message string) error {
	args := []string{"tag", "--no-sign"} // signing would ask for a message
	if message != "" {
		args = []string{"tag", "--annotate", "--cleanup=whitespace", "--file=-"}
	}
	_, err := r.run(ctx, command{args: append(args, "--", name, sha), writes: true, stdin: message})
	return err
}

// RefsNamed returns the full names of the tag and the branches that the short name stands for.
func (r *Repo) RefsNamed(ctx context.Context, name string) ([]string, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	wanted := []string{tagsPrefix + name, headsPrefix + name, remotesPrefix + name}
	out, err := r.read(ctx, append([]string{"for-each-ref", "--format=%(refname)", "--"}, wanted...)...)
	return Among(wanted, split(out, "\n")), err
}
