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
  ignoresBadGitBash: 2.1.219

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

tools:
  [Agent, Artifact, AskUserQuestion, Bash, CronCreate, CronDelete, CronList, Edit, EnterPlanMode, EnterWorktree,
   ExitPlanMode, ExitWorktree, Glob, Grep, ListAgents, ListMcpResourcesTool, LSP, Monitor, NotebookEdit, PowerShell,
   PushNotification, Read, ReadMcpResourceTool, RemoteTrigger, ReportFindings, ScheduleWakeup, SendMessage, Skill,
   TaskCreate, TaskGet, TaskList, TaskOutput, TaskStop, TaskUpdate, TodoWrite, ToolSearch, WebFetch, WebSearch, Workflow, Write]
renamedTools: {Task: Agent}
retiredTools: [MultiEdit, LS, NotebookRead, TodoRead, SlashCommand]

retiredFolders: [todos, statsig, logs]
sweptFolders: [projects, plans, todos, logs, backups]
pluginSettings: [agent, subagentStatusLine]
