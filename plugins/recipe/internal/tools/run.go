package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/internal/runs/worktree"
	"github.com/lds/lds/plugins/recipe/internal/allowed"
	"github.com/lds/lds/plugins/recipe/internal/contract"
	"github.com/lds/lds/plugins/recipe/internal/dirs"
	"github.com/lds/lds/plugins/recipe/internal/just"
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
		RecordsOwnRuns: true,
	}
}

func (sv *service) runTool() sdk.Tool {
	const description = "Run an allowed just recipe, or with none list them. A non-zero exit code is a result."
	tool := execTool("recipe_run", description, sdk.Handle(sv.runOrList))
	tool.Lean = true
	return tool
}

type runArgs struct {
	Recipe      string            `json:"recipe,omitempty" desc:"The name of the recipe; leave it out to list the allowed ones"`
	Args        []string          `json:"args,omitempty" desc:"The recipe's arguments, as they would follow its name on a command line"`
	Content     map[string]string `json:"content,omitempty" desc:"Texts for the recipe, each of which it gets as the variable TASK_MCP_CONTENT_<KEY>"`
	TimeoutSecs int               `json:"timeout_secs,omitempty" min:"1" max:"86400" desc:"The seconds after which the recipe is stopped"`
	WaitFor     string            `json:"wait_for,omitempty" desc:"A regular expression; return once the output matches it, and let the recipe go on"`
	runOptions
}

func (sv *service) runOrList(ctx context.Context, s *sdk.Session, args runArgs) (sdk.Noted, error) {
	if args.Recipe == "" {
		return sv.list(ctx, s, listArgs{WorkingDir: args.WorkingDir})
	}
	out, err := sv.run(ctx, s, args)
	return sdk.Noted{Value: out}, err
}

func (sv *service) run(ctx context.Context, s *sdk.Session, args runArgs) (*report, error) {
	pattern, err := runs.Pattern(args.WaitFor)
	if err != nil {
		return nil, err
	}
	at, err := placeToRun(s, args.WorkingDir)
	if err != nil {
		return nil, err
	}
	entry, err := sv.open(ctx, at).Find(args.Recipe)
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
	plan := recipePlan(at, entry, call)
	plan.Background, plan.WaitFor = args.Background, pattern
	plan.Jobs[0].Cmd.Timeout = timeout(s, plan, time.Duration(args.TimeoutSecs)*time.Second)
	return sv.perform(ctx, s, plan)
}

// recipeTools returns a tool for each recipe in the group lds-plugin.
func (sv *service) recipeTools(b *allowed.Recipes) (tools []sdk.Tool, problems []string) {
	for _, entry := range b.Entries() {
		if entry.Tool() == "" {
			continue
		}
		tool, err := sv.recipeTool(entry)
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s is not offered as a tool: %v", entry.Namepath, err))
			continue
		}
		tools = append(tools, tool)
	}
	return tools, problems
}

func (sv *service) recipeTool(entry *allowed.Entry) (sdk.Tool, error) {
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
			return sv.perform(ctx, s, recipePlan(at, entry, call))
		},
	)
	return execTool(entry.Tool(), cmp.Or(entry.Description(), "Plugin recipe: "+entry.Namepath), handler), err
}

func recipePlan(at place, entry *allowed.Entry, call contract.Call) runs.Plan {
	// A dotenv file can name a script for the shell to run, and the agent may be able to write it.
	dotenv := at.session.Mode == sdk.Yolo || dirs.Recipes.Get(at.session.Settings).Dotenv
	env := append(call.Env, "PWD="+at.dir)
	if !dotenv {
		env = append(env, just.NoDotenv)
	}
	var notes []string
	if tree, ok := worktree.Find(at.dir); ok {
		redirects, warnings := tree.Redirect("")
		env, notes = append(env, redirects...), warnings
	}
	plan := runs.Plan{Kind: runs.Recipe, Dir: entry.Dir(at.dir), Checkout: at.dir, Notes: notes, Jobs: []runs.Job{{
		Step: runs.Step{Name: entry.Namepath},
		Cmd: proc.Cmd{
			Argv: entry.Argv(entry.Justfile.Top, entry.Justfile.Path, at.dir, call.Values),
			Dir:  at.dir, Env: just.Environ(env...),
		},
	}}}
	if !dotenv && slices.ContainsFunc(slices.Collect(entry.Justfile.Top.All()), (*just.Module).LoadsDotenv) {
		plan.Notes = append(plan.Notes, "The justfile's dotenv file or command was not loaded. "+
			"The user can allow that with dotenv = true under [recipes] in "+at.session.ConfigPath)
	}
	return plan
}

func (sv *service) perform(ctx context.Context, s *sdk.Session, plan runs.Plan) (*report, error) {
	record, err := sv.runner.Run(ctx, s, plan)
	if err != nil {
		return nil, err
	}
	return sv.withOutput(s, record, record.TakeNew(s), nil), nil
}
