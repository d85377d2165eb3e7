package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/allowed"
	"github.com/lds/lds/plugins/recipe/internal/contract"
	"github.com/lds/lds/sdk"
)

func (sv *service) listTool() sdk.Tool {
	return sdk.Tool{
		Name:        "recipe_list",
		Description: "List the just recipes that may be run, with what each takes.",
		Effect:      sdk.Read,
		Lean:        true,
		Listed:      sdk.NotInCodeProfile,
		Handler:     sdk.Handle(sv.list),
	}
}

type listArgs struct {
	WorkingDir string `json:"working_dir,omitempty" desc:"The worktree whose justfile to read; default: the session's root"`
}

type listed struct {
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Parameters  []string           `json:"parameters"`
	Source      *allowed.Justfile  `json:"source"`
	Contract    *contract.Contract `json:"contract,omitempty"`
}

type recipeList []listed

// PlainText returns a line for each recipe as `just --list` does, and indented lines for its contract.
func (list recipeList) PlainText() string {
	var text strings.Builder
	for _, recipe := range list {
		usage, rules := "", []string(nil)
		if recipe.Contract != nil {
			usage, rules = recipe.Contract.Usage()
		}
		text.WriteString(recipe.Name + usage)
		if recipe.Description != "" {
			text.WriteString(" # " + recipe.Description)
		}
		for _, rule := range rules {
			text.WriteString("\n  " + rule)
		}
		text.WriteString("\n")
	}
	return cmp.Or(text.String(), "No recipes.")
}

func (sv *service) list(ctx context.Context, s *sdk.Session, args listArgs) (sdk.Noted, error) {
	at, err := placeToRead(s, args.WorkingDir)
	if err != nil {
		return sdk.Noted{}, err
	}
	b := sv.open(ctx, at)
	recipes, notes := recipeList{}, b.Problems()
	for _, entry := range b.Entries() {
		c, err := entry.Contract()
		if err != nil {
			notes = append(notes, err.Error())
			continue
		}
		item := listed{Name: entry.Namepath, Description: entry.Description(), Source: entry.Justfile}
		for _, p := range c.Parameters {
			item.Parameters = append(item.Parameters, p.Name)
		}
		if len(c.Parameters)+len(c.Content) > 0 {
			item.Contract = c
		}
		recipes = append(recipes, item)
	}
	if len(recipes) == 0 {
		for _, file := range b.Justfiles {
			if file.Err != nil {
				return sdk.Noted{}, file.Err
			}
		}
		if len(notes) == 0 {
			notes = []string{allowed.HowToStart}
		}
	}
	return sdk.Noted{Value: recipes, Note: strings.Join(notes, "\n")}, nil
}
