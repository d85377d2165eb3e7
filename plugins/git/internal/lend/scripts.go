package lend

import (
	"context"
	_ "embed" // for the scripts
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/plugins/git/internal/private"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

var (
	//go:embed scripts/ask.sh
	askScript string
	//go:embed scripts/git-remote-lds.sh
	remoteScript string
	//go:embed scripts/sign.sh
	signScript string
	//go:embed scripts/git.sh
	gitScript string
)

const shebang = "#!/bin/sh\n"

// A kit is the folder of the scripts that confined programs are given, and how they see things.
type kit struct {
	private.View
	dir string
}

// core stands in for git's folder of helpers, which git puts first on the PATH of each hook.
func (k kit) core() string { return k.Seen(k.dir) + "/core" }

// makeKit writes the scripts, unless an earlier process has.
func makeKit(ctx context.Context, s *sdk.Session, mounts bool) (k kit, err error) {
	scripts := map[string]string{
		"bin/remote": shebang + askScript + remoteScript,
		"bin/sign":   shebang + askScript + signScript,
	}
	realGit, helpers, err := findGit(ctx, s)
	if err != nil {
		return k, err
	}
	scripts["front/git"] = shebang + "real_git=" + shellquote.Word(realGit) + "\n" + gitScript
	scripts["core/git"] = scripts["front/git"]
	key := store.Key(askScript + remoteScript + signScript + scripts["front/git"] + strings.Join(helpers, "\n"))
	k = kit{View: private.View{Mounts: mounts}, dir: filepath.Join(roots.Real(s.StateDir), "git", "scripts", key)}
	k.Signer, k.RemoteHelper = k.Seen(k.dir)+"/bin/sign", k.Seen(k.dir)+"/bin/remote"
	if _, err := os.Stat(k.dir); err == nil {
		return k, nil
	}
	return k, writeKit(k.dir, scripts, helpers)
}

func findGit(ctx context.Context, s *sdk.Session) (program string, helpers []string, err error) {
	if program, err = exec.LookPath("git"); err != nil {
		return "", nil, err
	}
	result, err := proc.Run(ctx, s, proc.Git("/", "--exec-path"))
	if err != nil {
		return "", nil, err
	}
	dir := strings.TrimSpace(result.Stdout)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != "git" {
			helpers = append(helpers, filepath.Join(dir, entry.Name()))
		}
	}
	return program, helpers, err
}

func writeKit(dir string, scripts map[string]string, helpers []string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	err = errors.Join(os.Mkdir(draft+"/bin", 0o700), os.Mkdir(draft+"/front", 0o700), os.Mkdir(draft+"/core", 0o700))
	// A child that is forked meanwhile would hold a script open for writing, which makes it "busy".
	syscall.ForkLock.RLock()
	for name, text := range scripts {
		err = errors.Join(err, os.WriteFile(filepath.Join(draft, name), []byte(text), 0o700))
	}
	syscall.ForkLock.RUnlock()
	for _, helper := range helpers {
		err = errors.Join(err, os.Symlink(helper, filepath.Join(draft, "core", filepath.Base(helper))))
	}
	if err != nil {
		return err
	}
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil // another process was first
}

// flags returns what to add to the wrapper, so that a program's git uses the private folders.
func (k kit) flags(folders []*private.Folder) []string {
	bind := func(flag, source, seen string) string { return flag + "=" + source + "\n" + seen }
	flags := []string{
		bind("--ro-bind", k.dir, k.Seen(k.dir)),
		"--path=" + k.Seen(k.dir) + "/front",
		"--env=GIT_DEFAULT_REF_FORMAT=files", // lds cannot read the reftable of a repository that a program makes
		"--env=GIT_LFS_SKIP_PUSH=1",          // lds sends the large files when it pushes
	}
	var table strings.Builder
	for _, f := range folders {
		if k.Mounts {
			flags = append(flags, bind("--bind", f.Dir(), f.CommonDir))
		} else {
			flags = append(flags, bind("--bind", f.Dir(), f.Dir()))
		}
		for _, c := range f.Checkouts() {
			table.WriteString(c.GitDir + "\n" + f.PathOf(c.GitDir) + "\n" + c.Path + "\n")
			own, others := private.Borrowed(c)
			for _, dir := range own {
				if k.Mounts {
					flags = append(flags, bind("--ro-bind", roots.Real(dir), k.Seen(dir)))
				}
			}
			for _, dir := range others {
				flags = append(flags, "--read="+dir)
			}
		}
	}
	if !k.Mounts {
		flags = append(flags, "--env=LDS_GIT_FOLDERS="+table.String(), "--env=GIT_EXEC_PATH="+k.core())
	}
	return flags
}
