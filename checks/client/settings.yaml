settings:
  hooks: {}
  env: {}
  statusLine: {type: object, runs: true}
  subagentStatusLine: {type: object, runs: true}
  fileSuggestion: {type: object, runs: true}
  apiKeyHelper: {type: string, runs: true}
  awsAuthRefresh: {type: string, runs: true}
  awsCredentialExport: {type: string, runs: true}
  gcpAuthRefresh: {type: string, runs: true}
  otelHeadersHelper: {type: string, runs: true}
  permissions: {}
  sandbox: {}
  disableAllHooks: {}
  allowedHttpHookUrls: {}
  httpHookAllowedEnvVars: {}
  disableAutoMode: {}
  disableSkillShellExecution: {}
  skipWebFetchPreflight: {}
  isolatePeerMachines: {}
  crossSessionInbound: {}
  forceLoginMethod: {}
  forceLoginOrgUUID: {}
  enabledPlugins: {type: object}
  extraKnownMarketplaces: {}
  skillOverrides: {}
  skillListingBudgetFraction: {}
  skillListingMaxDescChars: {}
  disableBundledSkills: {}
  allowedMcpServers: {}
  deniedMcpServers: {}
  enableAllProjectMcpServers: {}
  enabledMcpjsonServers: {}
  disabledMcpjsonServers: {}
  disableClaudeAiConnectors: {}
  enableWorkflows: {}
  disableWorkflows: {}
  workflowKeywordTriggerEnabled: {}
  workflowSizeGuideline: {}
  ultracode: {}
  model: {type: string}
  fallbackModel: {}
  advisorModel: {}
  availableModels: {}
  enforceAvailableModels: {}
  modelOverrides: {}
  effortLevel: {}
  alwaysThinkingEnabled: {}
  fastMode: {}
  fastModePerSessionOptIn: {}
  switchModelsOnFlag: {}
  agent: {}
  outputStyle: {}
  language: {}
  autoMemoryEnabled: {}
  autoMemoryDirectory: {}
  claudeMdExcludes: {}
  autoCompactEnabled: {}
  autoCompactWindow: {}
  cleanupPeriodDays: {type: integer, positive: true}
  plansDirectory: {}
  fileCheckpointingEnabled: {}
  respectGitignore: {}
  worktree: {}
  attribution: {}
  includeCoAuthoredBy: {}
  includeGitInstructions: {}
  prUrlTemplate: {}
  autoUpdatesChannel: {}
  minimumVersion: {}
  defaultShell: {}
  respondToBashCommands: {}
  teammateMode: {}
  remoteControlAtStartup: {}
  disableRemoteControl: {}
  disableAgentView: {}
  disableArtifact: {}
  disableDeepLinkRegistration: {}
  theme: {}
  tui: {}
  verbose: {}
  viewMode: {}
  editorMode: {}
  keybindingFlavor: {}
  voice: {}
  voiceEnabled: {}
  axScreenReader: {}
  autoScrollEnabled: {}
  awaySummaryEnabled: {}
  agentPushNotifEnabled: {}
  inputNeededNotifEnabled: {}
  preferredNotifChannel: {}
  companyAnnouncements: {}
  emojiCompletionEnabled: {}
  feedbackSurveyRate: {}
  prefersReducedMotion: {}
  promptSuggestionEnabled: {}
  showClearContextOnPlanAccept: {}
  showThinkingSummaries: {}
  showTurnDuration: {}
  spinnerTipsEnabled: {}
  spinnerTipsOverride: {}
  spinnerVerbs: {}
  syntaxHighlightingDisabled: {}
  terminalProgressBarEnabled: {}
  terminalTitleFromRename: {}
  wheelScrollAccelerationEnabled: {}
  askUserQuestionTimeout: {scopes: [user, managed]}
  autoMode: {scopes: [user, managed]}
  dialogExpiry: {scopes: [user, managed]}
  enableArtifact: {scopes: [user, managed]}
  footerLinksRegexes: {scopes: [user, managed]}
  pluginConfigs: {scopes: [user, managed]}
  processWrapper: {scopes: [user, managed]}
  skipAutoPermissionPrompt: {scopes: [user, managed]}
  spellcheck: {scopes: [user, managed]}
  sshConfigs: {scopes: [user, managed]}
  vimInsertModeRemaps: {scopes: [user, managed]}
  skipDangerousModePermissionPrompt: {scopes: [user, local, managed]}
  syncClaudeAiSkills: {scopes: [user, local, managed]}
  useAutoModeDuringPlan: {scopes: [user, local, managed]}
  allowAllClaudeAiMcps: {scopes: [managed]}
  allowedChannelPlugins: {scopes: [managed]}
  allowManagedHooksOnly: {scopes: [managed]}
  allowManagedMcpServersOnly: {scopes: [managed]}
  allowManagedPermissionRulesOnly: {scopes: [managed]}
  blockedMarketplaces: {scopes: [managed]}
  browserExternalPageTools: {scopes: [managed]}
  channelsEnabled: {scopes: [managed]}
  claudeMd: {scopes: [managed]}
  disableBrowserExternalNavigation: {scopes: [managed]}
  disableCommandPluginSources: {scopes: [managed]}
  disableMobileSimulatorTools: {scopes: [managed]}
  disableSideloadFlags: {scopes: [managed]}
  forceLoginGatewayUrl: {scopes: [managed]}
  forceRemoteSettingsRefresh: {scopes: [managed]}
  parentSettingsBehavior: {scopes: [managed]}
  pluginSuggestionMarketplaces: {scopes: [managed]}
  pluginTrustMessage: {scopes: [managed]}
  policyHelper: {scopes: [managed]}
  requiredMaximumVersion: {scopes: [managed]}
  requiredMinimumVersion: {scopes: [managed]}
  sshHostAllowlist: {scopes: [managed]}
  strictKnownMarketplaces: {scopes: [managed]}
  strictPluginOnlyCustomization: {scopes: [managed]}
  wslInheritsWindowsSettings: {scopes: [managed]}
  autoConnectIde: {scopes: [state]}
  autoInstallIdeExtension: {scopes: [state]}
  diffTool: {scopes: [state]}
  externalEditorContext: {scopes: [state]}
  permissionExplainerEnabled: {scopes: [state]}
  teammateDefaultModel: {scopes: [state]}
  $schema: {}
  managedMcpServers: {}
  requireCoworkFullVmSandbox: {}
  skippedMarketplaces: {}
  skippedPlugins: {}
