// Package tools holds the tools of the journal plugin.
//
// Only journal_projection_rebuild writes the Markdown file. An import fails as a whole if one of its ids is taken.
// An entry has at most 1 MiB, a chapter's name 1,024 bytes, a schema 256 KiB and an import 64 MiB.
package tools

import (
	"context"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// Plugin returns the journal plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name: "journal",
		Instructions: "journal_* tools keep the project's work log. Catch up with journal_tail; " +
			"open a chapter, append its sections, then close it.",
		Config:  files.Config(),
		Inspect: inspect,
		Tools: []sdk.Tool{
			tool("journal_open_chapter", sdk.Write, "Start a chapter.", openChapter),
			tool("journal_append_section", sdk.Write, "Add an entry to a chapter's section. Returns warnings, if any.",
				appendSection),
			tool("journal_append_progress", sdk.Write, "Add a line to a chapter's Progress.", appendProgress),
			tool("journal_close_chapter", sdk.Write, "Close a chapter that has the sections its schema requires.", closeChapter),

			tool("journal_tail", sdk.Read, "Show the newest chapters with their events.", tail),
			tool("journal_chapter_list", sdk.Read, "List chapters, newest first.", listChapters),
			tool("journal_open_chapters", sdk.Read, "List the ids of open chapters.", openChapters),
			tool("journal_progress_of", sdk.Read, "Show a chapter's Progress lines.", progressOf),
			tool("journal_grep", sdk.Read, "Find entries that hold a text, in exact case.", grep),
			tool("journal_dump", sdk.Read, "Show open and closed chapters as Markdown.", dump),

			tool("journal_schema_list", sdk.Read, "List the keys of chapter schemas.", listSchemas),
			tool("journal_schema_show", sdk.Read, "Show a schema's states, sections and rules as JSON.", showSchema),
			tool("journal_schema_load", sdk.Write, "Add or replace a schema, and keep it. Returns its key.", loadSchema),

			tool("journal_projection_attach", sdk.Write, "Set the Markdown file that rebuilds write.", attach),
			tool("journal_projection_detach", sdk.Write, "Unset that file, leaving it in place.", detach),
			tool("journal_projection_rebuild", sdk.Write,
				"Write the closed chapters to the attached file, or to output_path.", rebuild),
			tool("journal_import", sdk.Write, "Add the chapters (##) and sections (###) of a Markdown file.", importFile),
			tool("journal_info", sdk.Read, "Show the journal's paths and schemas.", info),
		},
	}
}

// tool makes a tool whose handler gets the session moved to project_root, if that is given.
func tool[In rooted, Out any](
	name string,
	effect sdk.Effect,
	description string,
	fn func(project, In) (Out, error),
) sdk.Tool {
	handle := func(ctx context.Context, s *sdk.Session, in In) (out Out, err error) {
		p, err := in.project(ctx, s)
		if err != nil {
			return out, err
		}
		return fn(p, in)
	}
	return sdk.Tool{Name: name, Description: description, Effect: effect, Handler: sdk.Handle(handle)}
}
