package confine

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// auditArch returns seccomp's name for this processor, or 0.
func auditArch() uint32 {
	return map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
}

// filterSockets leaves this thread no way to a Unix socket's file. Landlock does
// not guard those, and behind them are services that run whatever they are sent.
// Connected pairs stay, and with internet so do IP and netlink sockets.
func filterSockets(internet bool) error {
	const (
		number, arch, firstArg, secondArg = 0, 4, 16, 24 // offsets in seccomp_data
		firstX32Call                      = 0x40000000
		typeMask                          = 0xf
		allow, deny                       = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
	)
	var program []unix.SockFilter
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

	load(arch)
	when(unix.BPF_JEQ, auditArch(), func() {
		load(number)
		when(unix.BPF_JGE, firstX32Call, answer(deny))
		when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, answer(deny)) // a ring can open sockets too
		when(unix.BPF_JEQ, unix.SYS_SOCKET, func() {
			load(firstArg)
			if internet {
				for _, family := range []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
					when(unix.BPF_JEQ, family, answer(allow))
				}
			}
			answer(deny)()
		})
		when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, func() {
			load(secondArg)
			emit(unix.BPF_ALU|unix.BPF_AND, typeMask)
			when(unix.BPF_JEQ, unix.SOCK_STREAM, answer(allow))
			when(unix.BPF_JEQ, unix.SOCK_SEQPACKET, answer(allow))
			answer(deny)() // a datagram can be sent to any address
		})
		answer(allow)()
	})
	answer(deny)()

	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER,
		uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return errno
	}
	return nil
}
