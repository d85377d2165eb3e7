package sessiontools

import (
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
)

// kindCommand is the kind of a request to run a command outside the sandbox.
const kindCommand = "command"

var (
	hostName     = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

type requestArgs struct {
	Host       string `json:"host,omitempty" max:"2000" desc:"A host for your commands to reach, such as example.com or localhost:5432"`
	Read       string `json:"read,omitempty" max:"4096" desc:"A file or folder outside the project to read"`
	Write      string `json:"write,omitempty" max:"4096" desc:"A file or folder outside the project to write"`
	Env        string `json:"env,omitempty" max:"200" desc:"The name of one of the user's variables, for your commands to have"`
	Command    string `json:"command,omitempty" desc:"A bash command to run once outside the sandbox, such as docker compose up -d"`
	WorkingDir string `json:"working_dir,omitempty" desc:"The folder or worktree that command runs in; default the root"`
	Reason     string `json:"reason,omitempty" max:"2000" desc:"Why you need it, in a sentence for the user"`
	ID         string `json:"id,omitempty" max:"100" desc:"The id of an earlier request, to get its answer"`
	WaitSecs   int    `json:"wait_secs,omitempty" min:"0" max:"55" desc:"How many seconds to wait for the answer; default 0"`
}

// request returns what the arguments ask for, exactly as it would be granted.
func (a requestArgs) request(s *sdk.Session) (r requests.Request, err error) {
	given := 0
	for _, value := range []string{a.Host, a.Read, a.Write, a.Env, a.Command, a.ID} {
		if strings.TrimSpace(value) != "" {
			given++
		}
	}
	switch {
	case given != 1:
		return r, invalid("give one of host, read, write, env, command and id")
	case a.WorkingDir != "" && a.Command == "":
		return r, invalid("working_dir goes only with command")
	case a.ID != "":
		filed, err := requests.Look(s, a.ID)
		if filed.State == requests.Used && filed.Kind == kindCommand {
			return r, filed.Err() // it has run, and its id must not ask for it again
		}
		return filed.Request, err
	case strings.TrimSpace(a.Host) != "":
		r.Kind = requests.Host
		r.Subject, err = hostAndPort(a.Host)
		r.Text = "reach " + r.Subject + " from its commands"
	case strings.TrimSpace(a.Read) != "":
		r.Kind, r.Subject = requests.Read, roots.Real(roots.Abs(s.Root, a.Read))
		r.Text = "read " + r.Subject
	case strings.TrimSpace(a.Write) != "":
		r.Kind, r.Subject = requests.Write, roots.Real(roots.Abs(s.Root, a.Write))
		r.Text = "write " + r.Subject
	case strings.TrimSpace(a.Env) != "":
		r.Kind, r.Subject = requests.Env, strings.TrimPrefix(strings.TrimSpace(a.Env), "$")
		r.Text = "give its commands the variable " + r.Subject
		if !variableName.MatchString(r.Subject) {
			err = invalid("env must be the name of one variable, such as NPM_TOKEN, not %q", a.Env)
		}
	default:
		r = requests.Request{Kind: kindCommand, Subject: a.Command, Text: "run a command outside the sandbox", Once: true}
		r.Dir, err = claims.WriteDir(s, a.WorkingDir)
	}
	if err == nil && strings.ContainsFunc(r.Subject, isInvisible) {
		err = invalid("%s holds a character that the user could not see, in %+q", r.Kind, clip.Line(r.Subject, 200))
	}
	r.Reason = a.Reason
	return r, err
}

func isInvisible(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// hostAndPort returns "name:port" for a name, a name with a port, or a URL. The port defaults to that of HTTPS.
func hostAndPort(typed string) (string, error) {
	text := strings.ToLower(strings.TrimSpace(typed))
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.User != nil {
		return "", invalid("host must be a name with an optional port, such as example.com:443, and have no user or password")
	}
	name, port := strings.TrimSuffix(address.Hostname(), "."), address.Port()
	if !hostName.MatchString(name) && net.ParseIP(name) == nil {
		return "", invalid("host must be one name or address, in ASCII and with no wildcard, not %q", clip.Line(typed, 200))
	}
	switch {
	case port != "":
	case address.Scheme == "http":
		port = "80"
	case address.Scheme == "https":
		port = "443"
	default:
		return "", invalid("host needs a port, as in %s:5432", name)
	}
	number, err := strconv.Atoi(port)
	if err != nil || number < 1 || number > 65535 {
		return "", invalid("the port of host must be from 1 to 65535, not %s", clip.Line(port, 20))
	}
	return net.JoinHostPort(name, strconv.Itoa(number)), nil
}

func invalid(format string, args ...any) error {
	return sdk.Errorf(sdk.CodeInvalidArgument, "%s", fmt.Sprintf(format, args...))
}
