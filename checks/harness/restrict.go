package harness

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"hsync/checks/client"
	"hsync/internal/jsondoc"
	"hsync/internal/lists"
)

// Bar is one managed setting, with what it switches off of the owner's.
type Bar struct {
	// Key is the setting, or managed-mcp.json.
	Key string
	At  Location
	// Components would otherwise load, and Rules counts the permission rules that are ignored.
	Components []*Component
	Rules      int
	// Protects is set when a guard, or a rule that denies or asks, is among them.
	Protects bool
}

// restrictor applies managed settings to an inventory.
type restrictor struct{ *reader }

func (r restrictor) barOf(key string, file *Settings) *Bar {
	bar := lists.Find(r.Managed.Bars, func(b *Bar) bool { return b.Key == key })
	if bar == nil {
		bar = &Bar{Key: key, At: file.Location}
		r.Managed.Bars = append(r.Managed.Bars, bar)
	}
	return bar
}

// bar drops a component that loads, if there is a file that says so.
func (r restrictor) bar(c *Component, key string, file *Settings) {
	if file != nil && c.Loads {
		bar := r.barOf(key, file)
		bar.Components = append(bar.Components, c)
		c.drop("managed settings switch it off (" + key + ")")
	}
}

// restrict applies managed settings to an inventory that is otherwise complete. Plugins have been seen to.
func (r restrictor) restrict() {
	for _, doc := range r.rest.Documents {
		if surface := surfaces[doc.Kind]; surface != "" && doc.Plugin == nil {
			r.bar(doc.Component, pluginOnlyKey, r.pluginOnly(surface))
		}
	}
	for _, hook := range r.Hooks {
		r.restrictHook(hook)
	}
	for _, c := range r.rest.Components {
		if c.Kind == StatusLineKind {
			r.bar(c, "allowManagedHooksOnly", r.lock("allowManagedHooksOnly"))
		}
	}
	for _, server := range r.Servers {
		r.restrictServer(server)
	}
	r.restrictRules()
	r.Commands = slices.DeleteFunc(r.Commands, func(c *Command) bool { return !c.Owner.Loads })
	if hooks, _ := r.Managed.setting("hooks"); hooks != nil || r.Managed.Servers != nil {
		r.Unsupported = append(r.Unsupported, "the hooks and MCP servers that an administrator has added")
	}
}

const pluginOnlyKey = "strictPluginOnlyCustomization"

var surfaces = map[Kind]string{SkillKind: "skills", CommandKind: "skills", AgentKind: "agents"}

// pluginOnly gives the file by which only plugins may add to a surface, or with none named, to any.
func (r restrictor) pluginOnly(surface string) *Settings {
	items, file := r.Managed.list(pluginOnlyKey)
	if value, _ := r.Managed.setting(pluginOnlyKey); value.Kind() != jsondoc.Array {
		return r.lock(pluginOnlyKey)
	}
	if slices.ContainsFunc(items, func(n *jsondoc.Node) bool { return surface == "" || n.Text() == surface }) {
		return file
	}
	return nil
}

func (r restrictor) restrictHook(hook *Hook) {
	forced := false
	if hook.plugin != nil {
		enabled, _ := r.Managed.setting("enabledPlugins", hook.plugin.Name)
		forced = enabled.Bool()
	} else {
		r.bar(hook.Component, pluginOnlyKey, r.pluginOnly("hooks"))
	}
	if !forced {
		r.bar(hook.Component, "allowManagedHooksOnly", r.lock("allowManagedHooksOnly"))
	}
	for _, bar := range r.Managed.Bars {
		withParent := slices.Contains(bar.Components, hook.Parent) || hook.plugin != nil && slices.Contains(bar.Components, hook.plugin.Component)
		if withParent {
			hook.drop(hook.Parent.Ref() + " does not load")
		}
		if withParent || slices.Contains(bar.Components, hook.Component) {
			bar.Protects = bar.Protects || hook.IsGuard() && !hook.Async
		}
	}
}

// restrictRules passes over a rule that the administrator has too.
func (r restrictor) restrictRules() {
	const key = "allowManagedPermissionRulesOnly"
	lock := r.lock(key)
	if lock == nil {
		return
	}
	for _, list := range []string{"allow", "ask", "deny"} {
		var kept []string
		for _, file := range r.Managed.Settings {
			kept = append(kept, texts(file.Get("permissions", list))...)
		}
		for _, file := range r.Settings {
			lost := slices.DeleteFunc(texts(file.Get("permissions", list)), func(rule string) bool { return slices.Contains(kept, rule) })
			if file.Loads && len(lost) > 0 {
				bar := r.barOf(key, lock)
				bar.Rules, bar.Protects = bar.Rules+len(lost), bar.Protects || list != "allow"
			}
		}
	}
}

