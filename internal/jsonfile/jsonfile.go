// Package jsonfile reads JSON as people save it: with a byte-order mark, in
// UTF-16, with comments and trailing commas, and with the odd wrong key.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pawl/internal/text"
)

// MaxSize is the largest file that Decode reads.
const MaxSize = 1 << 20

// ErrEmpty is returned for a file that holds only white space.
var ErrEmpty = errors.New("the file is empty")

// Problem is one key that was left out.
type Problem struct {
	// Key is the key's path, as in stopGate.checks[0].name.
	Key     string
	Unknown bool
	// Want describes the value that a known key takes.
	Want string
}

func (p Problem) String() string {
	if p.Unknown {
		return "unknown key " + text.Line(p.Key)
	}
	return text.Line(p.Key) + " must be " + p.Want
}

// Shorthand is a struct that a file may also give as a string alone.
type Shorthand interface {
	// Shorthand returns the field that such a string sets.
	Shorthand() *string
}

// Text returns a file's content as UTF-8, going by its byte-order mark.
func Text(data []byte) []byte {
	// These decoders do not fail: they replace what they cannot read.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return decoded
}

// Decode sets the fields of the struct at v that the file names, and leaves
// the others as they are. A null counts as an absent key, and $schema is
// accepted. After an error v is unchanged. Fields are structs, slices, maps by
// string, strings, bools, ints and float64s.
func Decode(data []byte, v any) ([]Problem, error) {
	if len(data) > MaxSize {
		return nil, errors.New("the file is over the limit of 1 MiB")
	}
	data = Text(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, ErrEmpty
	}
	root, err := Parse(data)
	if err != nil {
		return nil, err
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("the file must hold a JSON object")
	}
	var d decoder
	d.set(reflect.ValueOf(v).Elem(), root, "")
	return d.problems, nil
}

// Parse reads UTF-8 JSON that may have comments and trailing commas.
func Parse(data []byte) (hujson.Value, error) {
	if tooDeep(data) {
		return hujson.Value{}, fmt.Errorf("the file is nested over %d levels deep", maxDepth)
	}
	root, err := hujson.Parse(append(data, '\n')) // A last comment needs its newline.
	if err != nil {
		cause := text.Line(strings.TrimPrefix(err.Error(), "hujson: "))
		return root, fmt.Errorf("not valid JSON: %s", text.Clip(cause, 200))
	}
	return root, nil
}

// maxDepth keeps the parser from overflowing the stack, which cannot be recovered from.
const maxDepth = 1000

// tooDeep counts the brackets in strings too: no real file leaves so many open there.
func tooDeep(data []byte) bool {
	depth := 0
	for _, c := range data {
		switch c {
		case '[', '{':
			if depth++; depth > maxDepth {
				return true
			}
		case ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return false
}

type decoder struct{ problems []Problem }

// set reports whether it stored the value.
func (d *decoder) set(target reflect.Value, value hujson.Value, key string) bool {
	object, isObject := value.Value.(*hujson.Object)
	array, isArray := value.Value.(*hujson.Array)
	switch {
	case value.Value.Kind() == 'n':
		return false
	case isObject && target.Kind() == reflect.Struct:
		for _, member := range object.Members {
			d.setField(target, member, key)
		}
	case isObject && target.Kind() == reflect.Map:
		if target.IsNil() {
			target.Set(reflect.MakeMap(target.Type()))
		}
		for _, member := range object.Members {
			name, item := memberName(member), reflect.New(target.Type().Elem()).Elem()
			if d.set(item, member.Value, key+"."+name) {
				target.SetMapIndex(reflect.ValueOf(name), item)
			}
		}
	case isArray && target.Kind() == reflect.Slice:
		items := reflect.MakeSlice(target.Type(), 0, len(array.Elements))
		for i, element := range array.Elements {
			item := reflect.New(target.Type().Elem()).Elem()
			if d.set(item, element, key+"["+strconv.Itoa(i)+"]") {
				items = reflect.Append(items, item)
			}
		}
		target.Set(items)
	default:
		if literal, _ := value.Value.(hujson.Literal); !setScalar(target, literal) {
			d.problems = append(d.problems, Problem{Key: key, Want: describe(target.Type())})
			return false
		}
	}
	return true
}

// setScalar reports whether the literal, which is nil for an object or a list, suits the target.
func setScalar(target reflect.Value, literal hujson.Literal) bool {
	switch kind := target.Kind(); {
	case kind == reflect.String && literal.Kind() == '"':
		s, err := jsontext.AppendUnquote(nil, literal)
		if err != nil {
			return false
		}
		target.SetString(string(s))
	case kind == reflect.Struct && literal.Kind() == '"':
		short, ok := target.Addr().Interface().(Shorthand)
		return ok && setScalar(reflect.ValueOf(short.Shorthand()).Elem(), literal)
	case kind == reflect.Bool && (literal.Kind() == 't' || literal.Kind() == 'f'):
		target.SetBool(literal.Bool())
	case literal.Kind() != '0':
		return false
	default:
		n, err := strconv.ParseFloat(string(literal), 64)
		if err != nil || kind != reflect.Float64 && (kind != reflect.Int || n != float64(int(n))) {
			return false
		}
		target.Set(reflect.ValueOf(n).Convert(target.Type()))
	}
	return true
}

func memberName(member hujson.ObjectMember) string {
	literal, _ := member.Name.Value.(hujson.Literal)    // names always are
	unquoted, _ := jsontext.AppendUnquote(nil, literal) // One that is not UTF-8 is unknown.
	return string(unquoted)
}

func (d *decoder) setField(target reflect.Value, member hujson.ObjectMember, parent string) {
	name := memberName(member)
	key := strings.TrimPrefix(parent+"."+name, ".")
	for i := range target.NumField() {
		tag, _, _ := strings.Cut(target.Type().Field(i).Tag.Get("json"), ",")
		if tag == name && tag != "" && tag != "-" {
			d.set(target.Field(i), member.Value, key)
			return
		}
	}
	if key != "$schema" {
		d.problems = append(d.problems, Problem{Key: key, Unknown: true})
	}
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string in UTF-8"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
