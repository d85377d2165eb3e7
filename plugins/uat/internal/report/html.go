package report

import (
	_ "embed" // for the page
	"encoding/base64"
	"html/template"
	"io"

	"github.com/lds/lds/plugins/uat/internal/queue"
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
)

// HTML writes a page that needs no other file and runs no script. q has the screenshots.
func (r *Report) HTML(out io.Writer, q *queue.Queue) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"when": func(s queue.Stamp) string {
			if s.Time().IsZero() {
				return string(s)
			}
			return s.Time().UTC().Format("2 Jan 2006, 15:04 UTC")
		},
		"image": func(path string) template.URL {
			mimeType, data, err := q.Screenshot(path)
			if err != nil {
				return "" // the page says that it is missing
			}
			return template.URL("data:" + mimeType + ";base64," + base64.StdEncoding.EncodeToString(data))
		},
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(out, r)
}
