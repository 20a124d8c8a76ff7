package runner

import (
	"encoding/xml"
	"io"
	"strings"
)

func mavenTool() *tool {
	return &tool{
		name: "maven", kind: Test, languages: []string{java},
		detect: detectMaven,
		definition: func(name string) definitionReader {
			return definitionIf(name == "pom.xml", linesWith("<skipTests>", "maven.test.skip", "testFailureIgnore",
				"maven.test.failure.ignore", "<excludedGroups>"))
		},
		commands: []string{"mvn test", "mvnw test"},
	}
}

func detectMaven(f folder) []project {
	if !f.has("pom.xml") {
		return nil
	}
	var pom struct {
		Modules []string `xml:"modules>module"`
	}
	decoder := xml.NewDecoder(strings.NewReader(f.read("pom.xml")))
	// The text is UTF-8 by now, whatever its first line says.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	_ = decoder.Decode(&pom) // Maven will say what is wrong with it
	found := detected(f.wrapperOr("mvn", bySystem("mvnw", "mvnw.cmd")), "test")
	found[0].member = func(rel string) bool { return listed(pom.Modules, rel) || listed(pom.Modules, rel+"/pom.xml") }
	return found
}
