package tools

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for herdr, over the panes of a tmux.
// A pane's options @agent, @name and @status say what Herdr would have detected.
func TestMain(m *testing.M) {
	if version := os.Getenv("STANDIN_VERSION"); version != "" {
		standIn{version, version < "0.7.5"}.run(os.Args[1:])
		os.Exit(0)
	}
	m.Run()
}

type standIn struct {
	version string
	old     bool
}

func tmux(args ...string) (string, error) {
	flags := []string{"-u", "-f", os.DevNull, "-S", os.Getenv("STANDIN_SOCKET")}
	out, err := exec.Command("tmux", append(flags, args...)...).Output()
	return string(out), err
}

func tmuxID(pane string) string { return "%" + strings.TrimPrefix(pane, "w1:p") }

func exit(status int, message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(status)
}

func (s standIn) fail(code string) {
	exit(1, fmt.Sprintf(`{"id":"cli","error":{"code":%q,"message":"it went wrong"}}`, code))
}

func (s standIn) tmux(args ...string) string {
	out, err := tmux(args...)
	if err != nil && s.old {
		exit(1, "Error: no server")
	} else if err != nil {
		s.fail("server_not_running")
	}
	return out
}

func values(args []string, flag string) (found []string) {
	for i := 1; i < len(args); i++ {
		if args[i-1] == flag {
			found = append(found, args[i])
		}
	}
	return found
}

func (s standIn) run(args []string) {
	if slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "--session") || strings.HasPrefix(arg, "--remote")
	}) {
		exit(2, "usage: a global flag")
	}
	switch command := strings.Join(args[:min(2, len(args))], " "); command {
	case "--version":
		fmt.Println("herdr", s.version)
	case "agent list", "pane list":
		s.list(args[0])
	case "pane read":
		flags := []string{"capture-pane", "-p", "-t", tmuxID(args[2])}
		if slices.Contains(values(args, "--format"), "ansi") {
			flags = append(flags, "-e")
		}
		if source := values(args, "--source")[0]; source != "visible" {
			flags = append(flags, "-S", "-"+values(args, "--lines")[0])
		}
		fmt.Print(strings.ReplaceAll(s.tmux(flags...), "\n", "\r\n"))
	case "pane send-text":
		s.tmux("send-keys", "-t", tmuxID(args[2]), "-l", "--", args[3])
	case "pane run":
		s.tmux("send-keys", "-t", tmuxID(args[2]), "-l", "--", args[3]+"\r")
	case "agent wait":
		s.wait(args)
	default:
		exit(2, "usage: "+command)
	}
}

func (s standIn) list(kind string) {
	fields := `{"pane_id":"w1:p#{s/%//:pane_id}","terminal_id":"term_#{pane_pid}",` +
		`"agent":"#{@agent}","agent_status":"#{?@status,#{@status},unknown}"`
	filter := "1"
	if kind == "agent" {
		fields, filter = fields+`,"name":"#{@name}","terminal_title_stripped":"Title","cwd":"/work"`, "#{@agent}"
	}
	panes := strings.Fields(s.tmux("list-panes", "-a", "-f", filter, "-F", fields+"}"))
	fmt.Printf(`{"id":"cli","result":{"type":"%s_list","%[1]ss":[%s]}}`+"\n", kind, strings.Join(panes, ","))
}

func (s standIn) wait(args []string) {
	until, foreign := values(args, "--until"), values(args, "--status")
	if s.old {
		until, foreign = foreign, until
	}
	if foreign != nil || s.old && until[0] == "done" {
		exit(2, "usage: agent wait")
	}
	if s.old && until[0] == "idle" {
		until = append(until, "done")
	}
	limit, _ := strconv.Atoi(values(args, "--timeout")[0])
	end := time.Now().Add(time.Duration(limit) * time.Millisecond)
	for ; time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		switch status := strings.TrimSpace(s.tmux("display", "-p", "-t", tmuxID(args[2]), "#{@status}")); {
		case status == "":
			s.fail("agent_not_found")
		case slices.Contains(until, status):
			fmt.Println(`{"id":"cli","result":{"type":"agent_info"}}`)
			return
		}
	}
	if s.old {
		exit(1, "timed out waiting for agent status change")
	}
	s.fail("timeout")
}
