package main

import (
	"encoding/json"
	"os"
	"path"
	"slices"
	"testing"

	"godspeed/internal/proof/cli"
	"godspeed/internal/proof/skills"
)

func TestThePluginMatchesTheProgram(t *testing.T) {
	var manifests struct {
		Version, Skills string
		Agents          []string
		Plugins         []struct{ Version string }
	}
	for _, name := range []string{"plugin.json", "marketplace.json"} {
		data, err := os.ReadFile("../../.claude-plugin/" + name)
		if err == nil {
			err = json.Unmarshal(data, &manifests)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if manifests.Version != cli.Version || manifests.Plugins[0].Version != cli.Version {
		t.Errorf("the program is version %s, and the manifests say %+v", cli.Version, manifests)
	}
	for _, s := range skills.All() {
		file := "./internal/proof/skills/" + s.Path
		if !slices.Contains(manifests.Agents, file) && path.Dir(path.Dir(file)) != path.Clean(manifests.Skills) {
			t.Errorf("the plugin lacks %s", file)
		}
	}
}
