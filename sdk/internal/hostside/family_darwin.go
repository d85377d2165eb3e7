package hostside

import "golang.org/x/sys/unix"

func processes() []int {
	procs, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range procs {
		if pid := int(procs[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

func isZombie(pid int) bool {
	const szomb = 5 // from <sys/proc.h>
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err != nil || info.Proc.P_stat == szomb
}
