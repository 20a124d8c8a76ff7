// Package jsonedit changes a JSON file that people keep, and leaves every other
// byte as it was: order, spacing, comments, line ends and encoding.
package jsonedit

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"pawl/internal/jsonfile"
)

// Document is a file that holds one JSON object.
type Document struct {
	text     string
	root     hujson.Value
	encoding encoding.Encoding
}

// Path leads from the root to a value, by keys and by indexes in decimal.
type Path []string

// Key returns the path of an object's member.
func (p Path) Key(key string) Path { return append(slices.Clip(p), key) }

// Parent returns the path of the object or array that holds p.
func (p Path) Parent() Path { return p[:len(p)-1] }

// Parse reads a file. One that holds only white space or comments is an empty object.
func Parse(data []byte) (*Document, error) {
	if len(data) > jsonfile.MaxSize {
		return nil, errors.New("the file is over the limit of 1 MiB")
	}
	d := &Document{encoding: encodingOf(data)}
	// What the decoder cannot read fails the comparison below.
	decoded, _ := d.encoding.NewDecoder().Bytes(data)
	d.text = string(decoded)
	if !bytes.Equal(d.Bytes(), data) {
		return nil, errors.New("the text does not match its byte-order mark")
	}
	text := d.text
	if hujson.Extra(text + "\n").IsValid() {
		text = strings.TrimSpace(strings.TrimSpace(text)+d.newline()+"{}") + d.newline()
	}
	if err := d.setText(text); err != nil {
		return nil, err
	}
	if !d.IsObject(nil) {
		return nil, errors.New("the file must hold a JSON object")
	}
	return d, nil
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xEF\xBB\xBF")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xFF\xFE")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xFE\xFF")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

func (d *Document) setText(text string) error {
	root, err := jsonfile.Parse([]byte(text))
	if err != nil {
		return err
	}
	d.text, d.root = text, root
	return nil
}

// Bytes returns the file in the encoding that it came in.
func (d *Document) Bytes() []byte {
	data, _ := d.encoding.NewEncoder().Bytes([]byte(d.text)) // Each of these encodes any text.
	return data
}

// Blank reports whether the file holds an empty object and nothing else.
func (d *Document) Blank() bool { return strings.TrimSpace(d.text) == "{}" }

// Standard reports whether the text is free of comments and trailing commas.
func (d *Document) Standard() bool { return d.root.IsStandard() }

// TrailingComma reports whether any object or array ends in a comma.
func (d *Document) TrailingComma() bool {
	for value := range d.root.All() {
		if list := items(value); len(list) > 0 && hasTrailingComma(list[len(list)-1]) {
			return true
		}
	}
	return false
}

// item is an object's member or an array's element.
type item struct {
	key string
	// first is where the item starts: its name, or its value in an array.
	first, value *hujson.Value
}

func items(container *hujson.Value) (list []item) {
	if container == nil {
		return nil
	}
	switch v := container.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			name, _ := v.Members[i].Name.Value.(hujson.Literal) // Names always are.
			list = append(list, item{name.String(), &v.Members[i].Name, &v.Members[i].Value})
		}
	case *hujson.Array:
		for i := range v.Elements {
			list = append(list, item{strconv.Itoa(i), &v.Elements[i], &v.Elements[i]})
		}
	}
	return list
}

// position finds the last item with a key, which is the one that JavaScript reads.
func position(list []item, key string) int {
	for i, it := range slices.Backward(list) {
		if it.key == key {
			return i
		}
	}
	return -1
}

func (d *Document) find(path Path) *hujson.Value {
	value := &d.root
	for _, key := range path {
		if value = child(value, key); value == nil {
			break
		}
	}
	return value
}

func child(container *hujson.Value, key string) *hujson.Value {
	if array, ok := container.Value.(*hujson.Array); ok {
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(array.Elements) {
			return &array.Elements[i]
		}
		return nil
	}
	list := items(container)
	if i := position(list, key); i >= 0 {
		return list[i].value
	}
	return nil
}

func (d *Document) is(path Path, kind hujson.Kind) bool {
	value := d.find(path)
	return value != nil && value.Value.Kind() == kind
}

// Has reports whether there is a value at path, other than null.
func (d *Document) Has(path Path) bool { return d.find(path) != nil && !d.is(path, 'n') }

// IsObject reports whether there is an object at path.
func (d *Document) IsObject(path Path) bool { return d.is(path, '{') }

// IsArray reports whether there is an array at path.
func (d *Document) IsArray(path Path) bool { return d.is(path, '[') }

// Empty reports whether the object or array at path holds nothing, not even a comment.
func (d *Document) Empty(path Path) bool {
	value := d.find(path)
	return (d.IsObject(path) || d.IsArray(path)) &&
		strings.TrimSpace(d.text[value.StartOffset+1:value.EndOffset-1]) == ""
}

// Keys lists the keys of the object at path, or the indexes of the array.
func (d *Document) Keys(path Path) (keys []string) {
	list := items(d.find(path))
	for i, it := range list {
		if position(list[i+1:], it.key) < 0 {
			keys = append(keys, it.key)
		}
	}
	return keys
}

// Get returns the value at path, and whether there is one of that type.
func Get[T any](d *Document, path ...string) (T, bool) {
	var result T
	if !d.Has(path) {
		return result, false
	}
	value := d.find(path).Clone()
	value.Minimize()
	err := json.Unmarshal(value.Pack(), &result,
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return result, err == nil
}
