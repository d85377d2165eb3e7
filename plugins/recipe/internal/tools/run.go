package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/lds/lds/plugins/recipe/internal/book"
	"github.com/lds/lds/plugins/recipe/internal/contract"
	"github.com/lds/lds/plugins/recipe/internal/dirs"
	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/plugins/recipe/internal/runs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// execTool returns a tool that makes a run, which bounds its own time and output.
func execTool(name, description string, handler sdk.Handler) sdk.Tool {
	return sdk.Tool{
		Name:           name,
		Description:    description,
		Handler:        handler,
		Effect:         sdk.Exec,
		OwnTimeout:     true,
		OwnOutputLimit: true,
	}
}

func lean(t sdk.Tool) sdk.Tool {
	t.Lean = true
	return t
}

func (k *kitchen) runTool() sdk.Tool {
	return lean(
		execTool("recipe_run", "Run a recipe from recipe_list. A non-zero exit_code is a result.", sdk.Handle(k.run)),
	)
}

type runArgs struct {
	Recipe      string            `json:"recipe"`
	Args        []string          `json:"args,omitempty" desc:"As they would follow the recipe's name"`
	Content     map[string]string `json:"content,omitempty" desc:"Passed as TASK_MCP_CONTENT_<KEY> variables"`
	TimeoutSecs int               `json:"timeout_secs,omitempty" min:"1" max:"86400"`
	runOptions
}

func (k *kitchen) run(ctx context.Context, s *sdk.Session, args runArgs) (*report, error) {
	at, err := placeToRun(s, args.WorkingDir)
	if err != nil {
		return nil, err
	}
	entry, err := k.open(ctx, at).Find(args.Recipe)
	if err != nil {
		return nil, err
	}
	c, err := entry.Contract()
	if err != nil {
		return nil, err
	}
	call, err := c.Positional(args.Args, args.Content)
	if err != nil {
		return nil, err
	}
	plan := recipePlan(at, entry, call, args.timeout(s, time.Duration(args.TimeoutSecs)*time.Second))
	plan.Background = args.Background
	return k.perform(ctx, s, plan)
}

// recipeTools returns a tool for each recipe in the group lds-plugin.
func (k *kitchen) recipeTools(b *book.Book) (tools []sdk.Tool, problems []string) {
	for _, entry := range b.Entries() {
		if entry.Tool() == "" {
			continue
		}
		tool, err := k.recipeTool(entry)
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s is not offered as a tool: %v", entry.Namepath, err))
			continue
		}
		tools = append(tools, tool)
	}
	return tools, problems
}

func (k *kitchen) recipeTool(entry *book.Entry) (sdk.Tool, error) {
	c, err := entry.Contract()
	if err != nil {
		return sdk.Tool{}, err
	}
	described, err := c.Schema()
	if err != nil {
		return sdk.Tool{}, err
	}
	inputSchema, err := json.Marshal(described)
	// The contract does the checking, so that one error lists the violations of every kind.
	handler := sdk.HandleRaw(
		inputSchema,
		func(ctx context.Context, s *sdk.Session, arguments json.RawMessage) (*report, error) {
			at, err := placeToRun(s, "")
			if err != nil {
				return nil, err
			}
			call, err := c.Named(arguments)
			if err != nil {
				return nil, err
			}
			return k.perform(ctx, s, recipePlan(at, entry, call, s.Timeout))
		},
	)
	return execTool(entry.Tool(), cmp.Or(entry.Description(), "Plugin recipe: "+entry.Namepath), handler), err
}

func recipePlan(at place, entry *book.Entry, call contract.Call, timeout time.Duration) runs.Plan {
	// A dotenv file can name a script for the shell to run, and the agent may be able to write it.
	dotenv := at.session.Mode == sdk.Yolo || dirs.Recipes.Get(at.session.Settings).Dotenv
	env := append(call.Env, "PWD="+at.dir)
	if !dotenv {
		env = append(env, just.NoDotenv)
	}
	plan := runs.Plan{Kind: runs.Recipe, Dir: entry.Dir(at.dir), Jobs: []runs.Job{{
		Step: runs.Step{Name: entry.Namepath},
		Cmd: proc.Cmd{
			Argv: entry.Argv(entry.Justfile.Path, at.dir, call.Values),
			Dir:  at.dir, Env: just.Environ(env...), Timeout: timeout,
		},
	}}}
	if !dotenv && slices.ContainsFunc(slices.Collect(entry.Justfile.Top.All()), (*just.Module).LoadsDotenv) {
		plan.Notes = []string{
			"The justfile's dotenv file was not loaded. The user can allow that with dotenv = true under [recipes] in " + at.session.ConfigPath,
		}
	}
	return plan
}

func (k *kitchen) perform(ctx context.Context, s *sdk.Session, plan runs.Plan) (*report, error) {
	record, err := k.runner.Run(ctx, s, plan)
	if err != nil {
		return nil, err
	}
	return describe(record).withOutput(record, int64(s.MaxOutput), nil), nil
}
