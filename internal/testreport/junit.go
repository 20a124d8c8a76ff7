package testreport

import (
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"
)

// JUnitCase is a testcase element of a JUnit XML report.
type JUnitCase struct {
	// Suites names the testsuite elements around it, outermost first.
	Suites   []string       `xml:"-"`
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Line     string         `xml:"line,attr"`
	Seconds  string         `xml:"time,attr"`
	Status   string         `xml:"status,attr"`
	Failures []JUnitProblem `xml:"failure"`
	Errors   []JUnitProblem `xml:"error"`
	Skipped  *JUnitProblem  `xml:"skipped"`
	Output   string         `xml:"system-out"`
}

// JUnitProblem is a failure, error or skipped element.
type JUnitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Entry reads the case as most tools mean it. Its name is "class > name", and its unit its file.
func (j JUnitCase) Entry() *Entry {
	e := &Entry{Name: j.Name, Status: Passed, File: j.File, Unit: j.File}
	if j.Class != "" && j.Class != j.Name {
		e.Name = j.Class + NameSeparator + j.Name
	}
	e.Line, _ = strconv.Atoi(j.Line) // it is optional, as the time is
	seconds, _ := strconv.ParseFloat(j.Seconds, 64)
	e.DurationMs = int64(seconds * 1000)
	if j.Skipped != nil {
		e.Status = Skipped
	}
	for _, problem := range append(j.Failures, j.Errors...) {
		e.Status = Failed
		if !strings.Contains(problem.Text, problem.Message) {
			e.Message.Add(problem.Message)
		}
		e.Message.Add(problem.Text)
	}
	return e
}

// ReadJUnit calls visit for each case of a JUnit XML report, and holds one in memory at a time.
// It returns an error for a report that is cut off or is none, after the cases before the fault.
func ReadJUnit(r io.Reader, visit func(JUnitCase)) error {
	decoder := xml.NewDecoder(r)
	// Many reports declare "us-ascii" or "utf8". One that is really not UTF-8 is an error.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	var suites []string
	isReport := false
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && isReport:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it has no testsuite element")
		case err != nil:
			return err
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "testsuite" {
			suites = suites[:len(suites)-1]
		}
		start, _ := token.(xml.StartElement)
		switch start.Name.Local {
		case "testsuites":
			isReport = true
		case "testsuite":
			isReport = true
			suites = append(suites[:len(suites):len(suites)], attribute(start, "name"))
		case "testcase":
			c := JUnitCase{Suites: suites}
			if err := decoder.DecodeElement(&c, &start); err != nil {
				return err
			}
			visit(c)
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
