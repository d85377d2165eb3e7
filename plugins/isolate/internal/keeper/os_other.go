//go:build !linux

package keeper

import (
	"net"
	"path/filepath"
)

func withSocketPath(dir string, use func(*net.UnixAddr) error) error {
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(dir, "socket")})
}

// RaiseLoopback does nothing, as this system has no network namespaces.
func RaiseLoopback() {}

func actAsFirstProcess() {}

func endOrphans() {}

func peerPID(*net.UnixConn) int { return 0 }
