// Package inotify tells, on Linux, what has changed in watched folders since the caller last asked.
//
// The kernel queues an event before the system call that caused it returns, so reading the queue misses nothing.
// Libraries such as fsnotify deliver events later, from a goroutine, and cannot promise that.
package inotify
