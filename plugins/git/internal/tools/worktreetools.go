package tools

import "github.com/lds/lds/sdk"

// worktreeTools are the tools with which several agents share one repository.
var worktreeTools = []sdk.Tool{
	worktreeListTool, worktreeStateTool, worktreeAddTool, worktreeRemoveTool, landTool, overlapTool,
}

// worktreeCommands are the operator's commands about those agents.
var worktreeCommands = []sdk.Command{worktreesCommand, landingsCommand, diffCommand}
