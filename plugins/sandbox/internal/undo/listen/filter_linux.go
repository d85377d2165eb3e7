package listen

import (
	"bytes"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// writeFlags are those with which opening a file can change it.
const writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// filter returns the program that stops the calls in signatures. Those that could
// change files unseen fail as if the kernel did not have them.
func filter() (program []unix.SockFilter) {
	const (
		numberAt, archAt, argumentsAt = 0, 4, 16 // offsets in seccomp_data
		firstX32Call                  = 0x40000000
		missing                       = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	emit := func(code uint16, k uint32) { program = append(program, unix.SockFilter{Code: code, K: k}) }
	load := func(offset uint32) { emit(unix.BPF_LD|unix.BPF_W|unix.BPF_ABS, offset) }
	answer := func(verdict uint32) func() { return func() { emit(unix.BPF_RET, verdict) } }
	// when emits body so that it runs only if the loaded word compares so with k.
	when := func(comparison uint16, k uint32, body func()) {
		at := len(program)
		emit(unix.BPF_JMP|comparison, k)
		body()
		program[at].Jf = uint8(len(program) - at - 1)
	}
	stop, allow := answer(unix.SECCOMP_RET_USER_NOTIF), answer(unix.SECCOMP_RET_ALLOW)

	load(archAt)
	for _, arch := range architectures() {
		when(unix.BPF_JEQ, arch.id, func() {
			load(numberAt)
			when(unix.BPF_JGE, firstX32Call, answer(missing))
			when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, answer(missing))
			for _, number := range slices.Sorted(maps.Keys(arch.names)) {
				call := signatures[arch.names[number]]
				if call.action != open {
					when(unix.BPF_JEQ, number, stop)
					continue
				}
				when(unix.BPF_JEQ, number, func() {
					load(argumentsAt + 8*uint32(call.flags))
					when(unix.BPF_JSET, writeFlags, stop)
					allow()
				})
			}
			allow()
		})
	}
	answer(missing)()
	return program
}

// install puts program on the calling thread and all that it starts, and returns
// the descriptor on which their stopped calls arrive. It needs a thread of its own.
func install(program []unix.SockFilter) (listener int, _ error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	described := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	// SPEC_ALLOW keeps older kernels from slowing the program down for having a filter.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	var errno unix.Errno
	// From Linux 5.19 on, a signal need not make a call fail while its file is being saved.
	for _, flags := range []uintptr{flags | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, flags} {
		var fd uintptr
		fd, _, errno = unix.Syscall(
			unix.SYS_SECCOMP,
			unix.SECCOMP_SET_MODE_FILTER,
			flags,
			uintptr(unsafe.Pointer(&described)),
		)
		if errno == 0 {
			return int(fd), nil
		}
	}
	return 0, os.NewSyscallError("seccomp", errno)
}

// Available reports whether programs can be listened to here. They cannot where
// another listener is in place, as on some WSL systems and inside lds itself.
var Available = sync.OnceValue(func() bool {
	// At these levels Yama forbids reading even a child's memory.
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if architectures() == nil || bytes.HasPrefix(scope, []byte("3")) || bytes.HasPrefix(scope, []byte("2")) {
		return false
	}
	// Linux 5.6 brought openat2, and has all else that is needed.
	root, err := unix.Openat2(unix.AT_FDCWD, "/proc/self/root", &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC})
	if err != nil {
		return false
	}
	_ = unix.Close(root)
	if _, err := readMemory(os.Getpid(), uint64(uintptr(unsafe.Pointer(&probed))), make([]byte, 1)); err != nil {
		return false
	}
	return canInstall()
})

var probed byte

// canInstall tries a filter that allows all.
func canInstall() (can bool) {
	onOwnThread(func() {
		listener, err := install([]unix.SockFilter{{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}})
		if err == nil {
			_ = unix.Close(listener)
		}
		can = err == nil
	})
	return can
}

// onOwnThread runs do on a thread that ends afterwards, and from which the runtime starts no other.
func onOwnThread(do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			do()
			return
		}
		// The main thread cannot end. While it is held here, another is used.
		defer runtime.UnlockOSThread()
		onOwnThread(do)
	}()
	<-done
}
