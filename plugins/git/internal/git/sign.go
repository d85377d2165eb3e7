package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/git/internal/gitconfig"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// Sign returns the signature that git would give the text of a commit or a tag, with the user's key.
// It signs nothing else, and nothing in another's name.
func (r *Repo) Sign(ctx context.Context, text string) (string, error) {
	config, err := r.Config(ctx)
	if err != nil {
		return "", err
	}
	key := config.Get("user.signingkey")
	if key == "" && !config.IsOn("commit.gpgsign") && !config.IsOn("tag.gpgsign") {
		return "", errors.New("the user's git is not set up to sign")
	}
	ident, err := r.Plain(ctx, "", "var", "GIT_COMMITTER_IDENT")
	if err != nil {
		return "", err
	}
	user := ident[:strings.LastIndexByte(ident, '>')+1]
	header, _, _ := strings.Cut(text, "\n\n")
	isCommit := strings.HasPrefix(header, "tree ") && strings.Count(header, "\ncommitter ") == 1 &&
		strings.Contains(header, "\ncommitter "+user+" ")
	isTag := strings.HasPrefix(header, "object ") && strings.Count(header, "\ntagger ") == 1 &&
		strings.Contains(header, "\ntagger "+user+" ")
	if !isCommit && !isTag {
		return "", fmt.Errorf("only a commit or a tag that is made as %s can be signed with the user's key", user)
	}
	switch config.Get("gpg.format") {
	case "ssh":
		return r.signWithSSH(ctx, config, key, text)
	case "x509":
		return r.runSigner(
			ctx,
			text,
			cmp.Or(config.Get("gpg.x509.program"), "gpgsm"),
			"--status-fd=2",
			"-bsau",
			cmp.Or(key, user),
		)
	}
	program := cmp.Or(config.Get("gpg.openpgp.program"), config.Get("gpg.program"), "gpg")
	return r.runSigner(ctx, text, program, "--status-fd=2", "-bsau", cmp.Or(key, user))
}

func (r *Repo) signWithSSH(ctx context.Context, config *gitconfig.Config, key, text string) (string, error) {
	if key == "" {
		return "", errors.New("lds signs with an ssh key only if user.signingKey names it")
	}
	dir, err := os.MkdirTemp(r.session.StateDir, "signing")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	keyFile, textFile := roots.Abs(r.Path, key), filepath.Join(dir, "text")
	if public, ok := strings.CutPrefix(key, "key::"); ok || strings.HasPrefix(key, "ssh-") {
		keyFile = filepath.Join(dir, "key")
		err = os.WriteFile(keyFile, []byte(public), 0o600)
	}
	if err = errors.Join(err, os.WriteFile(textFile, []byte(text), 0o600)); err != nil {
		return "", err
	}
	program := cmp.Or(config.Get("gpg.ssh.program"), "ssh-keygen")
	if _, err := r.runSigner(ctx, "", program, "-Y", "sign", "-n", "git", "-f", keyFile, textFile); err != nil {
		return "", err
	}
	signature, err := os.ReadFile(textFile + ".sig")
	return string(signature), err
}

// runSigner starts outside the checkout, so that no relative path leads to a program that an agent can edit.
func (r *Repo) runSigner(ctx context.Context, stdin string, argv ...string) (string, error) {
	if strings.HasPrefix(argv[0], "~/") {
		argv[0] = roots.Abs("/", argv[0])
	}
	result, err := proc.Run(
		ctx,
		r.session,
		proc.Cmd{Argv: argv, Dir: "/", Stdin: strings.NewReader(stdin), MaxOutput: 1 << 20},
	)
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 {
		return "", fmt.Errorf("%s could not sign with the user's key: %s", argv[0], result.Stderr)
	}
	return result.Stdout, nil
}
