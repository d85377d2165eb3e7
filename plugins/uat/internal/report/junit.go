package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/uat/internal/queue"
)

type (
	junitSuites struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Seconds  float64     `xml:"time,attr"`
		Cases    []junitCase `xml:"testcase"`
		Output   string      `xml:"system-out"`
	}
	junitCase struct {
		Name    string     `xml:"name,attr"`
		Class   string     `xml:"classname,attr"`
		Seconds float64    `xml:"time,attr"`
		Failure *junitNote `xml:"failure"`
		Error   *junitNote `xml:"error"`
		Skipped *junitNote `xml:"skipped"`
		Output  string     `xml:"system-out,omitempty"`
	}
	junitNote struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// JUnit writes the report as one suite. A test that neither passed nor failed is skipped.
func (r *Report) JUnit(out io.Writer) error {
	suite := junitSuite{Name: "uat", Tests: r.Total(), Failures: r.Failed, Errors: len(r.Unreadable), Output: r.Headline()}
	suite.Skipped = suite.Tests - suite.Errors - r.Failed - r.Passed
	for _, t := range r.Tests {
		c := junitCase{Name: cmp.Or(t.Name, t.ID), Class: "uat." + t.ID, Seconds: *cmp.Or(t.Seconds, new(0.0))}
		switch t.Result {
		case queue.Passed:
			c.Output = t.transcript()
		case queue.Failed:
			c.Failure = &junitNote{Message: t.Summary, Text: t.transcript()}
		default:
			c.Skipped, c.Output = &junitNote{Message: fmt.Sprintf("%s: %s", t.Result, t.Summary)}, t.transcript()
		}
		suite.Cases, suite.Seconds = append(suite.Cases, c), suite.Seconds+c.Seconds
	}
	for _, t := range r.NotRun {
		note := &junitNote{Message: fmt.Sprintf("not run: it is in %s/", t.State)}
		suite.Cases = append(suite.Cases, junitCase{Name: cmp.Or(t.Name, t.ID), Class: "uat." + t.ID, Skipped: note})
	}
	for _, name := range r.Unreadable {
		suite.Cases = append(suite.Cases,
			junitCase{Name: name, Class: "uat", Error: &junitNote{Message: "it cannot be read"}})
	}
	data, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	}
	return err
}

func (t Test) transcript() string {
	var text strings.Builder
	for _, row := range t.Rows {
		fmt.Fprintf(&text, "%d. [%s] %s\n", row.Number, cmp.Or(row.Status, "not reported"), row.Description)
		lines := slices.Concat([]string{row.Actual, row.Notes, row.Screenshot}, row.ConsoleErrors, row.FailedRequests)
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(&text, "   %s\n", line)
			}
		}
	}
	return text.String()
}
