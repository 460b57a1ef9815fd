// What the server sends. The Go types of the same names in package agent say what each field means.

type Severity = 'critical' | 'high' | 'medium' | 'low' | 'info';
type Choice = '' | 'fix' | 'keep' | 'archive' | 'waive' | 'later';
type Child = Node | string | number | false | null | undefined | Child[];

interface HostStatus {
  name: string; os: string; online: boolean; reported: boolean; green: boolean; failures: number; warnings: number;
  self?: boolean; simulated?: boolean; predicted?: boolean; file?: boolean; optional?: boolean;
  problem?: string; tree?: string; seen?: string; client?: string; waiting?: number; held?: number;
}

interface Waiting { summary: string; cause: string; what: string; why: string; next: string; changes?: string[]; held?: boolean }

interface Result {
  id: string; finding: string; severity: Severity; status: string; title: string; message: string;
  path?: string; line?: number; project?: string; related?: string[]; component?: string;
  evidence?: string; hint?: string; route?: string; waived?: string;
}

interface Finding extends Result {
  hosts: string[]; cells: Record<string, string>; purpose: string; blocking: boolean; fixable: boolean; waivable: boolean;
  source?: string[]; sourceLine?: number;
}

interface ComponentUsage {
  d30: number; d90: number; all: number; last?: string; weeks: number[]; unused: boolean;
  hosts: Record<string, number>; tags: { tag: string; why: string }[]; tools?: Record<string, { d90: number }>;
}

interface ReviewedComponent {
  kind: string; name: string; scope: string; path: string; purpose: string; loads: boolean; archivable: boolean;
  reason?: string; tokens?: number; command?: string; usage?: ComponentUsage;
}

interface FileChange {
  path: string; change: string; note?: string;
  keys?: { key: string; old?: unknown; new?: unknown }[];
  hunks?: { lines: { change?: string; old?: number; new?: number; text: string }[] }[];
}

interface GuardRow { hook: string; probe: string; decisions: Record<string, string> }
interface UnjudgedGuard { hook: string; hosts: string[]; message: string; hint: string }
interface GateRecord { time: string; outcome: string; source?: string; tree?: string; override?: string; problem?: string; hosts: Record<string, string> }
interface ReviewedSnapshot { id: string; time: string; host: string; message: string; changes: FileChange[]; more?: number }
interface ArchivedComponent { kind: string; name: string; description: string; reason: string; host: string; time: string }
interface Conflict { path: string; keys?: string[]; sides: (FileChange & { hosts: string[] })[] }

interface ReviewReport {
  time: string; host: string; green: boolean; hosts: HostStatus[]; waiting: Waiting[] | null; findings: Finding[]; guards: GuardRow[]; gates: GateRecord[];
  components: ReviewedComponent[]; evidence: { name: string; since?: string; until?: string }[];
  snapshots: ReviewedSnapshot[]; archived: ArchivedComponent[]; conflicts: Conflict[]; unjudgedGuards: UnjudgedGuard[]; problems: string[];
}

interface Decision { subject: string; choice: Choice; reason?: string; by?: string; time?: string }
interface Task { do: 'fix' | 'waive' | 'archive' | 'restore'; component?: string; hook?: string }
interface Standing { decisions: Decision[]; tasks: Task[] }
interface View { version: number; report?: ReviewReport; problem?: string; standing?: Standing }

interface Plan { changes: FileChange[]; warnings?: string[] }
interface HeldPlan {
  id: string;
  undo: string;
  fix?: Plan & { fixed: Result[]; rejected: Result[]; remaining: Result[] };
  waive?: Plan & { waived: Result[] };
  archive?: Plan & { referredToBy: { path: string; line: number }[]; breaks: Result[] };
  restore?: Plan;
}

/** A row of a list on which the owner decides. */
interface Item {
  key: string;
  /** The subject of each choice that it allows. */
  subjects: Partial<Record<Choice, string>>;
  label: string;
}

/** A task in the plan dialog. */
interface Step { task: Task; held?: HeldPlan; problem?: string; ticked: boolean; done?: boolean; replanned?: boolean; warnings?: string[] }
