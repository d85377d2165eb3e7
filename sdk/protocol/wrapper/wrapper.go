// Package wrapper starts the programs that confine and record a run, and lets one process of theirs serve run after
// run. Most of a short run's time would otherwise go to starting them. Package proc does this for a plugin, so only
// a plugin that makes a wrapper needs it.
//
// A wrapper whose first argument is [Reusable] works like any other. But given that argument alone, it takes its
// standard input for a link, on which jobs come one at a time. Each brings its [Streams]. When a job is
// done the wrapper closes those, and answers with the exit status. When the link ends, it stops the job that is
// in progress, and exits with that one's status.
package wrapper

import "os"

// Reusable is the first argument of a wrapper that can serve run after run.
const Reusable = "--reusable-wrapper"

// A Job is all that a process of the wrapper would be started with, but for its Streams.
type Job struct {
	Argv, Env []string
	Dir       string
}

func (j Job) isReusable() bool { return len(j.Argv) > 1 && j.Argv[1] == Reusable }

// Streams are the standard input, output and error of a job.
type Streams [3]*os.File
