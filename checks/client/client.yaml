newest: 2.1.358

# The first version known to behave so. Where a change fell between two measured releases, the later one is given.
behaviours:
  skipsUnknownEvents: 2.1.101 # before, an unknown event name cost the whole file
  skipsMalformedHooks: 2.1.328 # under events that guard nothing; before, the whole file was lost
  strictGuardEvents: 2.1.328 # a guard event that is not a list, or a guard out of its place, costs the whole file
  frontmatterAfterBOM: 2.1.239
  looseBooleans: 2.1.218 # yes, no, on, off, 1 and 0 in frontmatter
  agentsFallback: 2.1.277
  powerShellKeepsExit2: 2.1.328 # under "shell": "powershell"
  powerShellPathVars: 2.1.198 # ${CLAUDE_PROJECT_DIR} and the plugin paths become ${env:...}
  modelInPayload: 2.1.358
  matcherCommas: 2.1.191
  matcherHyphens: 2.1.195
  skillFolderPlugins: 2.1.157
  mods: 2.1.287
  looseYAMLWithCRLF: 2.1.358 # before, an unquoted "a: b" in a file with CRLF cost all its keys
  trimsImports: 2.1.358 # punctuation after an @path is not part of it
  lenientManifests: 2.1.328 # before, a BOM or a mistyped author, keywords and the like cost the plugin
  rebasesPluginPaths: 2.1.328 # another machine's path under plugins/ is looked for under this one's
  shortAmounts: 2.1.358 # 200k in a variable is 200000; before, it was 200
  readDenyStopsWrites: 2.1.238
  strictManagedSettings: 2.1.358 # a broken managed file stops the client, and any mistyped restriction counts as on
  ignoresBadGitBash: 2.1.219
  keepsDecimals: 2.1.358 # before, the $1 of $1.50 in a skill was taken for an argument

frontmatter:
  skill: &skill
    [name, description, when_to_use, argument-hint, arguments, disable-model-invocation, user-invocable, allowed-tools,
     disallowed-tools, model, effort, context, agent, background, hooks, paths, shell, metadata, license, compatibility]
  command: *skill
  agent:
    [name, description, tools, disallowedTools, model, permissionMode, maxTurns, skills, mcpServers, hooks, memory,
     background, effort, isolation, color, initialPrompt]
  rule: [paths]
  output-style: [name, description, keep-coding-instructions, force-for-plugin]
borrowedKeys:
  agent: {allowed-tools: tools, allowedTools: tools, allowed_tools: tools}
  rule: {globs: paths, glob: paths, applyTo: paths}
frontmatterValues:
  skill: &values {context: [fork, inline], shell: [bash, powershell]}
  command: *values
  agent:
    permissionMode: [acceptEdits, auto, bypassPermissions, default, dontAsk, manual, plan]
    memory: [user, project, local]
    isolation: [worktree, remote]
switches: [disable-model-invocation, user-invocable]

borrowedSettings:
  allowedTools: permissions.allow
  disallowedTools: permissions.deny
  deniedTools: permissions.deny
  permissionMode: permissions.defaultMode
  environment: env
  environmentVariables: env

builtins:
  agent: [claude, claude-code-guide, Explore, fork, general-purpose, Plan, statusline-setup]
  command:
    [add-dir, agents, auto-mode-setup, autocompact, bashes, branch, btw, bug, chrome, clear, color, compact, config, context,
     continue, copy, cost, desktop, diff, effort, exit, export, extra-usage, fast, feedback, focus, fork, goal, heapdump, help,
     hooks, ide, insights, install-github-app, install-slack-app, keybindings, list-agents, login, logout, mcp, memory, model,
     new, output-style, permissions, plan, plugin, plugins, pr-comments, privacy-settings, quit, recap, release-notes,
     reload-plugins, reload-skills, remote-control, remote-env, rename, reset, resume, rewind, sandbox, settings, skills, stats,
     status, statusline, tasks, team-onboarding, teleport, terminal-setup, theme, todos, ultraplan, ultrareview, upgrade, usage,
     vim, voice, workflows]
  output-style: [default, Concise, Explanatory, Learning, Proactive]
  skill:
    [batch, claude-api, code-review, dataviz, debug, deep-research, doctor, fewer-permission-prompts, init, loop,
     plugin-authoring, review, run, run-skill-generator, schedule, security-review, simplify, update-config, verify,
     workflow-authoring]

