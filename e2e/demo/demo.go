package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lds/lds/e2e/client"
)

// A demo is a scratch project and its user's home. After its first failure,
// neither it nor its agents do anything more.
type demo struct {
	project, home string
	agents        []*agent
	err           error
}

// say prints a heading.
func (d *demo) say(heading string) {
	if d.err == nil {
		fmt.Printf("\n# %s\n", heading)
	}
}

// show prints the output of a call or a command, indented, with the scratch folder's paths made short.
func (d *demo) show(text string) {
	text = strings.NewReplacer(d.home, "~", d.project, "~/project").Replace(strings.TrimSpace(text))
	fmt.Printf("  %s\n", strings.ReplaceAll(text, "\n", "\n  "))
}

// showCommand prints a command that the user has run, and its output.
func (d *demo) showCommand(command, output string) {
	if d.err == nil {
		fmt.Println("$", command)
		d.show(output)
	}
}

// create makes the project a repository whose first commit has files.
func (d *demo) create(ctx context.Context, files map[string]string) {
	for name, text := range files {
		d.save(filepath.Join(d.project, name), text)
	}
	d.git(ctx, "init", "-q", "-b", "main")
	d.git(ctx, "config", "user.name", "Demo")
	d.git(ctx, "config", "user.email", "demo@example.com")
	d.git(ctx, "config", "commit.gpgSign", "false")
	d.git(ctx, "add", "-A")
	d.git(ctx, "commit", "-q", "-m", "First commit")
}

// save writes a file, as the user would.
func (d *demo) save(path, text string) {
	d.err = errors.Join(d.err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}

func (d *demo) git(ctx context.Context, args ...string) string {
	return d.run(ctx, "git", append([]string{"-C", d.project}, args...)...)
}

func (d *demo) run(ctx context.Context, program string, args ...string) string {
	return d.output(exec.CommandContext(ctx, program, args...))
}

func (d *demo) output(cmd *exec.Cmd) string {
	if d.err != nil {
		return ""
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.err = fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return string(out)
}

// lds returns the command that runs bin/lds on the project, as its user.
func (d *demo) lds(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bin/lds", append([]string{"--root", d.project, "--log-level", "off"}, args...)...)
	cmd.Env = []string{"HOME=" + d.home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// start returns an agent that has a host of its own. Its name, which may be empty, comes before each of its calls.
func (d *demo) start(ctx context.Context, name string, flags ...string) *agent {
	a := &agent{demo: d, name: name}
	if d.err != nil {
		return a
	}
	host := d.lds(ctx, flags...)
	host.Stderr = os.Stderr
	if a.client, d.err = client.Start(ctx, host); d.err == nil {
		d.agents = append(d.agents, a)
	}
	return a
}

// close stops the agents, and returns the first failure.
func (d *demo) close() error {
	for _, a := range d.agents {
		d.err = errors.Join(d.err, a.client.Close())
	}
	return d.err
}
