package sdk

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lds/lds/sdk/internal/hostside"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

func (p *Plugin) manifest(s Settings) (*pluginv1.Manifest, error) {
	tools, err := describeTools(p.Tools, s)
	if err != nil {
		return nil, err
	}
	m := &pluginv1.Manifest{
		Name:            p.Name,
		Version:         cmp.Or(p.Version, protocol.BuildVersion()),
		ProtocolVersion: protocol.Version,
		Instructions:    p.Instructions,
		Tools:           tools,
		Env:             p.Env,
		HasProjectTools: p.ProjectTools != nil,
		Inspects:        p.Inspect != nil,
		RecordsRuns:     p.Recorder != nil,
		LendsGit:        p.GitLender != nil,
		Checks:          p.Checker != nil,
		Confines:        p.Confine != nil,
		HasGateway:      p.Gateway != nil,
		BlocksGateways:  p.BlocksGateways != nil && p.BlocksGateways(s),
	}
	for _, t := range p.Tools {
		if !t.offered(s) {
			m.WithheldTools = append(m.WithheldTools, t.Name)
		}
		for _, warning := range ignoredIn(t.Handler.arguments, nil) {
			m.AuthorWarnings = append(m.AuthorWarnings, t.Name+": "+warning)
		}
	}
	if p.InstructionsFor != nil {
		m.Instructions = p.InstructionsFor(s)
	}
	for _, r := range p.Resources {
		m.Resources = append(m.Resources,
			&pluginv1.Resource{Uri: r.URI, Name: r.Name, Description: r.Description, MimeType: r.MIMEType})
	}
	for _, c := range p.Commands {
		m.Commands = append(m.Commands, &pluginv1.Command{Name: c.Name, Summary: c.Summary})
	}
	for _, program := range p.Programs {
		m.Programs = append(
			m.Programs,
			&pluginv1.Program{
				Name:       program.Name,
				Hint:       program.Hint,
				Optional:   program.Optional,
				MinVersion: program.MinVersion,
			},
		)
	}
	for _, table := range p.Config {
		m.ConfigTables = append(m.ConfigTables, table.tableName())
		m.ConfigProblems = append(m.ConfigProblems, table.problems(s)...)
	}
	if p.Reserved != nil {
		m.ReservedDirs = p.Reserved(s)
	}
	return m, nil
}

// describeTools returns the offered tools that are sound, and the faults of the rest.
func describeTools(tools []Tool, s Settings) ([]*pluginv1.Tool, error) {
	var described []*pluginv1.Tool
	var faults []error
	for _, t := range tools {
		if !t.offered(s) {
			continue
		}
		wire, err := t.describe()
		if err != nil {
			faults = append(faults, fmt.Errorf("tool %q: %w", t.Name, err))
			continue
		}
		wire.Unlisted = t.Listed != nil && !t.Listed(s)
		described = append(described, wire)
	}
	return described, errors.Join(faults...)
}

func (t *Tool) offered(s Settings) bool { return t.Offered == nil || t.Offered(s) }

func (t *Tool) describe() (*pluginv1.Tool, error) {
	if t.Handler.run == nil {
		return nil, errors.New("it has no Handler")
	}
	inputSchema, err := t.Handler.schema()
	if err != nil {
		return nil, err
	}
	wire := &pluginv1.Tool{
		Name:            t.Name,
		Description:     validText(t.Description),
		InputSchemaJson: inputSchema,
		Effect:          wireEffects[t.Effect],
		Rootless:        t.Rootless,
		Lean:            t.Lean,
		Network:         t.Network,
		Core:            t.Core,
		RecordsOwnRuns:  t.RecordsOwnRuns,
	}
	return wire, hostside.CheckTool(wire)
}

var wireEffects = map[Effect]pluginv1.Effect{
	Read:  pluginv1.Effect_EFFECT_READ,
	Write: pluginv1.Effect_EFFECT_WRITE,
	Exec:  pluginv1.Effect_EFFECT_EXEC,
}
