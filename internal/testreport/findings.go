package testreport

import (
	"net/url"
	"os"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/text"
)

// maxFindings is how many type or lint errors of one run are kept. Projects carry them by the
// thousand, and each must be known for a new one to stand out.
const maxFindings = 20_000

// Findings is the source of the errors of type checkers and linters. Each keeps only its first line,
// since the excerpt of source below it changes when the error does not. Warnings count only if strict.
func Findings(strict bool) Source {
	return Source{New: func(out *Collector) Format {
		return &findings{out: out, strict: strict, isFile: map[string]bool{}}
	}}
}

type findings struct {
	out    *Collector
	strict bool
	// heading is the file whose errors are being listed below its name.
	heading string
	// previous is the line before.
	previous string
	isFile   map[string]bool
}

func (*findings) End() {}

func (f *findings) Read(line string) bool {
	body := strings.TrimSpace(line)
	defer func() { f.previous = body }()
	if strings.HasPrefix(body, "error TS") { // tsc could not read its settings.
		f.add(Diagnostic{Message: body})
		return true
	}
	forms := []func(string) Diagnostic{
		f.belowHeading, annotation, f.unformatted, inParentheses, afterPlace,
	}
	for _, read := range forms {
		if d := read(body); d.File != "" && d.Message != "" && f.exists(d.File) {
			f.add(d)
			return true
		}
	}
	if body != "" && body == line && f.exists(body) {
		f.heading = body
		return true
	}
	return false
}

// exists tells a file from whatever else may stand before a colon.
func (f *findings) exists(file string) bool {
	if !f.isFile[file] {
		if info, err := os.Stat(f.out.Absolute(file)); err == nil && info.Mode().IsRegular() {
			f.isFile[file] = true
		}
	}
	return f.isFile[file]
}

func (f *findings) add(d Diagnostic) {
	isWarning := scan.HasPrefix(d.Message, "warning ", "warning:") || strings.Contains(d.Message, " [Warning")
	if isWarning && !f.strict || scan.HasPrefix(d.Message, "note:", "notice:", "information:") {
		return
	}
	report := &f.out.report
	if len(report.Errors) == maxFindings {
		report.Omitted++
		return
	}
	d.File = f.out.Relative(d.File)
	d.Message = clipWords(text.Squeeze(f.out.portable(d.Message)), excerptWidth)
	report.Errors = append(report.Errors, d)
}

// belowHeading reads ESLint's "3:7  error  'a' is not defined  no-undef". What it says of a file as a
// whole, such as that it is ignored, has line 0 and is no finding.
func (f *findings) belowHeading(body string) Diagnostic {
	line, rest := scan.Number(body)
	_, message := scan.Number(strings.TrimPrefix(rest, ":"))
	if message = strings.TrimSpace(message); line == 0 || !scan.HasPrefix(message, "error ", "warning ") {
		return Diagnostic{}
	}
	return Diagnostic{File: f.heading, Line: line, Message: message}
}

// annotation reads GitHub's "::error title=rule,file=a.js,line=3::message".
func annotation(body string) (d Diagnostic) {
	rest, ok := strings.CutPrefix(body, "::")
	head, message, _ := strings.Cut(rest, "::")
	level, properties, _ := strings.Cut(head, " ")
	if !ok {
		return d
	}
	d.Message = level + ": " + message
	for property := range strings.SplitSeq(properties, ",") {
		switch name, value, _ := strings.Cut(property, "="); name {
		case "file":
			d.File, _ = url.PathUnescape(value)
		case "line":
			d.Line, _ = scan.Number(value)
		case "title":
			d.Message += " (" + value + ")"
		}
	}
	return d
}

// unformatted reads what Prettier, Black and Ruff say of a file that they would lay out otherwise.
func (f *findings) unformatted(body string) Diagnostic {
	if place, ok := strings.CutPrefix(body, "--> "); ok {
		file, _, _ := scan.Place(place)
		return Diagnostic{File: file, Message: f.previous}
	}
	for _, prefix := range []string{"[warn] ", "would reformat ", "Would reformat: "} {
		if file, ok := strings.CutPrefix(body, prefix); ok {
			return Diagnostic{File: file, Message: "it is not formatted"}
		}
	}
	if file, message, ok := strings.Cut(strings.TrimPrefix(body, "[error] "), ": SyntaxError"); ok {
		return Diagnostic{File: file, Message: "SyntaxError" + message}
	}
	return Diagnostic{}
}

// inParentheses reads tsc's "a.ts(3,7): error TS2322: message".
func inParentheses(body string) Diagnostic {
	if !strings.Contains(body, "): error ") {
		return Diagnostic{}
	}
	file, line, message := oneLineError(body)
	return Diagnostic{File: file, Line: line, Message: message}
}

// afterPlace reads "a.py:3:7: message", with or without the column.
func afterPlace(body string) Diagnostic {
	file, line, rest := scan.Place(strings.TrimPrefix(body, "vet: "))
	return Diagnostic{File: file, Line: line, Message: strings.TrimLeft(rest, ":- ")}
}
