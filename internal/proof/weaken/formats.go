package weaken

import (
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
)

// readTOML returns the words of each value by its dotted key. A file with errors
// yields nothing; its runner refuses it too.
func readTOML(source string) map[string][]string {
	var tree any
	found := map[string][]string{}
	if toml.Unmarshal([]byte(source), &tree) == nil {
		flatten(found, "", tree)
	}
	return found
}

func flatten(into map[string][]string, key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		if name, ok := value["name"].(string); ok && key != "package" {
			key += "." + name // one of several [[test]] tables
		}
		for k, v := range value {
			flatten(into, strings.TrimPrefix(head(key)+"."+k, "."), v)
		}
	case []any:
		for _, v := range value {
			flatten(into, key, v)
		}
	default:
		into[key] = append(into[key], strings.Fields(fmt.Sprint(value))...)
	}
}

// readINI returns the words of each value by "section.key". Indented lines continue a value.
func readINI(source string) map[string][]string {
	found := map[string][]string{}
	section, key := "", ""
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(line, " #")
		bare := strings.TrimSpace(line)
		switch {
		case bare == "", bare[0] == '#', bare[0] == ';':
			continue
		case line[0] == '[':
			section, key = head(strings.Trim(bare, "[]")), ""
			continue
		case key == "" || line[0] > ' ' && line[0] != '-':
			if i := strings.IndexAny(bare, "=:"); i >= 0 {
				key, bare = section+"."+strings.TrimSpace(bare[:i]), bare[i+1:]
			}
		}
		found[key] = append(found[key], strings.Fields(bare)...)
	}
	return found
}

// objectReader reads the given keys from a JavaScript, JSON or flat YAML object. In a
// file that other tools share, it reads those under section alone.
func objectReader(section, keys string) func(settings, string, string) {
	return func(s settings, file, source string) {
		switch name := path.Base(file); {
		case name == "package.json":
			source = gjson.Get(source, section).Raw
		case matches(name, "*.yml *.yaml"):
			for key, words := range readINI(source) {
				if key = strings.TrimPrefix(key, "."); among(key, keys) {
					s.add(file, key, javaScript.lex(strings.Join(words, " ")).values()...)
				}
			}
			return
		}
		c := javaScript.lex(source)
		if matches(path.Base(file), "vite.config.*") {
			c = c.object(section)
		}
		c.properties(keys, func(key string, words []string) { s.add(file, key, words...) })
	}
}

// object returns the code with everything blanked but the value of the property name.
func (c code) object(name string) code {
	for i := range c {
		if c.is(i, name+" : {") {
			c = c[:c.next(i+2)]
			clear(c[:i])
			return c
		}
	}
	return nil
}

// properties calls found with the value of each property that is among keys.
func (c code) properties(keys string, found func(key string, words []string)) {
	coverageEnd := 0
	for i := 0; i < len(c); i++ {
		key := c[i].text
		if c.is(i, "coverage|deps|optimizeDeps : {") {
			coverageEnd = c.next(i + 2)
		}
		if !c.is(i+1, ":") || !among(key, keys) || i < coverageEnd && key != "thresholds" {
			continue
		}
		end := i + 2
		for end < len(c) && !c.is(end, ",|}") {
			end = c.next(end)
		}
		end = min(end, len(c))
		if !c.is(i+2, "false") {
			found(key, c[i+2:end].values())
		}
		i = end - 1
	}
}

// readPOM keeps the properties that skip tests, and what Surefire and Failsafe are told to leave out.
func readPOM(s settings, file, source string) {
	decoder := xml.NewDecoder(strings.NewReader(source))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	element, testPlugin := "", false
	for {
		t, err := decoder.Token()
		if err != nil {
			return
		}
		switch t := t.(type) {
		case xml.StartElement:
			element = t.Name.Local
		case xml.EndElement:
			element, testPlugin = "", testPlugin && t.Name.Local != "plugin"
		case xml.CharData:
			value := strings.TrimSpace(string(t))
			switch {
			case value == "", value == "false":
			case element == "artifactId":
				testPlugin = testPlugin || mentions(value, "surefire failsafe")
			case among(element, "skipTests skipITs maven.test.skip maven.test.skip.exec maven.test.failure.ignore testFailureIgnore"),
				testPlugin && among(element, "skip skipExec test include exclude groups excludedGroups"):
				s.add(file, element, value)
			}
		}
	}
}