// restrictServer also applies the owner's own lists, which the client joins with the administrator's.
func (r restrictor) restrictServer(server *Server) {
	if file := r.Managed.Servers; file != nil && (file.Doc != nil || r.Schema.Does(client.StrictManagedSettings)) {
		r.bar(server.Component, "managed-mcp.json", file)
	}
	if server.Scope != PluginScope {
		r.bar(server.Component, pluginOnlyKey, r.pluginOnly("mcp"))
	}
	if denied, file := r.Managed.list("deniedMcpServers"); slices.ContainsFunc(denied, server.isNamedBy) {
		r.bar(server.Component, "deniedMcpServers", file)
	}
	own := Managed{Settings: slices.DeleteFunc(slices.Clone(r.Settings), func(file *Settings) bool { return !file.Loads })}
	if denied, _ := own.list("deniedMcpServers"); slices.ContainsFunc(denied, server.isNamedBy) {
		server.drop("it is switched off")
	}
	allowed, file := r.Managed.list("allowedMcpServers")
	ownAllowed, ownFile := own.list("allowedMcpServers")
	if r.lock("allowManagedMcpServersOnly") != nil {
		ownAllowed, ownFile = nil, nil
	}
	if !server.isAllowedBy(slices.Concat(allowed, ownAllowed)) {
		r.bar(server.Component, "allowedMcpServers", file)
		if ownFile != nil {
			server.drop("it is switched off")
		}
	}
}

// isAllowedBy lets a name count only while the list has no command, or for a remote server no address.
func (s *Server) isAllowedBy(entries []*jsondoc.Node) bool {
	key := "serverUrl"
	if s.Transport == "stdio" {
		key = "serverCommand"
	}
	if exact := slices.DeleteFunc(slices.Clone(entries), func(n *jsondoc.Node) bool { return n.Get(key) == nil }); len(exact) > 0 {
		entries = exact
	}
	return slices.ContainsFunc(entries, s.isNamedBy)
}

func (s *Server) isNamedBy(entry *jsondoc.Node) bool {
	if command := entry.Get("serverCommand"); command != nil {
		return slices.Equal(texts(command), append(texts(s.Entry.Get("command")), texts(s.Entry.Get("args"))...))
	}
	pattern := entry.Get("serverUrl").Text()
	if pattern == "" {
		return entry.Get("serverName").Text() == s.Name
	}
	expression := "(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	if strings.Count(pattern, "/") <= 2 {
		expression += "(/.*)?" // It names no path, so any will do.
	}
	matched, _ := regexp.MatchString(expression+"$", s.Entry.Get("url").Text())
	return matched && s.Transport != "stdio"
}

// restrictPlugin runs before a plugin's parts are read, so that they do not load either.
func (r restrictor) restrictPlugin(plugin *Plugin, byDefault bool) {
	if len(r.Managed.Settings) == 0 {
		return
	}
	wanted := byDefault || slices.ContainsFunc(r.Settings, func(file *Settings) bool { return file.Get("enabledPlugins", plugin.Name).Bool() })
	if _, file := r.Managed.setting("enabledPlugins", plugin.Name); wanted && !plugin.Enabled {
		r.bar(plugin.Component, "enabledPlugins", file)
	}
	_, market, _ := strings.Cut(plugin.Name, "@")
	source := marketSource{kind: market}
	if market == "skills-dir" {
		r.bar(plugin.Component, pluginOnlyKey, r.pluginOnly(""))
	} else if source = sourceOf(r.JSON(Path{UserRoot, "plugins/known_marketplaces.json"}).Get(market, "source")); source.kind == "" {
		return
	}
	if !plugin.Enabled {
		return
	}
	if blocked, file := r.Managed.list("blockedMarketplaces"); slices.ContainsFunc(blocked, source.isBlockedBy) {
		r.bar(plugin.Component, "blockedMarketplaces", file)
	}
	if allowed, file := r.Managed.list("strictKnownMarketplaces", "allowedMarketplaces"); !slices.ContainsFunc(allowed, source.isAllowedBy) {
		r.bar(plugin.Component, "strictKnownMarketplaces", file)
	}
}

// marketSource is where a marketplace comes from. Its place is a repository, an address, a package or a path.
type marketSource struct{ kind, place, ref string }

func sourceOf(n *jsondoc.Node) marketSource {
	source := marketSource{kind: n.Get("source").Text(), ref: n.Get("ref").Text()}
	for _, key := range []string{"name", "path", "package", "url", "repo"} {
		if place := n.Get(key).Text(); place != "" {
			source.place = place
		}
	}
	return source
}

// address spells a repository the same way whether it was named by GitHub's short form, by HTTPS or by SSH.
func (s marketSource) address() string {
	if s.kind == "github" {
		return "github.com/" + s.place
	}
	if parsed, err := url.Parse(s.place); err == nil && parsed.Host != "" {
		return parsed.Hostname() + strings.TrimSuffix(parsed.Path, ".git")
	}
	return strings.TrimSuffix(strings.Replace(strings.TrimPrefix(s.place, "git@"), ":", "/", 1), ".git")
}

func (s marketSource) isAllowedBy(entry *jsondoc.Node) bool {
	named := sourceOf(entry)
	subject := s.place
	switch owner, anyRepo := strings.CutSuffix(named.place, "/*"); {
	case named.kind == "hostPattern":
		subject, _, _ = strings.Cut(s.address(), "/")
	case named.kind == "pathPattern" && (s.kind == "directory" || s.kind == "file"):
	case anyRepo && named.kind == "github":
		return s.kind == "github" && strings.HasPrefix(s.place, owner+"/")
	default:
		return named == s
	}
	matched, _ := regexp.MatchString(entry.Get(named.kind).Text(), subject)
	return matched && subject != ""
}

func (s marketSource) isBlockedBy(entry *jsondoc.Node) bool {
	named := sourceOf(entry)
	return s.isAllowedBy(entry) || s.place != "" && named.address() == s.address() && (named.ref == "" || named.ref == s.ref)
}
