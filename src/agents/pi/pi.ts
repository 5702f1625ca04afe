// pi.

import { keptOptions, type OptionSyntax } from '../arguments.ts';
import type { AgentDefinition, Choice, Dialog } from '../definition.ts';
import { arrowKeys, dedent, unwrap } from '../dialogs.ts';
import { followJsonLines } from '../json-lines.ts';
import { type Change, pluginPrelude, type SetupContext, serverOf, skillIn } from '../setup.ts';
import { piEntries } from './transcript.ts';

const OPTIONS: OptionSyntax = {
  required: `--agent-dir --api-key --append-system-prompt -xt --exclude-tools -e --extension --fork --mode --model
    --models -n --name --prompt-template --provider --session --session-dir --session-id --skill --system-prompt
    --theme --thinking -t --tools --tui-mode --use-theme`,
  dropped: '-c --continue -r --resume --session --session-id --fork',
};

/** pi's own long options that take no value. Any other is an extension's, and takes the next word if there is one. */
const SWITCH =
  /^--(?:continue|resume|print|verbose|offline|approve|no-(?:approve|session|(?:builtin-)?tools|extensions|mcp|skills|prompt-templates|themes|context-files))$/;

function resume(args: string[], conversation: string): string[] {
  const words = args.filter(
    (word, index) => !word.startsWith('@') || OPTIONS.required?.split(/\s+/).includes(args[index - 1] ?? '-'),
  );
  const optional = words.filter((word) => /^--[\w-]+$/.test(word) && !SWITCH.test(word)).join(' ');
  return ['--session', conversation, ...keptOptions(words, { ...OPTIONS, optional })];
}

/** The last two rules on the screen enclose the editor, or a panel that begins with a blank row or ends with hints. */
const EDITOR =
  /^──.*─\n(?<draft>(?:[^─\n].*\n(?:(?:[^─\n].*)?\n)*)?)\n?(?<!^ .*\b(?:cancel|go back|close)\n+)──.*─(?:\n(?:[^─\n].*)?)*$(?!\n)/m;
const RULE = /^──.*─$/;
/** These follow a command of the person's own. */
const MENU = /^(?:Project trust$|Summarize branch\?|Import session|Select authentication)/;

function effectOf(label: string): Choice['effect'] {
  if (/^(?:Yes|Allow(?: once)?|Trust \(this session only\))$/.test(label)) return 'allow';
  if (/^(?:No|Deny|Block|Do not trust \(this session only\))$/.test(label)) return 'deny';
  return /^(?:Trust|Always|Allow always)\b/.test(label) ? 'always' : undefined;
}

/** pi asks only whether to trust a folder. Other dialogs are extensions', which may put any text above their choices. */
function dialog(screen: string): Dialog | undefined {
  const rows = screen.split('\n');
  const end = rows.findLastIndex((row) => RULE.test(row));
  const start = rows.slice(0, end).findLastIndex((row) => RULE.test(row));
  const paragraphs = rows
    .slice(start + 1, end)
    .join('\n')
    .replace(/^\n+/, '')
    .trimEnd()
    .split(/\n{2,}/);
  const [list = '', hints = ''] = paragraphs.splice(-2);
  const text = paragraphs.join('\n\n').split('\n');
  const question = (text.findLast((row) => row.endsWith('?')) ?? text[0] ?? '').trim();
  if (end < 0 || !/^ (?:↑↓ navigate {2}\S+ select|\S+ submit) /.test(hints) || MENU.test(text[0]?.trim() ?? ''))
    return undefined;
  // A long label wraps to the left of the others.
  const items = hints.includes('navigate') ? list.split(/\n(?= [→ ] )/) : [];
  const selected = items.findIndex((item) => item.startsWith(' → '));
  const choices = items
    .map((item) => unwrap([item.slice(3)]))
    .map((label, index) => ({ label, keys: [...arrowKeys(selected, index), 'Enter'], effect: effectOf(label) }));
  const isScrolled = /^ +\(\d+\/\d+\)$/m.test(list);
  const detail = dedent(text.filter((row) => row.trim() !== question)) || undefined;
  // An extension that guards the shell asks right under the call.
  const call = rows.slice(0, Math.max(start, 0)).join('\n').trimEnd().split('\n\n\n').at(-1) ?? '';
  const command =
    /^\n* \$ /.test(call) && !/^ (?:Took|Elapsed) \d/m.test(call) ? dedent(call.split('\n')).slice(2) : undefined;
  return { question, detail, command, choices: selected < 0 || isScrolled ? [] : choices, dismiss: ['Escape'] };
}

/** Nothing marks where a message begins, so this is all that is above the editor. */
function lastMessage(screen: string): string | undefined {
  const editor = EDITOR.exec(screen);
  const notices =
    /^ (?:(?:Took|Elapsed) \d\S*$|If this looks like a pi bug.*(?:\n.+)*|(?:Steering|Follow-up): .*|↳ .*)|^─+$/gm;
  return editor ? dedent(screen.slice(0, editor.index).replace(notices, '').split('\n')) : undefined;
}

/** A pi without the terminal's screen is a subagent. */
const extension = (context: SetupContext): string => `${pluginPrelude(context, 'pi')}
export default function (pi) {
  if (!process.env.BERTH_TERMINAL || !process.stdout.isTTY) return;
  pi.on('session_start', (_, { sessionManager }) => {
    report(sessionManager.getSessionId(), sessionManager.getSessionFile());
  });
}
`;

/** pi asks for no permission. It shows a server's tools to the model only with the exposure `direct`. */
function setup(context: SetupContext): Change[] {
  const { home, env, skill } = context;
  const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, home) || `${home}/.pi/agent`;
  const server = { ...serverOf(context), exposure: 'direct' };
  return [
    { purpose: 'server', file: `${folder}/mcp.json`, at: ['mcpServers', 'berth'], value: server },
    { purpose: 'hook', file: `${folder}/extensions/berth.js`, content: extension(context) },
    skillIn(folder, skill),
  ];
}

export const pi: AgentDefinition = {
  kind: 'pi',
  name: 'pi',
  programs: ['pi'],
  app: 'pi',
  titles: [/^π - \S/],
  screens: [
    /^ Pi can explain its own features|^ This allows pi to load \.pi settings|─\n(?:[~/\\]|[A-Z]:\\).*\n.*\d%\/[\d.]+[kM] \(auto\)/m,
  ],
  inputBoxes: [EDITOR],
  dialog,
  interrupt: { keys: ['Esc'], clear: 'C-c' },
  rules: [
    // Older versions have the spinner above the editor.
    { state: 'working', screen: /^(?:── [\u2800-\u28ff] | [\u2800-\u28ff] \S.*\n+──)/m },
    {
      state: 'error',
      screen: /^ Error: (?<message>.*(?:\n(?! If this looks) .+){0,8})(?:\n .+){0,3}\n+──.*\n.*\n──/m,
      inputBox: true,
    },
    { state: 'idle', inputBox: true },
    // A menu that the person has opened, above the footer.
    { state: 'idle', screen: /^──.*─\n(?:[~/\\]|[A-Z]:\\).*\n.*%\/\d.*(?:\n.*){0,2}$(?!\n)/m },
  ],
  lastMessage,
  ownCommand: /^\s*[!/]/,
  openTranscript: ({ transcript }) => followJsonLines(transcript, piEntries()),
  resume,
  setup,
};
