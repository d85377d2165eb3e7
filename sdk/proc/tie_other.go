//go:build !linux

package proc

import "os/exec"

// startTied starts cmd. Only Linux can tie a process group to our life.
func startTied(cmd *exec.Cmd) (release func(), err error) {
	return func() {}, cmd.Start()
}

func usualTimers() (restore func()) { return func() {} }
