// Package inotify tells, on Linux, what has changed in watched folders since the caller last asked.
//
// The kernel queues an event before the system call that caused it returns, so reading the queue misses nothing.
// Libraries such as fsnotify deliver events later, from a goroutine, and cannot promise that.
//
// It is for package files and for the plugins that come with lds, and can change in any release.
package inotify
