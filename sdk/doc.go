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
//   - schema describes arguments that are known only at run time;
//   - sdktest tests a plugin without a host.
package sdk
