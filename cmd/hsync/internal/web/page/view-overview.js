/** @type {Record<string, string>} */
const SYSTEMS = { darwin: 'macOS', windows: 'Windows', linux: 'Linux' };
const MATRIX_ROWS = 12;
const HEADLINE_LENGTH = 72;

/** @param {HostStatus} host */
function isAway(host) {
  return !!host.problem && !host.self;
}

/** @param {ReviewReport} report */
function overviewView(report) {
  return [verdict(report), h('div.hosts', {}, report.hosts.map((host) => hostCard(host, report))),
    waitingList(report), parityMatrix(report), guardMatrix(report), lastGates(report)];
}

/** @param {ReviewReport} report */
function verdict(report) {
  const open = report.findings.filter((f) => !f.waived);
  const blocking = open.filter((f) => f.blocking);
  const red = report.hosts.map((host) => host.name).filter((name) => blocking.some((f) => f.hosts.includes(name)));
  const silent = report.hosts.filter((host) => isAway(host) && !host.optional).map((host) => host.name);
  const names = (/** @type {string[]} */ all) => (all.length > 4 ? count(all.length, 'host') : new Intl.ListFormat('en-GB').format(all));
  let [tone, headline] = ['green', report.hosts.some(isAway) ? 'Green on every required host' : 'Green on every host'];
  if (!report.green) [tone, headline] = ['red', 'Red on ' + names(red)];
  else if (state.problem) [tone, headline] = ['grey', 'Was green'];
  else if (report.waiting?.length) [tone, headline] = ['amber', waitingHeadline(report.waiting)];
  else if (silent.length) [tone, headline] = ['amber', 'No word from ' + names(silent)];
  else if (report.unjudgedGuards.length) [tone, headline] = ['amber', 'Not all judged'];
  const unused = report.components.filter((c) => c.usage?.unused && !c.usage.tags.length).length;
  const link = (/** @type {number} */ n, /** @type {string} */ noun, /** @type {string} */ tab, /** @type {() => void} */ click) =>
    n > 0 && h('a', { href: '#' + tab, click }, count(n, noun));
  return h('div.verdict.' + tone, {}, h('h1', {}, headline), h('p', {},
    tone === 'amber' && silent.length > 0 && !!report.waiting?.length && h('span', {}, 'No word from ' + names(silent)),
    unjudgedGuards(report.unjudgedGuards),
    !open.length && h('span', {}, 'No findings'),
    link(blocking.length, 'failure', 'findings', () => findingList.filter({ state: 'blocking' })),
    link(open.length - blocking.length, 'warning', 'findings', () => findingList.filter({ state: 'not blocking' })),
    link(report.findings.length - open.length, 'waiver', 'findings', () => findingList.filter({ state: 'waived' })),
    link(report.conflicts.length, 'conflict', 'history', () => {}),
    link(unused, 'unused component', 'components', () => componentList.filter({ state: 'unused, no reason found' }))));
}

/** @param {Waiting[]} waiting */
function waitingHeadline(waiting) {
  return waiting.length === 1 && waiting[0].summary.length <= HEADLINE_LENGTH ? waiting[0].summary : 'Not everything is everywhere';
}

/** @param {ReviewReport} report */
function waitingList(report) {
  if (!report.waiting) return null;
  const away = report.hosts.filter(isAway).map((host) => host.name);
  if (!report.waiting.length) {
    return section('Waiting', '', empty(away.length ? `Nothing is waiting, as of the last word from ${away.join(', ')}.`
      : 'Nothing is waiting: everything is everywhere that it belongs.'));
  }
  const detail = (/** @type {Waiting} */ item) => (item.changes ? `${item.what} (${item.why})` : !item.summary.includes(item.why) && item.why);
  return section('Waiting', 'What has not got everywhere', h('ul.card.lines.waits', {}, report.waiting.map((item) => h('li', {},
    chip((item.held ? 'red' : 'amber') + '.outcome', item.held ? 'held' : 'waiting'),
    h('div.grow', {}, h('strong', {}, prose(item.summary)), detail(item) && h('p.muted', {}, detail(item)), h('p', {}, prose(item.next)))))));
}

