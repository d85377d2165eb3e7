package agents

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/store"
)

// CodeStopped is the error code of every call of an agent that the operator has stopped.
const CodeStopped = "agent_stopped"

const (
	// MaxMessage is the size of the longest message, in bytes.
	MaxMessage = 4000
	// maxDelivery bounds the messages that one result brings. The rest come with the next.
	maxDelivery = 2 * MaxMessage
)

func inbox(stateDir, name string) store.File[[]string] {
	return store.File[[]string]{Path: filepath.Join(folder(stateDir, name), "inbox.json"), Version: 1}
}

// Tell puts a message from the operator in the agent's next result.
func Tell(stateDir, name, text string) error {
	if !protocol.IsName(name) {
		return fmt.Errorf("%q is not the name of an agent", name)
	}
	file := inbox(stateDir, name)
	return withLock(stateDir, name, func() error {
		waiting, err := file.Read()
		if err != nil {
			return err
		}
		return file.Write(append(waiting, clip.String(text, MaxMessage)))
	})
}

// Unread returns the messages that the agent has yet to get.
func Unread(stateDir, name string) []string {
	waiting, _ := inbox(stateDir, name).Read()
	return waiting
}

// Withdraw gives the unread messages that begin with prefix to deliver, which passes them on in
// another way. If that succeeds, the notice that it returns takes their place.
func Withdraw(stateDir, name, prefix string, deliver func([]string) (notice string, _ error)) error {
	file := inbox(stateDir, name)
	return withLock(stateDir, name, func() error {
		waiting, err := file.Read()
		if err != nil {
			return err
		}
		var taken, left []string
		for _, message := range waiting {
			if strings.HasPrefix(message, prefix) {
				taken = append(taken, message)
			} else {
				left = append(left, message)
			}
		}
		notice, err := deliver(taken)
		if err != nil {
			return err
		}
		return file.Write(append(left, notice))
	})
}

// TakeMessages returns the oldest messages that wait for the agent. Each is returned once.
func TakeMessages(stateDir, name string) (taken []string) {
	file := inbox(stateDir, name)
	if _, err := os.Lstat(file.Path); err != nil {
		return nil
	}
	err := withLock(stateDir, name, func() error {
		waiting, err := file.Read()
		if err != nil {
			return err
		}
		for size := 0; len(waiting) > 0 && (taken == nil || size+len(waiting[0]) <= maxDelivery); waiting = waiting[1:] {
			taken, size = append(taken, waiting[0]), size+len(waiting[0])
		}
		if len(waiting) > 0 {
			return file.Write(waiting)
		}
		return os.Remove(file.Path)
	})
	if err != nil {
		return nil // they stay for a later result
	}
	return taken
}

func stopFile(stateDir, name string) string { return filepath.Join(folder(stateDir, name), "stopped") }

// Stop makes the agent's host cancel its calls, and refuse new ones with the message, which may be empty.
func Stop(stateDir, name, message string) error {
	// On a full disk the file is left empty, which stops the agent all the same.
	err := os.WriteFile(stopFile(stateDir, name), []byte(clip.String(message, MaxMessage)), 0o600)
	if Refusal(stateDir, name) != nil {
		return nil
	}
	return err
}

// Resume lifts Stop.
func Resume(stateDir, name string) error {
	err := os.Remove(stopFile(stateDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is not stopped", name)
	}
	return err
}

// Refusal returns the error for a call of the agent if it is stopped, and otherwise nil.
func Refusal(stateDir, name string) error {
	message, err := os.ReadFile(stopFile(stateDir, name))
	if err != nil {
		return nil
	}
	said := ""
	if len(message) > 0 {
		said = " Their message: " + string(message)
	}
	return sdk.Errorf(CodeStopped,
		"the user has stopped you, and no tool works until they run `lds resume %s`. End your turn.%s", name, said)
}

// Allow grants a request as [requests.Desk.Allow] does, and tells each agent whose request that settles.
func Allow(ctx context.Context, stateDir, id string, always bool) (requests.Filed, error) {
	desk := requests.Desk{StateDir: stateDir}
	before, _ := desk.Find(id) // Allow reports a fault
	allowed, err := desk.Allow(ctx, id, always)
	if err != nil {
		return requests.Filed{}, err
	}
	for _, filed := range allowed {
		if filed.ID != before.ID || before.State != requests.Allowed {
			_ = Tell(stateDir, filed.Agent, Verdict(filed)) // the agent also learns it by trying again
		}
	}
	return allowed[0], nil
}

// Deny refuses a request, and tells its agent.
func Deny(ctx context.Context, stateDir, id, reason string) (requests.Filed, error) {
	denied, err := requests.Desk{StateDir: stateDir}.Deny(ctx, id, reason)
	if err == nil {
		_ = Tell(stateDir, denied.Agent, Verdict(denied)) // the agent also learns it by trying again
	}
	return denied, err
}

// Verdict tells an agent how a person has answered its request.
func Verdict(f requests.Filed) string {
	text := fmt.Sprintf("Request %s, to %s, is %s.", f.ID, clip.Line(f.Text, 300), f.State)
	if f.Answer != "" {
		text += " The reason: " + f.Answer
	}
	return text
}
