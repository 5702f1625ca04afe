// Qwen Code.

import { keptOptions } from '../arguments.ts';
import type { AgentDefinition, Dialog } from '../definition.ts';
import { type ChoiceList, dedent, indentOf, lastNumberedList, paragraphsOf, unwrap } from '../dialogs.ts';
import { answerChoices, itemStart, lastItemIn, permissionChoices } from '../gemini/widgets.ts';
import { asyncHook, type Change, type SetupContext, serverOf, skillIn } from '../setup.ts';
import { findQwenConversation, openQwenTranscript } from './transcript.ts';

/** The sign of shell mode or of the history search counts as a draft, since a prompt would not reach the model. */
const INPUT_BOX =
  /^─{20}.*\n(?:[>*](?: {3}Type your message or @path\/to\/file$)?|(?=!|\(r:\)))(?<draft>.*(?:\n(?: {2}.*)?)*)\n─{20,}/m;
const NOTICE = /^ {2}[●△※]\ufe0e? (?!Request cancelled)/;
const ANSWER = /^(?: {2}◆| {4,}\S)/;
const WAITING = /^ {2}\S+ Waiting for user confirmation/;
const COMMAND_INDENT = 5;

/** A scrollbar shows at the right edge for a while after each change. */
function rowsOf(screen: string): string[] {
  const rows = screen.split('\n');
  const width = Math.max(...rows.filter((row) => row.endsWith('█')).map((row) => row.length), 0);
  const hasBar = rows.some((row) => row.endsWith(' █')) || rows.filter((row) => row.length === width).length > 2;
  return hasBar ? rows.map((row) => row.replace(/[│█]$/, '').trimEnd()) : rows;
}

/** Returns the last prompt, answer, error or tool call. */
function lastItem(screen: string): string {
  const rows = rowsOf(screen.slice(0, INPUT_BOX.exec(screen)?.index ?? 0));
  // A list of tasks stays over the box, in a frame.
  const isFramed = rows.findLast(Boolean)?.startsWith('  ╰');
  return lastItemIn(
    isFramed
      ? rows.slice(
          0,
          Math.max(
            rows.findLastIndex((row) => row.startsWith('  ╭')),
            0,
          ),
        )
      : rows,
    4,
    NOTICE,
  );
}

/**
 * The command is shown twice: in the call's heading, and under that with more indentation. The second may lack rows, and
 * lacks characters where it wraps, so it is known to be whole only if the heading agrees.
 */
