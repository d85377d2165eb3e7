package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/requests"
)

const (
	maxForm = 256 << 10
	// commentPrefix begins each message that is a comment on a line.
	commentPrefix = "A comment on "
)

// A reply tells the page what came of an action.
type reply struct {
	Message string `json:"message"`
	// Next is the page to go to, if any.
	Next string `json:"next,omitempty"`
}

// action returns the handler of a form. One that is sent again with the same "once" gets its first reply.
func (s *Site) action(act func(context.Context, *http.Request) (reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		err := r.ParseForm()
		var answer reply
		if err == nil {
			answer, err = s.actOnce(act, r)
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			answer = reply{Message: err.Error()}
			w.WriteHeader(http.StatusConflict)
		}
		_ = json.NewEncoder(w).Encode(answer) // the browser may have gone
	}
}

func (s *Site) actOnce(act func(context.Context, *http.Request) (reply, error), r *http.Request) (reply, error) {
	s.acting.Lock()
	defer s.acting.Unlock()
	once := r.PostFormValue("once")
	if first, ok := s.done[once]; ok {
		return first, nil
	}
	// An action that has begun is finished, even if its tab is closed.
	answer, err := act(context.WithoutCancel(r.Context()), r)
	s.board.NoteAction()
	if err == nil && once != "" {
		s.done[once] = answer
	}
	return answer, err
}

// typed returns the text of a field, with the line ends that a browser sends made plain.
func typed(r *http.Request, field string) string {
	return strings.TrimSpace(strings.ReplaceAll(r.PostFormValue(field), "\r\n", "\n"))
}

func (s *Site) answer(ctx context.Context, r *http.Request) (reply, error) {
	pending, err := s.board.Desk().Pending(s.board.Name)
	i := slices.IndexFunc(pending, func(f requests.Filed) bool { return f.ID == r.PathValue("request") })
	if i < 0 {
		return reply{}, errors.Join(err, errors.New("this request has been answered or withdrawn, so nothing was done"))
	}
	filed, stateDir := pending[i], s.board.Project.StateDir
	switch r.PostFormValue("answer") {
	case "allow":
		_, err = agents.Allow(ctx, stateDir, filed.ID, false)
		return reply{Message: "Allowed for " + filed.Agent + "."}, err
	case "always":
		_, err = agents.Allow(ctx, stateDir, filed.ID, true)
		return reply{Message: "Allowed for every agent of this project."}, err
	case "deny":
		_, err = agents.Deny(ctx, stateDir, filed.ID, typed(r, "reason"))
		return reply{Message: "Denied."}, err
	case "changes":
		return reply{Message: "Sent back to " + filed.Agent + "."}, s.askForChanges(ctx, filed, typed(r, "reason"))
	}
	return reply{}, errors.New("the answer must be allow, always, deny or changes")
}

// askForChanges denies a landing. The reason, which becomes the landing's
// result, takes in the comments that the agent has yet to get.
func (s *Site) askForChanges(ctx context.Context, filed requests.Filed, summary string) error {
	return agents.Withdraw(s.board.Project.StateDir, filed.Agent, commentPrefix, func(comments []string) (string, error) {
		reason := strings.TrimSpace(strings.Join(append([]string{summary}, comments...), "\n\n"))
		_, err := s.board.Desk().Deny(ctx, filed.ID, reason)
		// The agent may not be waiting for the result.
		return fmt.Sprintf("I have asked for changes before you land. The result of the landing, or of session_request "+
			"with id=%s, has my comments.", filed.ID), err
	})
}

func (s *Site) revoke(ctx context.Context, r *http.Request) (reply, error) {
	_, err := s.board.Desk().Revoke(ctx, r.PathValue("grant"))
	return reply{Message: "Revoked."}, err
}

// connectedAgent returns the name of the agent that an action is for.
func (s *Site) connectedAgent(ctx context.Context, r *http.Request) (string, error) {
	agent, err := s.board.Look(ctx, false).Agent(r.PathValue("agent"))
	if err == nil && !agent.Connected {
		err = fmt.Errorf("%s has gone, so nothing was done", agent.Name)
	}
	return agent.Name, err
}

func (s *Site) stop(ctx context.Context, r *http.Request) (reply, error) {
	name, err := s.connectedAgent(ctx, r)
	if err != nil {
		return reply{}, err
	}
	ended, err := s.board.Project.Stop(ctx, name, "")
	return reply{Message: fmt.Sprintf("Stopped %s, and ended %s.", name, count(len(ended), "run"))}, err
}

func (s *Site) resume(ctx context.Context, r *http.Request) (reply, error) {
	name, err := s.connectedAgent(ctx, r)
	if err != nil {
		return reply{}, err
	}
	return reply{Message: name + " can work again."}, agents.Resume(s.board.Project.StateDir, name)
}

func (s *Site) tell(ctx context.Context, r *http.Request) (reply, error) {
	name, err := s.connectedAgent(ctx, r)
	if err != nil {
		return reply{}, err
	}
	text := typed(r, "text")
	if text == "" {
		return reply{}, errors.New("the message is empty")
	}
	// The file's name and its line are the agent's words, and are quoted so that they cannot pass for the operator's.
	if path := r.PostFormValue("path"); path != "" {
		text = fmt.Sprintf("%s%q, %s, which reads %q:\n%s", commentPrefix,
			clip.Line(path, 300), clip.Line(typed(r, "line"), 40), clip.Line(typed(r, "code"), 200), text)
	}
	if len(text) > agents.MaxMessage {
		return reply{}, fmt.Errorf("the message is %d bytes too long; send it in parts", len(text)-agents.MaxMessage)
	}
	return reply{Message: name + " gets it with its next result."}, agents.Tell(s.board.Project.StateDir, name, text)
}