pathRules: {Edit: Edit, Write: Edit, MultiEdit: Edit, NotebookEdit: Edit, Read: Read, Glob: Read}
tools:
  [Agent, Artifact, AskUserQuestion, Bash, CronCreate, CronDelete, CronList, Edit, EnterPlanMode, EnterWorktree,
   ExitPlanMode, ExitWorktree, Glob, Grep, ListAgents, ListMcpResourcesTool, LSP, Monitor, NotebookEdit, PowerShell,
   PushNotification, Read, ReadMcpResourceTool, RemoteTrigger, ReportFindings, ScheduleWakeup, SendMessage, Skill,
   TaskCreate, TaskGet, TaskList, TaskOutput, TaskStop, TaskUpdate, TodoWrite, ToolSearch, WebFetch, WebSearch, Workflow, Write]
renamedTools: {Task: Agent}
retiredTools: [MultiEdit, LS, NotebookRead, TodoRead, SlashCommand]

pluginSettings: [agent, subagentStatusLine]
pluginAgentIgnores: [hooks, mcpServers, permissionMode]

# Behind a flag, a plan or a mode, or an alias that a list of tools still takes.
otherTools:
  [AgentOutputTool, BashOutput, BashOutputTool, Brief, Config, EndConversation, KillBash, KillShell, ListMcpResources, ListPeers,
   MCPSearch, OfferChromeSetup, Projects, ProposeGoal, ProposeSkills, ReadMcpResource, ReadMcpResourceDir, ReadMcpResourceDirTool,
   ReadNotifications, RefreshMcpTools, REPL, SendUserFile, SendUserMessage, ShareOnboardingGuide, ShowOnboardingRolePicker, Sleep,
   StructuredOutput, TeamCreate, TeamDelete, WaitForMcpServers]

models:
  aliases: [sonnet, opus, haiku, fable, best, opusplan, inherit]
  retired: [claude-instant, claude-2, claude-3-]
  # These have a context of 200,000 tokens, unless [1m] follows the id.
  small: [claude-3-, claude-haiku-4, claude-sonnet-4-0, claude-sonnet-4-2, claude-sonnet-4-5, claude-opus-4-0, claude-opus-4-1, claude-opus-4-2, claude-opus-4-5]

# In characters, as measured in the requests.
listing: {budget: 30000, smallBudget: 8000, fraction: 0.01, builtins: 6550, description: 1536}

# A pattern is tried on a key that the client does not know, in lower case and without hyphens or underscores.
beliefs:
  - keys: ignore|^exclude|^(deny|denied|block|blocked|forbidden|protected|restricted|sensitive|hidden)(paths?|files?|dirs|directories|patterns|globs|list)?$
    instead: List each path under permissions.deny, as in Read(.env).
    protects: true
  - keys: ^(deny|denied|block|blocked|forbidden|banned|disallowed|dangerous)(bash|shell|mcp)?(commands|tools|functions)$|^blacklist$
    instead: List each under permissions.deny, as in Bash(rm *).
    protects: true
  - keys: ^(allow|allowed|approved|trusted|safe)(bash|shell|mcp)?(commands|tools|functions|list)$|^(auto|always)(approve|allow|accept)|^whitelist$
    instead: List each under permissions.allow, as in Bash(npm test *).
  - keys: ^(dangerously)?(skip|bypass)permissions$|^yolo
    instead: Set permissions.defaultMode.
  - keys: ^(allowed|trusted|working|extra)(paths|dirs|directories|folders)$
    instead: List them under permissions.additionalDirectories.
  - keys: ^(custom|append|global)?(system)?(instructions|prompt)$|^(context|memory|include)files$|^rules$
    instead: Write it in CLAUDE.md, or import it there with @path.
  - keys: ^(default|preferred)model$
    instead: Set model.
  - keys: ^(anthropic)?(apikey|authtoken|baseurl|apiurl|apibaseurl)$|^(https?)?proxy$
    instead: Set the variable under env, such as ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL or HTTPS_PROXY.
  - keys: ^max(output|thinking)?tokens$|^thinkingbudget$
    instead: Set CLAUDE_CODE_MAX_OUTPUT_TOKENS or MAX_THINKING_TOKENS under env.
  - keys: ^autocompact(threshold)?$
    instead: Set autoCompactEnabled or autoCompactWindow.
  - keys: ^plugins$|^plugin(dirs?|paths?|directories)$
    instead: Install it with `claude plugin install`, or move its folder into skills/.
  - keys: ^(custom|slash|sub)?(skills?|agents|commands)(dirs?|paths?|directory|directories)?$
    instead: Put each in a file under skills/, agents/ or commands/, and remove the key.
  - keys: ^temperature$|^topp$
    instead: No setting does that, so remove it.
