events:
  - {name: SessionStart, matcher: source, values: [startup, resume, fork, compact, clear], skips: [prompt, agent, http], stdout: shown, since: 1.0.62}
  - {name: Setup, matcher: trigger, values: [init, maintenance], skips: [prompt, agent, http], stdout: lost, since: 2.1.10}
  - name: SessionEnd
    plainReply: true
    matcher: reason
    values: [clear, resume, logout, prompt_input_exit, bypass_permissions_disabled, other]
    skips: [prompt, agent]
    since: 1.0.85
  - name: InstructionsLoaded
    plainReply: true
    matcher: load_reason
    values: [session_start, nested_traversal, path_glob_match, include, compact]
    skips: [prompt, agent]
    stdout: lost
    since: 2.1.69
  - {name: UserPromptSubmit, matcher: none, blocks: true, stdout: shown, since: 1.0.54}
  - {name: UserPromptExpansion, matcher: command, blocks: true, stdout: shown}
  - {name: PreSkillShellCommand, since: 2.1.329}
  - {name: PreToolUse, matcher: tool, blocks: true, guard: true, stdout: lost, since: 1.0.38}
  - {name: PermissionRequest, matcher: tool, guard: true, since: 2.0.45}
  - {name: PermissionDenied, matcher: tool, since: 2.1.89}
  - {name: PostToolUse, matcher: tool, stdout: lost}
  - {name: PostToolUseFailure, matcher: tool, stdout: lost}
  - {name: PostToolBatch, matcher: none, blocks: true, stdout: lost}
  - {name: Stop, matcher: none, blocks: true, ignoresOnFailure: true, stdout: lost}
  - name: StopFailure
    plainReply: true
    matcher: error
    values: [rate_limit, authentication_failed, billing_error, invalid_request, server_error, overloaded, model_not_found, max_output_tokens,
      oauth_org_not_allowed, account_on_hold, verification_required, cloud_credential_error, unknown]
    since: 2.1.78
  - {name: Interrupt, plainReply: true, since: 2.1.329}
  - {name: SubagentStart, matcher: agent, skips: [prompt, agent], stdout: lost, since: 2.0.43}
  - {name: SubagentStop, matcher: agent, blocks: true, ignoresOnFailure: true, stdout: lost, since: 1.0.41}
  - {name: TaskCreated, plainReply: true, matcher: none, blocks: true, since: 2.1.84}
  - {name: TaskCompleted, plainReply: true, matcher: none, blocks: true, ignoresOnFailure: true, since: 2.1.33}
  - {name: TeammateIdle, plainReply: true, matcher: none, blocks: true, ignoresOnFailure: true, since: 2.1.33}
  - name: Notification
    matcher: type
    examples: [permission_prompt, idle_prompt, auth_success, elicitation_dialog, elicitation_url_dialog, elicitation_complete, elicitation_response,
      agent_needs_input, agent_completed, worker_permission_prompt, quota_auto_resume_fired, quota_auto_resume_stale, quota_auto_resume_disabled]
  - {name: MessageDisplay, matcher: none, since: 2.1.152}
  - {name: PreCompact, plainReply: true, matcher: trigger, values: [manual, auto], blocks: true, stdout: shown, since: 1.0.48}
  - {name: PostCompact, plainReply: true, matcher: trigger, values: [manual, auto], stdout: shown, since: 2.1.76}
  - {name: PreModelSwitch, stdout: lost, since: 2.1.251}
  - {name: PostModelSwitch, stdout: shown, since: 2.1.251}
  - name: ConfigChange
    plainReply: true
    matcher: source
    values: [user_settings, project_settings, local_settings, policy_settings, skills]
    blocks: true
    since: 2.1.49
  - {name: CwdChanged, matcher: none, since: 2.1.83}
  - {name: FileChanged, matcher: file, since: 2.1.83}
  - {name: DirectoryAdded, plainReply: true, matcher: source, values: [slash_command, register_repo_root], since: 2.1.219}
  - {name: WorktreeCreate, matcher: none, blocks: true, since: 2.1.50}
  - {name: WorktreeRemove, plainReply: true, matcher: none, since: 2.1.50}
  - {name: Elicitation, matcher: server, blocks: true, since: 2.1.76}
  - {name: ElicitationResult, matcher: server, blocks: true, since: 2.1.76}

handlerFields:
  timeout: {type: number, positive: true}
  if: {type: string, since: 2.1.85}
  statusMessage: {type: string}
  once: {type: boolean}

handlers:
  - type: command
    required: [command]
    fields:
      command: {type: string}
      args: {type: array, each: {type: string}, since: 2.1.139}
      shell: {type: string, enum: [bash, powershell]}
      async: {type: boolean}
      asyncRewake: {type: boolean}
      onFailure: &onFailure {type: string, enum: [continue, block], since: 2.1.328}
  - type: http
    since: 2.1.63
    required: [url]
    fields:
      url: {type: url}
      headers: {type: object, each: {type: string}}
      allowedEnvVars: {type: array, each: {type: string}}
      onFailure: *onFailure
  - type: mcp_tool
    since: 2.1.118
    required: [server, tool]
    fields:
      server: {type: string}
      tool: {type: string}
      input: {type: object}
      onFailure: {since: 2.1.328} # any value loads
  - type: prompt
    since: 2.0.30
    required: [prompt]
    fields:
      prompt: {type: string}
      model: {type: string}
      continueOnBlock: {type: boolean, since: 2.1.139}
  - type: agent
    required: [prompt]
    fields:
      prompt: {type: string}
      model: {type: string}
