package harness_test

import (
	"maps"
	"strings"
)

// eachKind writes every variant as a skill, a command and an agent. A variant is given the name it should declare.
func eachKind(name string, variants map[string]func(name string) string) question {
	q := question{name: name, files: files{}}
	for variant, text := range variants {
		maps.Copy(q.files, files{
			"~/.claude/skills/s-" + variant + "/SKILL.md": text("s-" + variant),
			"~/.claude/commands/c-" + variant + ".md":     text("c-" + variant),
			"~/.claude/agents/a-" + variant + ".md":       text("a-" + variant),
		})
	}
	return q
}

type variants = map[string]func(name string) string

func saved(as func(string) string) func(string) string {
	return func(name string) string { return as(agent(name)) }
}

func with(lines ...string) func(string) string {
	return func(name string) string { return agent(name, lines...) }
}

// describing puts a new mark in place of the % of a description.
func describing(description string) func(string) string {
	return func(name string) string {
		return front("name: "+name, "description:"+strings.ReplaceAll(description, "%", mark()))
	}
}

func oneOfEach(dir, name string) files {
	return within(dir+".claude/", files{
		"skills/s-" + name + "/SKILL.md": described(), "commands/c-" + name + ".md": described(), "agents/" + name + ".md": agent(name),
		"rules/" + name + ".md": note(), "workflows/" + name + ".js": workflow("w-" + name),
	})
}

