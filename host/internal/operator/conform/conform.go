// Package conform tests a plugin against the protocol. It works in a scratch
// project, and calls no tool that writes or runs anything.
package conform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

const (
	stepTimeout = 20 * time.Second
	exitTimeout = 5 * time.Second
	// absentTool and absentArgument are names that no plugin has.
	absentTool     = "lds_check_absent_tool"
	absentArgument = "lds_check_absent_argument"
)

type subject struct {
	*supervisor.Plugin
	session  *pluginv1.Session
	manifest *pluginv1.Manifest
}

// Check returns a finding for each part of the protocol. No plugin can be run
// in this process afterwards.
func Check(ctx context.Context, b launch.Binary, hostPath string) (found []sdk.Check, err error) {
	scratch, err := os.MkdirTemp("", "lds-check")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	s := &subject{Plugin: supervisor.New(b, hclog.NewNullLogger()), session: &pluginv1.Session{
		Id: "check", Owner: "check", Root: scratch, LaunchRoot: scratch, TimeoutMs: 10_000, MaxOutput: 100 << 10,
		Settings: &pluginv1.Settings{ // yolo, so that every tool is offered
			Mode: string(sdk.Yolo), ConfigJson: []byte("{}"), ConfigPath: filepath.Join(scratch, "config.toml"),
			StateDir: filepath.Join(scratch, "state"), CacheDir: filepath.Join(scratch, "cache"), HostPath: hostPath,
		},
	}}
	defer s.Close()

	for _, step := range []struct {
		name, sound string
		run         func(context.Context) error
	}{
		{"handshake", "it starts and describes itself", s.handshake},
		{"manifest", "names, effects and versions are sound", s.checkManifest},
		{"schemas", "they keep to what all common clients accept", s.checkSchemas},
		{"errors", "bad calls get a code and a message", s.checkErrors},
		{"large request", "it takes 8 MiB", func(ctx context.Context) error {
			return s.mustFail(ctx, absentTool, strings.Repeat("x", 8<<20))
		}},
		{"exit", "it exits with the host", s.checkExit},
	} {
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		check := sdk.Check{Name: step.name, Status: sdk.StatusOK, Evidence: step.sound}
		if err := step.run(ctx); err != nil {
			check.Status, check.Evidence = sdk.StatusFail, err.Error()
		}
		cancel()
		found = append(found, check)
		if s.manifest == nil {
			break
		}
	}
	for _, warning := range s.manifest.GetAuthorWarnings() {
		found = append(found, sdk.Check{Name: "ignored", Status: sdk.StatusWarn, Evidence: warning})
	}
	return found, nil
}

func (s *subject) handshake(ctx context.Context) (err error) {
	s.manifest, err = catalog.Describe(ctx, s.Plugin, s.session.GetSettings())
	return err
}

func (s *subject) checkManifest(context.Context) error {
	m := s.manifest
	var faults []error
	if !protocol.IsName(m.GetName()) || m.GetVersion() == "" || m.GetProtocolVersion() != protocol.Version {
		faults = append(faults, fmt.Errorf("it needs a name, a version, and protocol_version %d", protocol.Version))
	}
	if strings.HasPrefix(filepath.Base(s.Path), protocol.BinaryPrefix) && m.GetName() != s.Name {
		faults = append(faults, fmt.Errorf("its file says that its name is %q, and its manifest %q", s.Name, m.GetName()))
	}
	var names []string
	for _, t := range m.GetTools() {
		err := hosting.CheckTool(t)
		if slices.Contains(names, t.GetName()) || t.GetDescription() == "" {
			err = errors.New("it must be listed once, with a description")
		}
		names = append(names, t.GetName())
		if err != nil {
			faults = append(faults, fmt.Errorf("tool %q: %w", t.GetName(), err))
		}
	}
	return errors.Join(faults...)
}

func (s *subject) checkSchemas(context.Context) error {
	var faults []error
	for _, t := range s.manifest.GetTools() {
		if len(t.GetInputSchemaJson()) > maxSchema {
			faults = append(faults, fmt.Errorf("%s: the schema is over %d bytes", t.GetName(), maxSchema))
		}
		faults = append(faults, portable(t.GetName(), t.GetInputSchemaJson()))
	}
	return errors.Join(faults...)
}

func (s *subject) checkErrors(ctx context.Context) error {
	faults := []error{s.mustFail(ctx, absentTool, "")}
	for _, t := range s.manifest.GetTools() {
		if t.GetEffect() == pluginv1.Effect_EFFECT_READ && !t.GetNetwork() {
			faults = append(faults, s.mustFail(ctx, t.GetName(), ""))
		}
	}
	return errors.Join(faults...)
}

// mustFail calls a tool with an argument that it cannot know.
func (s *subject) mustFail(ctx context.Context, tool, value string) error {
	req := &pluginv1.CallRequest{
		Session:       s.session,
		Tool:          tool,
		ArgumentsJson: fmt.Appendf(nil, `{%q:%q}`, absentArgument, value),
	}
	result, err := s.Call(ctx, req, pluginv1.Effect_EFFECT_READ, func(*pluginv1.Progress) {})
	switch failure := result.GetError(); {
	case err != nil:
		return fmt.Errorf("%s: a failure must be a Result, and: %w", tool, err)
	case failure == nil:
		return fmt.Errorf("%s: an unknown tool or argument must be refused", tool)
	case !regexp.MustCompile(`^[a-z][a-z0-9_]*$`).MatchString(failure.GetCode()),
		failure.GetCode() == sdk.CodeInternal, failure.GetMessage() == "":
		return fmt.Errorf("%s: an error needs a message, and a snake_case code for the cause, not %q", tool,
			failure.GetCode())
	case len(failure.GetDetailsJson()) > 0 && json.Unmarshal(failure.GetDetailsJson(), new(struct{})) != nil:
		return fmt.Errorf("%s: an error's details must be a JSON object", tool)
	}
	return nil
}

func (s *subject) checkExit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, exitTimeout)
	defer cancel()
	if !s.ExitsWithHost(ctx) {
		return errors.New("it must exit when its standard input ends, as that is all that it learns of a killed host")
	}
	return nil
}
