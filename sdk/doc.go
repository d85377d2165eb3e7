// Package sdk is what a plugin for lds is written with.
//
// A plugin is a program named lds-plugin-NAME whose main passes a [Plugin] to
// [Serve]. Each [Tool] is a Go function, given to [Handle]: its argument
// struct is the tool's schema, and its return value is the result. The sdk
// coerces and checks arguments, bounds time and output, and turns errors and
// panics into structured failures. See examples/hello for a whole plugin,
// and the examples in this documentation for the common tasks.
//
// The host may end or replace a plugin between any two calls, and other hosts
// run their own copies of it. So each call brings its [Session], and what must
// outlast a call belongs on disk. Handlers run concurrently.
//
// Beside this package:
//
//   - proc runs programs;
//   - files reads and writes the paths that an agent names;
//   - disk works on trusted paths through handles on folders, and follows no link;
//   - store keeps state on disk, atomically and under locks;
//   - roots decides which folders a tool may be pointed at;
//   - claims says whose a worktree or branch is;
//   - glob matches paths as the rest of lds does;
//   - clip bounds text;
//   - inotify reads Linux's notices of changed files, and idle collects garbage between calls;
//   - schema describes arguments that are known only at run time;
//   - sdktest tests a plugin without a host.
//
// An error's message is cut at 16 KiB, and its details at 32 KiB.
//
// # What to use
//
//   - To run git: proc.Git. To keep a server running: proc.Start, with [Plugin.OwnerEnded] to stop it.
//   - To name the oldest version of a program that works: [Program.MinVersion].
//   - To call another plugin's tool: [CallTool]. In tests, sdktest's Host.Stub answers for it.
//   - To run the project's tests and lint on a checkout: [FindChecks], [StartCheck] and [AwaitCheck]. In tests,
//     Host.StubChecks answers. To be the plugin that knows them, set [Plugin.Checker].
//   - To let a confined program write to git: [BorrowGit].
//   - To make background work, or a replaced file, an undo step: [RecordPrograms], [RecordRun].
//   - To ask the user first: requests.Ask.
//   - To pick files by glob: glob.Compile.
//   - To take a root or a worktree as an argument: requests.Root, claims.ReadDir, claims.WriteDir.
//   - To report progress, or work past the call: [Progress], [Background].
//   - To offer a tool only in some modes: [Tool.Offered]. To list it only in some profiles: [Tool.Listed], such as
//     [NotBesideAShell].
//   - To offer tools that depend on the project: [Plugin.ProjectTools].
//   - To add a command to lds, a resource, or a check to `lds doctor`: [Plugin.Commands], [Plugin.Resources],
//     [Plugin.Inspect].
//   - To let the confined shell use a service, and keep its credentials: [Plugin.Gateway].
//   - To write to the host's log: [Logger].
//   - To report the binary's version: protocol.BuildVersion.
package sdk
