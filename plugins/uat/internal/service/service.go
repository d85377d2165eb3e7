// Package service keeps the worker running under the user's service manager.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"github.com/lds/lds/sdk/store"
)

// A Job is the process to keep running.
type Job struct {
	Argv []string
	// Env holds NAME=value.
	Env []string
}

// A Service is a Job in one manager's terms.
type Service struct {
	// DryRun prints each change in place of making it.
	DryRun bool
	Out    io.Writer

	path, unit string
	// logDir must exist before the job starts, unless it is empty.
	logDir string
	// The commands that start the job, stop it, forget it, and describe it.
	start, stop, forget, status [][]string
}

// For describes job to "launchd" or "systemd".
func For(manager string, job Job) (*Service, error) {
	home, err := os.UserHomeDir()
	switch {
	case err != nil:
		return nil, err
	case manager == "launchd":
		return launchd(home, job), nil
	case manager == "systemd":
		return systemd(home, job), nil
	}
	return nil, fmt.Errorf("the manager is launchd or systemd, not %q", manager)
}

// Install writes the unit and starts it, in place of an earlier one.
func (s *Service) Install(ctx context.Context) error {
	if s.installed() {
		s.halt(ctx)
	}
	if s.DryRun {
		fmt.Fprintf(s.Out, "would write %s:\n\n%s\n", s.path, s.unit)
		return s.run(ctx, s.start)
	}
	if s.logDir != "" {
		if err := os.MkdirAll(s.logDir, 0o700); err != nil {
			return err
		}
	}
	if err := store.WriteFile(s.path, []byte(s.unit), 0o600); err != nil {
		return err
	}
	fmt.Fprintln(s.Out, "wrote", s.path)
	if err := s.run(ctx, s.start); err != nil {
		return fmt.Errorf("%w; install again once that is fixed, or undo with `lds uat service uninstall`", err)
	}
	fmt.Fprintln(s.Out, "The worker is started, and starts at each login.")
	return nil
}

// Uninstall stops the job and removes its unit. The queue and the logs stay.
func (s *Service) Uninstall(ctx context.Context) error {
	if !s.installed() {
		fmt.Fprintln(s.Out, "not installed: there is no", s.path)
		return nil
	}
	s.halt(ctx)
	if s.DryRun {
		fmt.Fprintln(s.Out, "would remove", s.path)
	} else if err := os.Remove(s.path); err != nil {
		return err
	} else {
		fmt.Fprintln(s.Out, "removed", s.path)
	}
	return s.run(ctx, s.forget)
}

// Status prints what the manager says of the job, and fails if it does not have it.
func (s *Service) Status(ctx context.Context) error {
	if !s.installed() {
		return fmt.Errorf("not installed: there is no %s; run `lds uat service install`", s.path)
	}
	fmt.Fprintln(s.Out, "installed at", s.path)
	if s.logDir != "" {
		fmt.Fprintln(s.Out, "logs in", s.logDir)
	}
	return s.run(ctx, s.status)
}

func (s *Service) installed() bool {
	_, err := os.Lstat(s.path)
	return !errors.Is(err, fs.ErrNotExist)
}

// halt goes on after a failure, which is also how a manager says that the job was not running.
func (s *Service) halt(ctx context.Context) {
	if err := s.run(ctx, s.stop); err != nil {
		fmt.Fprintln(s.Out, "warning:", err)
	}
}

func (s *Service) run(ctx context.Context, commands [][]string) error {
	for _, argv := range commands {
		if s.DryRun {
			fmt.Fprintln(s.Out, "would run", strings.Join(argv, " "))
			continue
		}
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr = s.Out, s.Out
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", strings.Join(argv, " "), err)
		}
	}
	return nil
}