func documentQuestions() []question {
	return []question{
		eachKind("Markdown with a BOM", variants{"bom": saved(bom), "both": saved(func(s string) string { return bom(crlf(s)) })}),
		eachKind("Markdown with CRLF or in UTF-16", variants{"crlf": saved(crlf), "wide": saved(utf16)}),
		eachKind("loose YAML", variants{
			"colon": describing(" Use when: %"), "hint": with("argument-hint: [a] [b]"), "twice": func(name string) string { return agent(name, "description: Again "+mark()) },
			"star": describing(" *bold* %"), "tick": describing(" `code` %"), "quote": describing(` "Quoted" then %`), "tab": with("metadata:", "\tteam: a"),
		}),
		eachKind("loose YAML with CRLF", variants{"colon": func(name string) string { return crlf(describing(" Use when: %")(name)) }}),
		eachKind("descriptions in other YAML forms", variants{
			"folded": describing(" >\n  Does %\n  well"), "literal": describing(" |\n  Does %"), "comment": describing(" Does # %"), "list": describing("\n  - Does %"), "empty": describing(""),
		}),
		eachKind("YAML that cannot be parsed", variants{
			"prose": with("just some words", "disable-model-invocation: true"), "indent": with("tools:", "    - Read", "  - Write"), "tight": describing("Does %"),
		}),
		eachKind("frontmatter out of place", variants{
			"none": func(string) string { return note() },
			"late": saved(func(s string) string { return "\n" + s }),
			"open": saved(func(s string) string { return strings.Replace(s, "\n---\n", "\n", 1) }),
			"pad":  saved(func(s string) string { return strings.ReplaceAll(s, "---\n", "--- \n") }),
			"cut":  describing(" Before --- after %"),
		}),
		eachKind("missing and unknown keys", variants{
			"nameless": func(string) string { return described() }, "mute": func(name string) string { return front("name: " + name) }, "extra": with("colour: red"),
		}),
		eachKind("who may invoke", variants{
			"model": with("user-invocable: false"), "user": with("disable-model-invocation: true"), "under": with("user_invocable: false", "disable_model_invocation: true"),
		}),
		{name: "where a skill is found", files: files{
			"~/.claude/skills/top/SKILL.md": agent("alias"), "~/.claude/skills/group/deep/SKILL.md": described(), "~/.claude/skills/loose.md": described(),
			"~/.claude/skills/SKILL.md": described(), "~/.claude/skills/top/inner/SKILL.md": described(), ".claude/skills/own/SKILL.md": described(), "skills/bare/SKILL.md": described(),
		}},
		{name: "file names in the wrong case", files: files{
			"~/.claude/skills/a/skill.md": described(), "~/.claude/skills/b/Skill.md": described(), "~/.claude/commands/c.MD": described(), "~/.claude/agents/d.MD": agent("d"),
			"~/.claude/rules/e.MD": note(), "claude.md": note(), ".claude/Commands/f.md": described(), "~/.claude/commands/Upper.md": described(),
		}},
		{name: "leftovers", files: files{
			"~/.claude/skills/.hidden/SKILL.md": described(), "~/.claude/skills/_archive/SKILL.md": described(), "~/.claude/skills/x.bak/SKILL.md": described(),
			"~/.claude/commands/go.sync-conflict-20260101-1-ABC.md": described(), "~/.claude/commands/old.md.bak": described(), "~/.claude/commands/.dot.md": described(),
			"~/.claude/rules/r.sync-conflict-20260101-1-ABC.md": note(), "~/.claude/agents/archive/old.md": agent("old"), "~/.claude/agents/.trash/gone.md": agent("gone"),
		}},
		{name: "commands in subfolders", files: files{
			"~/.claude/commands/git/sub/save.md": agent("ignored"), "~/.claude/commands/README.md": described(), "~/.claude/commands/_archive/old.md": described(),
			".claude/commands/pack/SKILL.md": described(), ".claude/commands/pack/extra.md": described(),
		}},
		{name: "a skill and a command of one name", files: files{
			"~/.claude/skills/a/SKILL.md": described(), "~/.claude/commands/a.md": described(), ".claude/skills/b/SKILL.md": described(), "~/.claude/commands/b.md": described(),
		}},
		{name: "one name in the user's and the project's", files: files{
			"~/.claude/skills/a/SKILL.md": described(), ".claude/skills/a/SKILL.md": described(), "~/.claude/commands/b.md": described(), ".claude/commands/b.md": described(),
			"~/.claude/agents/c.md": agent("c"), ".claude/agents/other.md": agent("c"),
		}},
		{name: "agent names", files: files{
			"~/.claude/agents/a.md": agent("team:a"), "~/.claude/agents/b.md": agent("Code Reviewer"), "~/.claude/agents/c.md": agent("-c"), "~/.claude/agents/d.md": agent("7"),
			"~/.claude/agents/e.md": agent("e", "tools: Nothing", "model: unheard-of"),
		}},
		{name: "links", files: files{
			"~/kept/skill/SKILL.md": described(), "~/kept/file.md": described(), "~/kept/agent.md": agent("a"), "~/kept/command.md": described(), "~/kept/rules/r.md": note(),
			"~/.claude/skills/folder": "-> {home}/kept/skill", "~/.claude/skills/file/SKILL.md": "-> {home}/kept/file.md", "~/.claude/skills/gone": "-> {home}/nowhere",
			"~/.claude/agents/a.md": "-> ../../kept/agent.md", "~/.claude/commands/c.md": "-> ../../kept/command.md", "~/.claude/rules/shared": "-> ../../kept/rules",
		}},
		{name: "spaces and accents in paths", home: "Zoë Müller", project: "mes projets/café", files: files{
			"~/.claude/skills/résumé/SKILL.md": described(), "~/.claude/skills/two words/SKILL.md": described(), ".claude/commands/été chaud.md": described(),
			".claude/agents/señor.md": agent("señor"), "CLAUDE.md": note(), projectSettings: object(hooks(atStart())), state: object(`"projects": {"{project}": ` + object(servers(server("own"))) + `}`),
		}},
		{name: "components above the project", files: merged(oneOfEach("../", "a"), oneOfEach("~/", "a"), oneOfEach("../", "b"), oneOfEach("", "b"))},
		{name: "components above the repository", project: "work/repo/shop", files: merged(
			oneOfEach("../", "in"), oneOfEach("../../", "out"), files{"../.git/HEAD": "ref: refs/heads/main\n"},
		)},
		{name: "components above the home folder", project: "home/shop", files: merged(oneOfEach("~/", "user"), oneOfEach("../../", "out"))},
		{name: "workflows", files: files{
			"~/.claude/workflows/file.js": workflow("named"), "~/.claude/workflows/a.mjs": workflow("a"), "~/.claude/workflows/b.ts": workflow("b"),
			"~/.claude/workflows/sub/c.js": workflow("c"), "~/.claude/workflows/bare.js": "return '" + mark() + "'\n", ".claude/workflows/own.js": crlf(workflow("own")),
			".claude/workflows/late.js": "const n = 1\n" + workflow("late"), ".claude/workflows/noted.js": "// Why.\n" + workflow("noted"),
			".claude/workflows/mute.js": "export const meta = {name: 'mute'}\nreturn '" + mark() + "'\n",
		}},
		{name: "one workflow name twice", files: files{"~/.claude/workflows/a.js": workflow("same"), ".claude/workflows/b.js": workflow("same")}},
		{name: "an output style chosen by its name", files: files{
			userSettings: `{"outputStyle": "Terse"}`, "~/.claude/output-styles/a.md": front("name: Terse"), ".claude/output-styles/b.md": front("name: Terse"), ".claude/output-styles/c.md": note(),
		}},
		{name: "an output style chosen by its file", files: files{
			userSettings: `{"outputStyle": "other"}`, localSettings: `{"outputStyle": "plain"}`, "~/.claude/output-styles/old/plain.md": note(), "~/.claude/output-styles/other.md": note(),
		}},
	}
}

