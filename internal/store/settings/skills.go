package settings

import (
	"path/filepath"

	"godspeed/internal/store/skill"
)

// skillFolders returns the places for skills under a home or a project, whose
// folder for this program is ours. A later one wins.
func skillFolders(root, ours string) []skill.Folder {
	return []skill.Folder{
		{Path: filepath.Join(root, ".claude", "commands"), Commands: true},
		{Path: filepath.Join(ours, "commands"), Commands: true},
		{Path: filepath.Join(root, ".claude", "skills")},
		{Path: filepath.Join(root, ".agents", "skills")},
		{Path: filepath.Join(ours, "skills")},
	}
}

// coverSkills adds the project's skills to what the user trusts, and returns the folders that hold any.
func (t *trust) coverSkills() (folders []skill.Folder) {
	for _, f := range skillFolders(t.root, filepath.Join(t.root, folderName)) {
		before := len(t.parts)
		if t.coverPath(f.Path); len(t.parts) > before {
			f.Workspace = t.workspace
			folders = append(folders, f)
		}
	}
	return folders
}

// admitSkills settles where skills are loaded from.
func (l *loader) admitSkills() {
	c := l.config
	for _, f := range skillFolders(l.Home, c.GlobalDir) {
		if filepath.IsAbs(f.Path) { // with no home, it would be the project's
			c.SkillFolders = append(c.SkillFolders, f)
		}
	}
	for _, f := range l.skills {
		if c.admit(&level{path: f.Path}, "skills", false) {
			c.SkillFolders = append(c.SkillFolders, f)
		}
	}
}
