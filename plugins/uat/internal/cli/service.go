package cli

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/uat/internal/service"
	"github.com/lds/lds/plugins/uat/internal/worker"
)

const serviceUsage = `Keep the worker running, as a launchd agent or a systemd user unit.

Usage:
  lds uat service install|status|uninstall [flags]

install records PATH and the UAT_ variables as they are now. Run it again to change them.
`

func runService(ctx context.Context, in invocation) error {
	native := "systemd"
	if runtime.GOOS == "darwin" {
		native = "launchd"
	}
	config, faults := worker.FromEnv()
	manager := in.Flags.String("manager", native, "launchd or systemd")
	dryRun := in.Flags.Bool("dry-run", false, "show what would be done, and change nothing")
	in.filters(&config)
	if err := in.Parse(serviceUsage, 1); err != nil {
		return err
	}
	s, err := service.For(*manager, in.job(config))
	if err != nil {
		return err
	}
	s.DryRun, s.Out = *dryRun, in.Stdout
	switch in.Flags.Arg(0) {
	case "install":
		if faults != nil {
			return faults
		}
		return s.Install(ctx)
	case "status":
		return s.Status(ctx)
	case "uninstall":
		return s.Uninstall(ctx)
	}
	return in.Misuse("say install, status or uninstall")
}

// job is the worker as it would run from here. No other variable is kept: it may be a secret.
func (in invocation) job(config worker.Config) service.Job {
	job := service.Job{Argv: []string{in.Session.HostPath, "uat", "worker"}, Env: []string{"UAT_DIR=" + in.queue.Dir}}
	if config.Browser.LoopbackOnly {
		job.Argv = append(job.Argv, "--loopback-only")
	}
	if config.Only != "" {
		job.Argv = append(job.Argv, "--only="+config.Only)
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "UAT_") && name != "UAT_DIR" ||
			slices.Contains(
				[]string{"PATH", "LDS_PLUGIN_PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"},
				name,
			) {
			job.Env = append(job.Env, entry)
		}
	}
	return job
}
