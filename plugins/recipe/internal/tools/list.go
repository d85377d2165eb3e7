package tools

import (
	"context"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/book"
	"github.com/lds/lds/plugins/recipe/internal/contract"
	"github.com/lds/lds/sdk"
)

func (k *kitchen) listTool() sdk.Tool {
	return sdk.Tool{
		Name:        "recipe_list",
		Description: "List the just recipes that recipe_run may run, with what each takes.",
		Effect:      sdk.Read,
		Lean:        true,
		Handler:     sdk.Handle(k.list),
	}
}

type listArgs struct {
	WorkingDir string `json:"working_dir,omitempty" desc:"A worktree whose justfile to read"`
}

type listed struct {
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Parameters  []string           `json:"parameters"`
	Source      *book.Justfile     `json:"source"`
	Contract    *contract.Contract `json:"contract,omitempty"`
}

func (k *kitchen) list(ctx context.Context, s *sdk.Session, args listArgs) (sdk.Noted, error) {
	at, err := placeToRead(s, args.WorkingDir)
	if err != nil {
		return sdk.Noted{}, err
	}
	b := k.open(ctx, at)
	recipes, notes := []listed{}, b.Problems()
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
			notes = []string{book.HowToStart}
		}
	}
	return sdk.Noted{Value: recipes, Note: strings.Join(notes, "\n")}, nil
}
