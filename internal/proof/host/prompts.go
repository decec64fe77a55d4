package host

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"

	"godspeed/internal/base/text"
	"godspeed/internal/proof/skills"
)

// path returns the file of a skill or an agent.
func (s site) path(skill skills.Skill) string {
	switch {
	case !skill.IsAgent():
		return filepath.Join(s.skills, skill.Name, "SKILL.md")
	case s.Key == codex:
		return filepath.Join(s.dir, "agents", skill.Name+".toml")
	}
	return filepath.Join(s.dir, "agents", skill.Name+".md")
}

// render returns the content of that file.
func (s site) render(skill skills.Skill) string {
	body := skill.Body("~/" + binaryDir + "/godpowers")
	if skill.IsAgent() && s.Key == codex {
		head := fmt.Sprintf("name = %q\ndescription = %q\n", skill.Name, skill.Description)
		if skill.ReadOnly {
			head += "sandbox_mode = \"read-only\"\n"
		}
		return stamp(head+"developer_instructions = '''\n"+body+"'''\n", "# %s\n")
	}
	head := fmt.Sprintf("name: %s\ndescription: %s\n", skill.Name, skill.Description)
	if skill.ArgumentHint != "" {
		head += fmt.Sprintf("argument-hint: %q\n", skill.ArgumentHint)
	}
	if skill.IsAgent() && s.Key == claude { // other hosts have other names for tools, or another syntax
		head += "tools: " + strings.Join(skill.Tools, ", ") + "\n"
	}
	return stamp("---\n"+head+"---\n"+body, "<!-- %s -->\n")
}

// stampLabel starts the comment on the last line of a file that we wrote. A
// checksum of the lines above follows it, which tells whether they were edited.
const stampLabel = "installed by godpowers, checksum "

func stamp(content, comment string) string { return content + fmt.Sprintf(comment, stampOf(content)) }

func stampOf(content string) string {
	return fmt.Sprintf("%s%08x", stampLabel, crc32.ChecksumIEEE([]byte(content)))
}

// unedited reports whether we wrote content just so, but for what git and
// editors do to line endings.
func unedited(content string) bool {
	content = strings.TrimSpace(text.Decode([]byte(content)))
	lastLine := strings.LastIndexByte(content, '\n') + 1
	return strings.Contains(content[lastLine:], stampOf(content[:lastLine]))
}
