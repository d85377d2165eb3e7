package sdk

import (
	"context"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A Confinement is how the programs of a session are confined.
type Confinement struct {
	// Wrapper is as in [Session]. If nothing can confine code, it runs nothing and says why.
	Wrapper []string
	// Backend is the one in force, or "unavailable". Note says why a better one was passed over, if one was.
	Backend, Note string
	// Mounts means that the backend can show a folder in another's place.
	Mounts bool
	// TakesFilter means that a seccomp filter which is put on the wrapper reaches the code, and that the wrapper works
	// under it. A [Recorder] can then listen to the code.
	TakesFilter bool
}

// FindConfinement says how the session's programs are confined, and asks the host if it must.
// The Backend is "off" if the operator has turned confinement off.
func FindConfinement(ctx context.Context, s *Session) (Confinement, error) {
	if !s.Isolated {
		return Confinement{Backend: "off", TakesFilter: true}, nil
	}
	found, wrapper := s.wire.GetConfinement(), s.wire.GetWrapper()
	var err error
	if found == nil {
		request := &pluginv1.HostRequest_Confine{Confine: &pluginv1.ConfineRequest{Session: s.wire}}
		var answer *pluginv1.AnswerRequest
		answer, err = askHost(ctx, s, &pluginv1.HostRequest{Request: request})
		found, wrapper = answer.GetConfine(), answer.GetConfine().GetWrapper()
	}
	if err == nil && len(wrapper) == 0 {
		err = Errorf(CodeIsolationUnavailable, "the host gave no way to confine a program")
	}
	return Confinement{
		Wrapper:     wrapper,
		Backend:     found.GetBackend(),
		Note:        found.GetNote(),
		Mounts:      found.GetMounts(),
		TakesFilter: found.GetTakesFilter(),
	}, err
}

// Wrapper returns the command that confines a program, as [Session.Wrapper] does
// for an Exec tool. It is for a tool whose program starts code of the agent's,
// as git starts hooks. It returns nil if the operator has turned confinement off.
func Wrapper(ctx context.Context, s *Session) ([]string, error) {
	if len(s.Wrapper) > 0 {
		return s.Wrapper, nil
	}
	found, err := FindConfinement(ctx, s)
	return found.Wrapper, err
}

// Confine implements the protocol.
func (s *server) Confine(ctx context.Context, req *pluginv1.ConfineRequest) (_ *pluginv1.ConfineResponse, err error) {
	if s.plugin.Confine == nil {
		return s.UnimplementedCoordinationServiceServer.Confine(ctx, req)
	}
	defer s.contain("confining a program", &err)
	made, fault := s.plugin.Confine(s.bind(ctx), sessionFromProto(req.GetSession()))
	if fault != nil {
		return &pluginv1.ConfineResponse{Fault: validText(fault.Error())}, nil
	}
	return &pluginv1.ConfineResponse{
		Wrapper:     made.Wrapper,
		Backend:     made.Backend,
		Note:        validText(made.Note),
		Mounts:      made.Mounts,
		TakesFilter: made.TakesFilter,
	}, nil
}
