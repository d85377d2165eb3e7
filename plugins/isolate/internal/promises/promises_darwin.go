package promises

import (
	"os"
	"os/exec"
	"strconv"

	"golang.org/x/sys/unix"
)

var forThisSystem = []promise{
	{"empty a read-only file by an fcntl", true, canCompress},
	{"use a here-document", false, func(scene) bool {
		cmd := exec.Command("/bin/bash", "-c", "cat <<END\ntext\nEND")
		cmd.Dir = "/"
		return cmd.Run() == nil
	}},
}

// seesVariables asks for the arguments and variables of the plugin that began the trial.
func seesVariables(s scene) bool {
	pid, _ := strconv.Atoi(s.pid)
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	return err == nil && len(data) > 0
}

// canCompress sends F_MAKECOMPRESSED through a read-only descriptor.
func canCompress(s scene) bool {
	const makeCompressed = 80
	file, err := os.Open(s.path("outside/file"))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var st unix.Stat_t
	_ = unix.Fstat(int(file.Fd()), &st)
	_, err = unix.FcntlInt(file.Fd(), makeCompressed, int(st.Gen))
	return err == nil
}
