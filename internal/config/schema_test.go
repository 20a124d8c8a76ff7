package config

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

type schema struct {
	Description      string
	Type, Default    json.RawMessage
	Minimum, Maximum *int
	Items            *schema
	Properties       map[string]schema
}

func TestSchemaIsTrueToSettings(t *testing.T) {
	testkit.Home(t)
	data, err := os.ReadFile("../../pawl.schema.json")
	testkit.Must(t, err)
	var root schema
	testkit.Must(t, json.Unmarshal(data, &root))
	delete(root.Properties, "$schema")
	compare(t, root, reflect.ValueOf(Default()), "%s")
}

// compare checks one value against its schema. place is a settings file with %s where the value goes.
func compare(t *testing.T, s schema, v reflect.Value, place string) {
	types := map[reflect.Kind]string{reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array", reflect.Bool: "boolean",
		reflect.String: "string", reflect.Int: "integer", reflect.Float64: "number"}
	if !strings.Contains(string(s.Type), `"`+types[v.Kind()]+`"`) {
		t.Fatalf("%s: the schema says %q of a %s", place, s.Type, v.Kind())
	}
	switch v.Kind() {
	case reflect.Struct:
		if len(s.Properties) != v.NumField() {
			t.Errorf("%s: the schema has %d keys, the struct %d", place, len(s.Properties), v.NumField())
		}
		for field, value := range v.Fields() {
			key, others := field.Tag.Get("json"), ""
			if _, needed := s.Properties["command"]; needed {
				others = `"command": "x", `
			}
			if s.Properties[key].Description == "" {
				t.Errorf("%s: the schema does not describe %s", place, key)
			}
			compare(t, s.Properties[key], value, fmt.Sprintf(place, `{`+others+`"`+key+`": %s}`))
		}
	case reflect.Map: // it has no default and no fixed keys
	case reflect.Slice:
		compare(t, *s.Items, reflect.New(v.Type().Elem()).Elem(), fmt.Sprintf(place, "[%s]"))
	case reflect.Int, reflect.Float64:
		for n, valid := range map[int]bool{*s.Minimum - 1: false, *s.Minimum: true, *s.Maximum: true, *s.Maximum + 1: false} {
			file := fmt.Sprintf(place, fmt.Sprint(n))
			if _, problems := Parse([]File{{Path: ownFile, Data: []byte(file)}}); (len(problems) == 0) != valid {
				t.Errorf("%s: problems %q, but the schema says valid = %v", file, problems, valid)
			}
		}
		fallthrough
	default:
		if want, _ := json.Marshal(v.Interface()); string(s.Default) != string(want) && !strings.Contains(place, "[%s]") {
			t.Errorf("%s: the schema's default is %s, want %s", place, s.Default, want)
		}
	}
}
