// Package tools holds the tools of the outline plugin.
//
// The batch tools take only UUIDs, since positions shift. An import has at most 64 MiB, a batch 1,000 items, and a
// slug 128 characters.
package tools

import (
	"context"
	_ "embed" // the guide

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

//go:embed guides/snapshot-workflow.md
var snapshotGuide string

// Plugin returns the outline plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name: "outline",
		Instructions: "outline_* tools keep books of nested notes, shared by all projects. " +
			"book defaults to the one from outline_select_book. " +
			"Name a node by its number (2-1), its UUID or the start of it, or part of its title.",
		Config: files.Config(),
		Resources: []sdk.Resource{{
			URI: "outline://guides/snapshot-workflow", Name: "snapshot-workflow", MIMEType: "text/markdown",
			Description: "How to keep, compare and bring back versions of a book.",
			Read:        func(context.Context, *sdk.Session) (string, error) { return snapshotGuide, nil },
		}},
		Tools: []sdk.Tool{
			tool("outline_shelf", sdk.Read, "List the books.", listShelf),
			tool("outline_init", sdk.Write, "Create a book and select it.", initBook),
			tool("outline_select_book", sdk.Read, "Select a book; show its contents and the rules it injects.", selectBook),
			tool("outline_toc", sdk.Read, "Show a book's numbered contents, and any orphans.", toc),
			tool("outline_node_query", sdk.Read, "Find nodes, with their UUIDs and bodies.", queryNodes),
			tool("outline_gen_routing", sdk.Read, "Tabulate the routing properties of all books, or one.", genRouting),

			tool("outline_node_create", sdk.Write, "Add a node.", createNode),
			tool("outline_node_update", sdk.Write, "Change the given fields of a node. Empty text clears one.", updateNode),
			tool("outline_node_move", sdk.Write, "Move or remove a node with its descendants.", moveNode),
			tool("outline_node_batch_move", sdk.Write, "Move nodes by UUID, all or none.", batchMove),
			tool("outline_node_batch_update", sdk.Write, "Update nodes by UUID, all or none.", batchUpdate),

			tool("outline_checklist", sdk.Write, "Export a book or subtree to a file.", checklist),
			tool("outline_dump", sdk.Write, "Export a whole book to a file.", dump),
			tool("outline_import", sdk.Write, "Replace a book with a JSON export, after a snapshot.", importBook),

			tool("outline_node_history", sdk.Read, "Show a node's changes, oldest first.", nodeHistory),
			tool("outline_book_history", sdk.Read, "List a book's changes, newest first.", bookHistory),

			tool("outline_snapshot_create", sdk.Write, "Save a snapshot of a book.", createSnapshot),
			tool("outline_snapshot_list", sdk.Read, "List snapshots with their timestamps.", listSnapshots),
			tool("outline_snapshot_restore", sdk.Write, "Go back to a snapshot, after taking one.", restoreSnapshot),
			tool("outline_snapshot_tag", sdk.Write, "Label a snapshot.", tagSnapshot),
			tool("outline_snapshot_diff", sdk.Read, "Compare two snapshots as Markdown.", diffSnapshots),
			tool("outline_snapshot_dump", sdk.Write, "Export a snapshot to a folder.", dumpSnapshot),
			tool("outline_snapshot_dump_all", sdk.Write, "Export every snapshot, a folder each.", dumpSnapshots),
		},
	}
}

func tool[In, Out any](
	name string,
	effect sdk.Effect,
	description string,
	fn func(context.Context, *sdk.Session, In) (Out, error),
) sdk.Tool {
	return sdk.Tool{Name: name, Description: description, Effect: effect, Rootless: true, Handler: sdk.Handle(fn)}
}