func instructionQuestions() []question {
	return []question{
		{name: "where instructions are found", files: files{
			"~/.claude/CLAUDE.md": note(), "~/.claude/CLAUDE.local.md": note(), "~/CLAUDE.md": note(), "CLAUDE.md": note(), ".claude/CLAUDE.md": note(), "CLAUDE.local.md": note(),
			".claude/CLAUDE.local.md": note(), "../CLAUDE.md": note(), "../CLAUDE.local.md": note(), "src/CLAUDE.md": note(),
		}},
		{name: "instructions as editors save them", files: files{
			"~/.claude/CLAUDE.md": utf16(note("@a.md")), "~/.claude/a.md": note(), "CLAUDE.md": bom("@b.md\n"), "b.md": note(), "CLAUDE.local.md": crlf(note("@c.md")), "c.md": note(),
		}},
		{name: "ways to write an import", files: files{
			"~/.claude/CLAUDE.md": note("@docs/a.md", "See @~/b.md for more.", "- @./c.md#part", "@{home}/d.md", `@two\ words.md`, `@docs\e.md`, "@gone.md", "@é.md", "@docs/f.txt"),
			"~/.claude/docs/a.md": note(), "~/b.md": note(), "~/.claude/c.md": note(), "~/d.md": note(), "~/.claude/two words.md": note(), "~/.claude/docs/e.md": note(),
			"~/.claude/é.md": note(), "~/.claude/docs/f.txt": note(),
		}},
		{name: "imports among Markdown", files: files{
			"CLAUDE.md": note("`@a.md`\n", "```\n@b.md\n```\n", "<!-- @c.md -->\n", "    @d.md\n", "Read @e.md.\n", "(@f.md)\n", "**@g.md**\n", "> @h.md\n", "me@i.md\n", "[@j.md](x)"),
			"a.md":      note(), "b.md": note(), "c.md": note(), "d.md": note(), "e.md": note(), "f.md": note(), "g.md": note(), "h.md": note(), "i.md": note(), "j.md": note(),
		}},
		{name: "imports in sentences and lists", files: files{
			"CLAUDE.md": note("@a.md, then\n", "(see @b.md).\n", "_@c.md_\n", "**see @d.md**\n", "Text\n    @e.md\n", "- Item\n\n    @f.md\n", "Text\n\n\t@g.md\n", "@h.md's"),
			"a.md":      note(), "b.md": note(), "c.md": note(), "d.md": note(), "e.md": note(), "f.md": note(), "g.md": note(), "h.md": note(),
		}},
		{name: "a long chain of imports", files: files{
			"CLAUDE.md": note("@d/1.md"), "d/1.md": note("@2.md", "@../CLAUDE.md"), "d/2.md": note("@3.md"), "d/3.md": note("@4.md"), "d/4.md": note("@5.md"), "d/5.md": note("@6.md"), "d/6.md": note(),
		}},
		{name: "a project's import from outside it", files: files{"CLAUDE.md": note("@../a.md", "@~/.claude/b.md"), "../a.md": note(), "~/.claude/b.md": note()}},
		{name: "a project's approved import from outside it", files: files{
			"CLAUDE.md": note("@../a.md"), "../a.md": note(), state: `{"projects": {"{project}": {"hasClaudeMdExternalIncludesApproved": true}}}`,
		}},
		{name: "AGENTS.md alone", files: files{"AGENTS.md": note(), ".claude/AGENTS.md": note(), "../AGENTS.md": note(), "~/.claude/AGENTS.md": note(), "~/.claude/CLAUDE.md": note()}},
		{name: "AGENTS.md beside other instructions", files: files{"AGENTS.md": note(), "CLAUDE.local.md": note()}},
		{name: "AGENTS.md imported", files: files{"AGENTS.md": note(), "CLAUDE.md": note("@AGENTS.md"), "../AGENTS.md": note()}},
		{name: "AGENTS.md for a project below home", project: "home/shop", files: files{"~/.claude/AGENTS.md": note(), "~/.claude/CLAUDE.md": note(), "AGENTS.md": note()}},
		{name: "AGENTS.md switched off", files: files{"AGENTS.md": note(), userSettings: `{"enabledPlugins": {"cc-plugin-agents-md@builtin": false}}`}},
		{name: "rules", files: files{
			"~/.claude/rules/a.md": note("@../extra.md"), "~/.claude/extra.md": note(), "~/.claude/rules/deep/er/b.md": note(), "~/.claude/rules/c.mdc": note(), ".claude/rules/a.md": note(),
			".claude/rules/waits.md": front("paths:", "  - src/**"), ".claude/rules/globs.md": front("globs: src/**"), ".claude/rules/bom.md": bom(front("paths: src/**")),
		}},
		{name: "excluded instructions", files: files{
			localSettings: `{"claudeMdExcludes": ["**/rules/old/**", "{project}/CLAUDE.md", "CLAUDE.local.md"]}`,
			"CLAUDE.md":   note("@a.md"), "a.md": note(), "CLAUDE.local.md": note(), ".claude/rules/old/a.md": note(), ".claude/rules/b.md": note(),
		}},
		{name: "memory in a folder of its own", files: files{
			userSettings: `{"autoMemoryDirectory": "~/notes"}`, "~/notes/MEMORY.md": note(), "~/notes/topic.md": note(), "~/.claude/projects/-old/memory/MEMORY.md": note(),
		}},
		{name: "memory switched off", files: files{userSettings: `{"autoMemoryDirectory": "~/notes", "autoMemoryEnabled": false}`, "~/notes/MEMORY.md": note()}},
	}
}
