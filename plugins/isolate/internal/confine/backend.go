package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/sdk"
)

// unavailable stands for the backend when there is none.
const unavailable = "unavailable"

// A backend is one way to enforce a plan.
type backend struct {
	name string
	// limitations says what does not work under it, for `lds doctor`.
	limitations string
	// find returns the program that it runs. It starts nothing.
	find func(Config) (string, error)
	// probe tries the backend out.
	probe func(*Isolation) error
	// run runs the code until nothing of it is left. The end of ctx stops it.
	run func(context.Context, *Isolation, *plan) (ending, error)
	// newNetwork, if set, makes cmd start in a new network namespace that runs can join.
	newNetwork func(iso *Isolation, cmd *exec.Cmd)
	// hostLoopback means that confined code shares the host's loopback.
	hostLoopback bool
}

// backends are in the order that "auto" tries them.
func backends() []backend { return []backend{bubblewrap(), seatbelt(), container(), landlocked()} }

// Isolation is the user's config, and the backend that came of it.
type Isolation struct {
	Config `json:"config"`
	// Name is the backend in force, or "unavailable". Fault says why others were passed over.
	Name  string `json:"name"`
	Fault string `json:"fault,omitempty"`
	// Program is the backend's, as the host found it when it read the config.
	Program string `json:"program,omitempty"`
	// MaskedProc means that the backend can mount no /proc, as in Docker. Unsized means that it cannot size a tmpfs.
	MaskedProc bool `json:"masked_proc,omitempty"`
	Unsized    bool `json:"unsized,omitempty"`

	findHosts sync.Once
	hosts     allowedHosts
}

// choose returns the Isolation that c asks for.
func choose(c Config) *Isolation {
	wanted := c.Backend
	if wanted == "" || wanted == "off" {
		wanted = "auto"
	}
	var faults []string
	for _, b := range backends() {
		if wanted != "auto" && wanted != b.name {
			continue
		}
		program, err := b.find(c)
		iso := &Isolation{Config: c, Name: b.name, Program: program}
		if err == nil && wanted == "auto" {
			err = b.probe(iso)
		} else if err == nil && b.name == "bubblewrap" {
			_ = b.probe(iso) // to learn what it must do without; a run reports its failure
		}
		if err == nil {
			iso.Fault = strings.Join(faults, "; ")
			return iso
		}
		if wanted == "auto" && (b.run == nil || b.name == "container" && c.Image == "") {
			continue // nobody would expect it to work
		}
		faults = append(faults, b.name+": "+err.Error())
	}
	return &Isolation{Config: c, Name: unavailable, Fault: strings.Join(faults, "; ")}
}

func (iso *Isolation) backend() (backend, error) {
	all := backends()
	if i := slices.IndexFunc(all, func(b backend) bool { return b.name == iso.Name }); i >= 0 {
		return all[i], nil
	}
	return backend{}, errors.New(iso.Fault)
}

// takesFilter is for [sdk.Confinement]. An engine may start a container from a process of its own.
// Under a filter no program gains rights, which a bwrap that is setuid needs.
func (iso *Isolation) takesFilter() bool {
	if iso.Name == "bubblewrap" {
		info, err := os.Stat(iso.Program)
		return err != nil || info.Mode()&os.ModeSetuid == 0
	}
	return iso.Name == "landlock"
}

// checkName is the name of the plugin's findings in `lds doctor`.
const checkName = "isolation"

// check tries the backend out.
func (iso *Isolation) check(ctx context.Context, s *sdk.Session) sdk.Check {
	finding := func(status sdk.Status, text string) sdk.Check {
		return sdk.Check{Name: checkName, Status: status, Evidence: text}
	}
	b, err := iso.backend()
	if err == nil {
		err = b.probe(iso)
	}
	if err != nil {
		return finding(sdk.StatusFail,
			fmt.Sprintf("%s, so no code will run (%v). Fix that, or set another backend under [isolation]", unavailable, err))
	}
	status, text := sdk.StatusOK, b.name
	if b.limitations != "" {
		status, text = sdk.StatusWarn, text+", under which "+b.limitations
	}
	if iso.Fault != "" {
		status, text = sdk.StatusWarn, text+". Passed over: "+iso.Fault
	}
	if iso.MaskedProc {
		status, text = sdk.StatusWarn, text+". /proc is masked here, so a run cannot list or signal the processes of another"
	}
	if _, err := exec.LookPath(joinProgram); err != nil && b.newNetwork != nil {
		status, text = sdk.StatusWarn, text+". "+noJoinProgram
	}
	if len(iso.Hosts) > 0 && b.newNetwork == nil && !b.hostLoopback {
		status, text = sdk.StatusWarn, text+". It cannot reach listed hosts"
	} else if len(iso.Hosts) > 0 {
		text += "; it may reach " + strings.Join(iso.hostsFor(ctx, []string{s.Root}).names, ", ")
	}
	return finding(status, text)
}

// try runs a backend's program, and returns what it said if it failed.
func try(program string, args []string, files ...*os.File) error {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.ExtraFiles, cmd.WaitDelay = "/", files, time.Second
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, strings.Join(strings.Fields(string(said)), " "))
	}
	return nil
}

// elsewhere returns a backend that needs another system than this one.
func elsewhere(name, system string) backend {
	return backend{name: name, find: func(Config) (string, error) { return "", errors.New("it needs " + system) }}
}