/** @param {UnjudgedGuard[]} guards */
function unjudgedGuards(guards) {
  const subject = guards.length === 1 ? '1 guard was' : guards.length + ' guards were';
  return guards.length > 0 && h('span', { title: guards.map((guard) => guard.message + ' ' + guard.hint).join('\n') },
    `${subject} neither read to the end nor run: ${guards.map((guard) => guard.hook).join(', ')}`);
}

/** @param {HostStatus} host @param {ReviewReport} report */
function hostCard(host, report) {
  const waits = [host.held && host.held + ' held', host.waiting && host.waiting + ' waiting'].filter(Boolean).join(', ');
  let health = chip('green', '✓ Green');
  if (!host.reported) health = chip('amber', '? No word yet');
  else if (host.online && host.problem) health = chip('amber', '? Cannot judge');
  else if (!host.green) health = chip('red', '✗ ' + count(host.failures, 'failure'));
  else if (isAway(host) || host.file || state.problem) health = chip('grey', 'Was green');
  else if (report.unjudgedGuards.some((guard) => guard.hosts.includes(host.name))) health = chip('amber', '? Not all judged');
  else if (waits) health = chip('amber', waits);
  /** @type {Child} */
  let age = [host.file ? 'From a file, made ' : 'Offline, seen ', ago(host.seen)];
  if (host.predicted) age = 'Predicted from a stock profile';
  else if (host.self) age = 'This host';
  else if (host.online) age = state.readOnly || state.problem ? ['Answered ', ago(report.time)] : 'Online';
  const differs = host.file && host.tree !== report.hosts[0].tree;
  return h('article.card.host', {},
    h('div.host-head', {}, h('h3', {}, host.name), health),
    h('p', {}, [host.simulated && 'Simulated', SYSTEMS[host.os], host.client && '· client ' + host.client, host.optional && '· optional'].filter(Boolean).join(' ')),
    h('p.muted', {}, age, host.warnings > 0 && ' · ' + count(host.warnings, 'warning').replace(' ', '\u00a0'), differs && ' · files differ',
      waits && health.textContent !== waits && ' · ' + waits.replace(/(\d) /g, '$1\u00a0')),
    isAway(host) && h('p.problem', {}, prose(host.problem ?? '')));
}

/** @param {string} corner @param {HostStatus[]} hosts @param {Child} rows */
function matrix(corner, hosts, rows) {
  return h('div.card.scroll', {}, h('table.matrix', {},
    h('thead', {}, h('tr', {}, h('th', { scope: 'col' }, corner), hosts.map((host) => h('th', { scope: 'col' }, host.name)))),
    h('tbody', {}, rows)));
}

let wholeMatrix = false;

/** @param {ReviewReport} report */
function parityMatrix(report) {
  const groups = grouped(report.findings.filter((f) => !f.waived), (f) => f.id);
  if (!groups.length) return section('Parity', '', empty('No gaps between the hosts.'));
  const rows = groups.slice(0, wholeMatrix ? undefined : MATRIX_ROWS).map(([id, findings]) => h('tr', {},
    h('th', { scope: 'row' }, h('a', { href: '#findings', click: () => findingList.filter({ search: id }) }, findings[0].title),
      h('span.muted.place', {}, findings.length === 1 ? findings[0].component ?? findings[0].path : count(findings.length, 'finding'))),
    report.hosts.map((host) => h('td', {}, parityCell(findings, host)))));
  const more = groups.length > rows.length &&
    h('tr', {}, h('td.more', { colspan: report.hosts.length + 1 },
      h('button.quiet', { click: () => ((wholeMatrix = true), draw()) }, `Show ${groups.length - rows.length} more`)));
  return section('Parity', 'What breaks where, worst first', matrix('Gap', report.hosts, [rows, more]));
}

