package sessiontools

import (
	"cmp"
	"context"
	_ "embed" // the guide
	"net/url"
	"strings"

	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

const (
	sessionsURI = "lds://sessions"
	guideURI    = "lds://docs/multi-session"
	jsonType    = "application/json"
)

//go:embed guide.md
var guide string

// Templates returns the patterns of the resources that each session has.
func Templates() []*pluginv1.Resource { return perSession("{key}", "a session") }

func perSession(key, name string) []*pluginv1.Resource {
	return []*pluginv1.Resource{
		{Uri: sessionsURI + "/" + key, Name: name, MimeType: jsonType},
		{Uri: sessionsURI + "/" + key + "/doctor", Name: "checks of " + name, MimeType: jsonType},
	}
}

// Resources returns the host's own resources.
func (m Manager) Resources() []*pluginv1.Resource {
	all := []*pluginv1.Resource{
		{Uri: sessionsURI, Name: "sessions", MimeType: jsonType},
		{Uri: sessionsURI + "/doctor", Name: "checks of all sessions", MimeType: jsonType},
		{Uri: guideURI, Name: "how sessions work", MimeType: "text/markdown"},
	}
	for _, s := range m.List() {
		key := cmp.Or(s.Alias, s.ID)
		all = append(all, perSession(url.PathEscape(key), "session "+key)...)
	}
	return all
}

// ReadResource returns one of the host's own resources, if uri names one.
func (m Manager) ReadResource(ctx context.Context, uri string) (text, mimeType string, ok bool) {
	if uri == guideURI {
		return guide, "text/markdown", true
	}
	rest, ok := strings.CutPrefix(uri, sessionsURI)
	escaped, doctor := strings.CutSuffix(rest, "/doctor")
	key, err := url.PathUnescape(strings.TrimPrefix(escaped, "/"))
	if !ok || err != nil || rest != "" && rest[0] != '/' {
		return "", "", false
	}
	var body any
	switch {
	case doctor:
		body, err = m.doctorTool(ctx, nil, doctorArgs{Key: cmp.Or(key, session.All)})
	case rest == "":
		body = listing{Sessions: m.List()}
	default:
		body, err = m.Get(key)
	}
	data, _ := sdk.Marshal(body)
	return string(data), jsonType, err == nil
}