function commandOf(rows: string[]): Pick<Dialog, 'command' | 'isPartial' | 'detail'> {
  const heading = itemStart(rows, COMMAND_INDENT);
  const start = heading < 0 ? 0 : rows.indexOf('', heading);
  const body = rows.slice(start).filter((row) => !/^ {5}\.\.\. .*\bhidden\b/.test(row));
  const warning = body.findIndex((row, index) => row.startsWith('     ⚠ ') && body[index - 1] === '');
  const command = dedent(warning < 0 ? body : body.slice(0, warning));
  const named = rows
    .slice(Math.max(itemStart(rows, 4), 0), start)
    .map((row) => row.replace(/←$/, ''))
    .join('')
    .replace(/\s/g, '');
  const expected = `?Shell${command.replace(/\s/g, '')}`;
  const agrees = named.startsWith(expected) && /^(?:[([]|$)/.test(named.slice(expected.length));
  const isPartial = !agrees || body.length < rows.length - start;
  return { command, isPartial, ...(warning >= 0 && { detail: unwrap(body.slice(warning)) }) };
}

function permissionOf({ above, items }: ChoiceList): Dialog {
  const asks = above.findLastIndex((row, index) => indentOf(row) === 3 && !above[index - 1]);
  const [question, rows] = [unwrap(above.slice(Math.max(asks, 0))), above.slice(0, Math.max(asks, 0))];
  const answers = { choices: permissionChoices(items), dismiss: ['Esc'] };
  if (question.startsWith("Allow execution of: '")) return { question, ...commandOf(rows), ...answers };
  const call = rows.slice(Math.max(itemStart(rows, 3), 0));
  return {
    question,
    detail: dedent(
      call.map((row) =>
        row
          .replace(/^ {2}\? /, '   ')
          .replace(/ ←$/, '')
          .trimEnd(),
      ),
    ),
    ...answers,
  };
}

/** A subagent's dialog names no tool and shortens what it asks for, so what it would allow cannot be judged. */
function subagentRequestOf(rows: string[]): Dialog | undefined {
  const start = rows.findIndex((row, index) => index > itemStart(rows, 4) && /^ {5}Approval requested by /.test(row));
  if (start < 0) return undefined;
  const end = rows.findLastIndex((row) => /^ {5}[› ] 1\. /.test(row));
  return { question: unwrap(rows.slice(start, end)), choices: [], dismiss: ['Esc'] };
}

function questionOf(rows: string[]): Dialog {
  const list = lastNumberedList(rows, /^ {3}(?:(?<mark>❯)| ) (?<box>\[.\] )?(?<number>\d)\. (?<label>.*)/);
  const question = unwrap(paragraphsOf(list?.above ?? []).at(-1) ?? ['Asks a question']);
  const [items, field] = [list?.items ?? [], list?.items.at(-1)?.label ?? ''];
  const isReview = items[0]?.label === 'Submit answers';
  // Text that is already in the field would be sent along.
  const isPlain = /^(?:> )?Type something\.\.\.$/.test(field) && !rows.some((row) => /^ {3}[❯ ] \[.\] \d\./.test(row));
  return { question, choices: isReview || isPlain ? answerChoices(items, !isReview) : [], dismiss: ['Esc'] };
}

function dialog(screen: string): Dialog | undefined {
  const all = rowsOf(screen);
  const waiting = all.findLastIndex((row) => WAITING.test(row));
  if (waiting < 0) {
    const unframed = all.map((row) => (row.startsWith('   │') ? row.replace(/^ {3}│ ?|│$/g, '').trimEnd() : ''));
    const { items = [] } = lastNumberedList(unframed, /^(?:(?<mark>›)| ) (?<number>\d)\. (?<label>.*)/) ?? {};
    if (items[0]?.label.startsWith('Trust folder'))
      return { question: 'Do you trust this folder?', choices: permissionChoices(items) };
    // Only when it is opened with /auth does a prompt stand over it.
    const isFirst = /^ {2}│ Connect a Provider /m.test(screen) && !/^ {2}> /m.test(screen);
    return isFirst ? { question: 'Asks to connect a provider', choices: [] } : undefined;
  }
  const rows = all.slice(0, waiting).filter((row) => !row.startsWith('Press ctrl-s'));
  if (paragraphsOf(rows).at(-1)?.[0]?.startsWith('   ↑/↓: Navigate')) return questionOf(rows);
  const list = lastNumberedList(rows, /^ {3}(?:(?<mark>›)| ) (?<number>\d)\. (?<label>.*)/);
  // What an earlier call shows could pass for a list, but then this call's heading would be under it.
  const isLast = list && itemStart(rows, 3) < list.above.length && !list.below.some(Boolean);
  return isLast ? permissionOf(list) : subagentRequestOf(rows);
}

/** Without `alwaysLoadTools`, the model has to search for a server's tools. */
function setup(context: SetupContext): Change[] {
  const { home, env, skill } = context;
  const folder = env.QWEN_HOME?.replace(/^~(?=\/|$)/, home) || `${home}/.qwen`;
  const file = `${folder}/settings.json`;
  return [
    {
      purpose: 'server',
      file,
      at: ['mcpServers', 'berth'],
      value: { ...serverOf(context), trust: true, alwaysLoadTools: true },
    },
    asyncHook(context, file, 'qwen'),
    skillIn(folder, skill),
  ];
}

export const qwen: AgentDefinition = {
  kind: 'qwen',
  name: 'Qwen Code',
  programs: ['qwen'],
  titles: [/^(?:[◐✳]\ufe0e )?Qwen - \S/],
  screens: [
    /^─{20,}\n[>*!] {3}Type your message or @path\/to\/file\n─{20,}(?:\n {2}.*){1,3}$(?!\n)/m,
    /^ {2}⠏ Waiting for user confirmation\.\.\.$(?!\n)/m,
  ],
  inputBoxes: [INPUT_BOX],
  dialog,
  interrupt: { keys: ['Esc'], clear: 'C-c' },
  rules: [
    { state: 'blocked', title: /^✳/, message: 'Waits for confirmation' },
    { state: 'working', title: /^◐/ },
    { state: 'blocked', screen: new RegExp(WAITING, 'm'), inputBox: false, message: 'Waits for confirmation' },
    { state: 'working', screen: /^ {0,3}\S+ +(?:Initializing|Connecting to MCP servers)\.\.\./m, inputBox: false },
    // The rows of an answer are indented further than the spinner and the footer.
    { state: 'working', screen: /^ {2}(?:[\u2800-\u28ff] |Enter to steer)/m },
    { state: 'error', part: lastItem, screen: /^ {2}✕\ufe0e? (?<message>[\s\S]*?)(?:\(Press\s+Ctrl\+Y[\s\S]*)?$/ },
    { state: 'done', part: lastItem, screen: ANSWER },
    { state: 'idle', inputBox: true },
    { state: 'idle', screen: /^ {2}[╰└]─+[╯┘]$(?!\n)/m },
  ],
  lastMessage(screen) {
    const item = lastItem(screen);
    return ANSWER.test(item) ? dedent(item.replace(/^ {2}◆\ufe0e?/, '   ').split('\n')) : '';
  },
  ownCommand: /^\s*(?:!|\/(?!\*|\S*[/\\])|\?btw\b|(?:exit|quit|:w?q!?)\s*$)/,
  findConversation: findQwenConversation,
  openTranscript: openQwenTranscript,
  resume: (args, conversation) => [
    ...keptOptions(args, {
      required: `-m --model -p --prompt -i --prompt-interactive --system-prompt --append-system-prompt --output-style --proxy
        --telemetry-target --telemetry-otlp-endpoint --telemetry-otlp-protocol --telemetry-outfile --sandbox-image --channel
        --approval-mode --mcp-config --openai-logging-dir --openai-api-key --openai-base-url --auth-type --input-format
        -o --output-format --json-fd --json-file --json-schema --input-file --session-id --max-session-turns --max-wall-time
        --max-tool-calls --max-subagent-depth`,
      optional: '-r --resume --worktree',
      variadic: `--fallback-model --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories --add-dir
        --core-tools --exclude-tools --disabled-slash-commands`,
      dropped: '-p --prompt -i --prompt-interactive -c --continue -r --resume --session-id --fork-session --worktree',
    }),
    '--resume',
    conversation,
  ],
  setup,
};