/** @param {Finding[]} findings @param {HostStatus} host */
function parityCell(findings, host) {
  const here = findings.filter((f) => f.hosts.includes(host.name));
  const first = findings[0].cells[host.name];
  const said = (findings.length === 1 || (!here.length && findings.every((f) => f.cells[host.name] === first))) && first;
  const word = said && said !== 'fail' && said !== 'warn' && said !== '?' && said;
  if (!host.reported) return h('span.muted', { title: 'No word yet' }, '?');
  if (here.some((f) => f.blocking)) return chip('red', '✗ ' + (word || (findings.length > 1 ? here.length : here[0].severity)));
  if (here.length) return chip('amber', '! ' + (word || (findings.length > 1 ? here.length : here[0].severity)));
  if (word) return h('span.muted', {}, word);
  if (findings.some((f) => f.cells[host.name])) return h('span.muted', { title: 'This host did not run the check' }, '?');
  // A difference between hosts, or a fault in one host's workspace, says nothing of the others.
  if (findings[0].id.startsWith('parity.') || findings[0].project) return h('span.muted', {}, '–');
  return h('span.fine', { 'aria-label': 'fine' }, '✓');
}

/** @type {Record<string, string>} */
const VERBS = { allow: 'allows', block: 'blocks', ask: 'asks', error: 'crashes', timeout: 'times out' };

/** @param {ReviewReport} report */
function guardMatrix(report) {
  if (!report.guards.length) return section('Guards', '', empty(prose('No guard has been run. `hsync parity --live` runs them on every host.')));
  const stops = (/** @type {string} */ decision) => decision === 'block' || decision === 'ask';
  const cell = (/** @type {GuardRow[]} */ rows, /** @type {HostStatus} */ host) => {
    const decision = rows.find((row) => row.decisions[host.name])?.decisions[host.name];
    if (!decision) return h('span.muted', {}, 'not run');
    if (stops(decision)) return chip('green', VERBS[decision]);
    if (Object.values(rows[0].decisions).some(stops)) return chip('red', '✗ ' + VERBS[decision]);
    return decision === 'allow' ? h('span.muted', {}, 'allows') : chip('amber', '! ' + (VERBS[decision] ?? decision));
  };
  const rows = grouped(report.guards, (row) => row.hook).map(([hook, probes]) =>
    // Probes on which every host decided alike share a row.
    grouped(probes, (row) => report.hosts.map((host) => row.decisions[host.name] ?? 'allow').join())
      .sort(([a], [b]) => Number(/block|ask/.test(b)) - Number(/block|ask/.test(a)))
      .map(([, alike]) => h('tr', {},
        h('th', { scope: 'row', title: alike.map((row) => row.probe).join('\n') }, hook.replace(/^hook\//, ''),
          h('span.muted.place', {}, alike[0].probe, alike.length > 1 && ` and ${alike.length - 1} more`)),
        report.hosts.map((host) => h('td', {}, cell(alike, host))))));
  return section('Guards', 'What each one did when it was last run', matrix('Guard and input', report.hosts, rows));
}

/** @param {ReviewReport} report */
function lastGates(report) {
  if (!report.gates.length) return section('Last gates', '', empty(prose('This host has proposed no change yet. `hsync gate` does.')));
  const tone = (/** @type {string} */ word) => (word === 'green' || word === 'red' ? word : 'amber');
  return section('Last gates', '', h('ul.card.lines', {}, report.gates.map((gate) => h('li', {},
    chip(tone(gate.outcome) + '.outcome', gate.outcome.replace('-', ' '), gate.tree && 'Tree ' + gate.tree.slice(0, 12)),
    h('span.grow', {}, gate.source || 'This harness', ' ', h('span.muted', {}, gate.override ?? gate.problem ??
      grouped(Object.keys(gate.hosts), (name) => gate.hosts[name]).filter(([status]) => status !== 'green')
        .map(([status, names]) => `${status} on ${names.join(', ')}`).join('; '))),
    h('span.muted', {}, ago(gate.time))))));
}
