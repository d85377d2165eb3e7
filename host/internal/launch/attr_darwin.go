package launch

import "syscall"

// processAttr makes a plugin the leader of its own POSIX session, by which its
// descendants can be found.
func processAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// relaxTimers does nothing, since macOS lets timers fire late by itself.
func relaxTimers() {}
