package jsonedit

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

const whitespace = " \t\r\n"

// Set replaces the value at path, or adds it as the last member of its object.
func (d *Document) Set(path Path, value any) error {
	old := d.find(path)
	if old == nil {
		if !d.IsObject(path.Parent()) {
			return fmt.Errorf("%s must be an object", strings.Join(path.Parent(), "."))
		}
		name, _ := jsontext.AppendQuote(nil, path[len(path)-1]) // Invalid UTF-8 is replaced.
		return d.add(d.find(path.Parent()), string(name)+":", value)
	}
	multiline := strings.Contains(d.text[old.StartOffset:old.EndOffset], "\n")
	rendered, err := d.render(value, multiline, d.indentAt(old.StartOffset))
	if err != nil {
		return err
	}
	return d.setText(d.text[:old.StartOffset] + rendered + d.text[old.EndOffset:])
}

// Append adds a last element to the array at path.
func (d *Document) Append(path Path, value any) error {
	if !d.IsArray(path) {
		return fmt.Errorf("%s must be a list", strings.Join(path, "."))
	}
	return d.add(d.find(path), "", value)
}

// add lays out a new last item as the one before it is, and after any comment that follows that
// one.
func (d *Document) add(container *hujson.Value, label string, value any) error {
	list, closing := items(container), container.EndOffset-1
	at := len(strings.TrimRight(d.text[:closing], whitespace))
	lineEnd := strings.IndexAny(d.text[at:closing], "\r\n")
	at += max(lineEnd, 0)

	outer := d.indentAt(container.StartOffset)
	indent, multiline := outer+d.indentUnit(), lineEnd >= 0
	before, afterLast, after := "", at, ""
	if len(list) == 0 {
		if !multiline && !d.oneLine() {
			multiline, after = true, d.newline()+outer
		}
	} else {
		last := list[len(list)-1]
		if d.startsLine(last.first.StartOffset) {
			indent, multiline = d.indentAt(last.first.StartOffset), true
		}
		if hasTrailingComma(last) {
			after = ","
		} else {
			before, afterLast = ",", last.value.EndOffset
		}
	}

	rendered, err := d.render(value, multiline, indent)
	if err != nil {
		return err
	}
	if label != "" && d.spaced() {
		label += " "
	}
	if multiline {
		label = d.newline() + indent + label
	} else if len(list) > 0 && d.spaced() {
		label = " " + label
	}
	head := d.text[:afterLast] + before + d.text[afterLast:at]
	return d.setText(head + label + rendered + after + d.text[at:])
}

// Remove takes out the item at path, if there is one. It undoes the Set or
// Append that added the item, byte for byte, unless that was its container's first.
func (d *Document) Remove(path Path) error {
	container := d.find(path.Parent())
	list := items(container)
	i := position(list, path[len(path)-1])
	if i < 0 {
		return nil
	}
	start, end := list[i].first.StartOffset, list[i].value.EndOffset
	head, tail := d.text[:start], d.text[end:]
	if i < len(list)-1 || hasTrailingComma(list[i]) {
		tail = withoutByte(tail, len(list[i].value.AfterExtra))
	} else if i > 0 {
		head = withoutByte(head, list[i-1].value.EndOffset+len(list[i-1].value.AfterExtra))
	}

	endsLine := strings.IndexAny(strings.TrimLeft(tail, " \t"), "\r\n") == 0
	// The line break before the item must stay if it is all that ends a comment.
	leading := bytes.TrimRight(list[i].first.BeforeExtra, whitespace)
	followsComment := !hujson.Extra(leading).IsValid()
	if endsLine || !followsComment {
		head = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(head, " \t"), "\n"), "\r")
	}
	if len(list) == 1 && len(strings.TrimRight(head, whitespace)) == container.StartOffset+1 {
		if rest := strings.TrimLeft(tail, whitespace); rest[0] != '/' {
			head, tail = head[:container.StartOffset+1], rest
		}
	}
	return d.setText(head + tail)
}

func withoutByte(s string, i int) string { return s[:i] + s[i+1:] }

func hasTrailingComma(last item) bool { return last.value.AfterExtra != nil }

func (d *Document) render(value any, multiline bool, indent string) (string, error) {
	options := []json.Options{
		jsontext.SpaceAfterColon(d.spaced()),
		jsontext.SpaceAfterComma(d.spaced() && !multiline),
	}
	if multiline {
		options = append(options,
			jsontext.WithIndent(d.indentUnit()), jsontext.WithIndentPrefix(indent))
	}
	data, err := json.Marshal(value, options...)
	return strings.ReplaceAll(string(data), "\n", d.newline()), err
}

func (d *Document) newline() string {
	if first, _, found := strings.Cut(d.text, "\n"); found && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// indentAt returns the indentation of the line that holds offset.
func (d *Document) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *Document) startsLine(offset int) bool {
	return strings.HasSuffix(strings.TrimRight(d.text[:offset], " \t"), "\n")
}

// indentUnit is one level of indentation, going by the first member that starts a line.
func (d *Document) indentUnit() string {
	for _, it := range items(&d.root) {
		if d.startsLine(it.first.StartOffset) {
			outer := d.indentAt(d.root.StartOffset)
			return strings.TrimPrefix(d.indentAt(it.first.StartOffset), outer)
		}
	}
	return "  "
}

// oneLine reports whether the file's author keeps it on one line.
func (d *Document) oneLine() bool {
	return len(items(&d.root)) > 0 &&
		!strings.Contains(d.text[d.root.StartOffset:d.root.EndOffset], "\n")
}

// spaced reports whether a space follows the first colon.
func (d *Document) spaced() bool {
	list := items(&d.root)
	return len(list) == 0 || len(list[0].value.BeforeExtra) > 0
}
