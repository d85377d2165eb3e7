package client

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Process is a row of ps.
type Process struct {
	PID, Parent int
	// Resident is its memory, in bytes.
	Resident int64
	// Name is the last element of its program's path.
	Name string
}

// Processes returns the live processes of the machine.
func Processes() ([]Process, error) {
	out, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,rss=,state=,args=").Output()
	var all []Process
	for line := range strings.Lines(string(out)) {
		var p Process
		var state string
		if _, err := fmt.Sscan(line, &p.PID, &p.Parent, &p.Resident, &state, &p.Name); err == nil && state[0] != 'Z' {
			p.Resident, p.Name = p.Resident<<10, filepath.Base(p.Name)
			all = append(all, p)
		}
	}
	return all, err
}

// Family returns the process pid and its descendants, parents first.
func Family(pid int) ([]Process, error) {
	all, err := Processes()
	family := slices.DeleteFunc(slices.Clone(all), func(p Process) bool { return p.PID != pid })
	for i := 0; i < len(family); i++ {
		for _, p := range all {
			if p.Parent == family[i].PID {
				family = append(family, p)
			}
		}
	}
	return family, err
}

// PluginPID returns the process id of the server's plugin of that name.
func (c *Client) PluginPID(name string) (int, error) {
	family, err := Family(c.PID())
	for _, p := range family {
		if p.Parent == c.PID() && p.Name == "lds-plugin-"+name {
			return p.PID, nil
		}
	}
	if err == nil {
		err = fmt.Errorf("the %s plugin is not running", name)
	}
	return 0, err
}
