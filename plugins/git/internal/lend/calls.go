package lend

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/private"
)

// beatEvery is the time between the signs of life that a waiting script is given.
const beatEvery = 2 * time.Second

// answer does what a script of the private git's asks. Its first line is "sign", or "remote" and a name.
func (ld *Lender) answer(ctx context.Context, l *loan, f *private.Folder, call *private.Call) {
	s := l.session
	working, done := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for ticks := time.Tick(beatEvery); ; {
			select {
			case <-working.Done():
				return
			case <-ticks:
				call.Beat()
			}
		}
	})
	var stdout, stderr string
	err := errors.New("that is no call that lds knows")
	first, rest, _ := strings.Cut(call.Text, "\n")
	if name, ok := strings.CutPrefix(first, "remote "); ok {
		var remote *private.Remote
		if remote, err = f.Remote(ctx, s, call.Checkout, name); err == nil {
			stdout, err = serveRemote(ctx, remote, rest)
			stderr = remote.Said.String()
		}
	} else if first == "sign" {
		if stdout, err = git.Open(s, call.Checkout).Sign(ctx, rest); err != nil {
			ld.remark(cmp.Or(ld.newestWith(f), l), err.Error()) // an older git does not show what its signer has said
		}
	}
	done()
	beating.Wait()
	_ = call.Answer(stdout, stderr, err) // the script may have gone
}

// A batch is what git has asked of its remote helper at once.
type batch struct {
	list, forPush bool
	ids           []string
	updates       []*private.Update
	// depth and pushOptions are options of git fetch and git push.
	depth       string
	pushOptions []string
}

func parseBatch(text string) (b batch, _ error) {
	isRelative := false
	for line := range strings.Lines(text) {
		command, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		first, value, _ := strings.Cut(rest, " ")
		if unquoted, err := strconv.Unquote(value); err == nil {
			value = unquoted
		}
		switch {
		case command == "list":
			b.list, b.forPush = true, first == "for-push"
		case command == "fetch":
			b.ids = append(b.ids, first)
		case command == "push":
			b.updates = append(b.updates, &private.Update{ID: first, Ref: value})
		case command != "option":
			return b, errors.New("git has asked what lds does not know")
		case first == "dry-run" && value == "true", first == "atomic" && value == "true":
			b.pushOptions = append(b.pushOptions, "--"+first)
		case first == "push-option":
			b.pushOptions = append(b.pushOptions, "--push-option="+value)
		case first == "depth" && value != "0":
			b.depth = "--depth=" + value
		case first == "deepen-since":
			b.depth = "--shallow-since=" + value
		case first == "deepen-not":
			b.depth = "--shallow-exclude=" + value
		case first == "deepen-relative":
			isRelative = value == "true"
		}
	}
	if isRelative {
		b.depth = strings.Replace(b.depth, "--depth=", "--deepen=", 1)
	}
	return b, nil
}

// serveRemote returns what a remote helper prints for a batch of git's commands.
func serveRemote(ctx context.Context, remote *private.Remote, text string) (string, error) {
	b, err := parseBatch(text)
	var lines strings.Builder
	switch {
	case err != nil:
	case b.list:
		var listing string
		listing, err = remote.List(ctx, b.forPush)
		lines.WriteString(listing)
	case len(b.ids) > 0:
		err = remote.Fetch(ctx, b.ids, b.depth)
	default:
		err = remote.Push(ctx, b.updates, b.pushOptions)
		for _, u := range b.updates {
			if u.Refusal == "" {
				lines.WriteString("ok " + u.Ref + "\n")
			} else {
				lines.WriteString("error " + u.Ref + " " + strings.TrimSpace(u.Refusal) + "\n")
			}
		}
	}
	if err != nil {
		return "", err
	}
	return lines.String() + "\n", nil
}
