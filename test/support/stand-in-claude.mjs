// Draws and writes what Claude Code does, as far as berth reads it, and starts in a moment. Its prompts are:
//
//   SAY 3          answers with that many paragraphs
//   HOLD           works until it gets SIGUSR2, or Escape, which puts the prompt back into the box
//   FAIL           fails
//   SHELL a ;; b   asks to run each command in turn, and runs none
//   RUN command    runs the command unasked, and answers with its output
//   ASK            asks a question
//
// With --trust it first asks whether to trust the folder. With --deaf N it ignores its first N Enters.
// If --resume names no transcript, it starts a new conversation.

import { exec } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const options = {
  trust: { type: 'boolean' },
  deaf: { type: 'string' },
  resume: { type: 'string' },
  model: { type: 'string' },
  continue: { type: 'boolean' },
};
const { values } = parseArgs({ options, allowPositionals: true });
const folder = `${process.env.HOME}/.claude`;
const canResume = existsSync(`${folder}/projects/project/${values.resume}.jsonl`);
const sessionId = canResume ? values.resume : randomUUID();
const RULE = '─'.repeat(60);
const FENCE = '╌'.repeat(60);
let [draft, shown, deafness] = ['', 'Claude Code v2.0.0', Number(values.deaf ?? 0)];
/** Takes the next key, while a dialog is open. */
let onKey;
let onEscape;

function draw(rows, state) {
  const report = state ? `\x1b]7501;state=${state}:app=claude-code\x07` : '';
  process.stdout.write(`\x1b[H\x1b[2J${[...shown.split('\n').slice(-8), ...rows].join('\r\n')}${report}`);
}

const drawBox = (state) => draw(['', RULE, `❯ ${draft.replaceAll('\n', '\r\n  ')}`, RULE, '  ? for shortcuts'], state);

function log(type, content, more) {
  const line = {
    type,
    uuid: randomUUID(),
    timestamp: new Date().toISOString(),
    cwd: process.cwd(),
    message: { content },
    ...more,
  };
  appendFileSync(`${folder}/projects/project/${sessionId}.jsonl`, `${JSON.stringify(line)}\n`);
}

function choose(rows, labels) {
  draw([RULE, ...rows, ...labels.map((label, i) => `${i === 0 ? ' ❯' : '  '} ${i + 1}. ${label}`)], 'blocked');
  return nextKey();
}

const nextKey = () => new Promise((resolve) => (onKey = resolve));

async function askToRun(command) {
  const id = randomUUID();
  log('assistant', [{ type: 'tool_use', id, name: 'Bash', input: { command } }]);
  const rows = [' Bash command', FENCE, ` ${command}`, FENCE, ' Do you want to proceed?'];
  const key = await choose(rows, ['Yes', "Yes, and don't ask again", 'No']);
  const isRefused = key !== '1' && key !== '2';
  log('user', [
    { type: 'tool_result', tool_use_id: id, is_error: isRefused, content: isRefused ? "The user doesn't want to" : '' },
  ]);
  return key;
}

async function askQuestion() {
  const key = await choose([' ☐ DB', '', 'Which database?', ''], ['Postgres', 'SQLite', 'Type something.']);
  if (key !== '3') return key;
  draw([RULE, 'Your answer:']);
  const text = await nextKey();
  draw([RULE, `Your answer: ${text}`]);
  await nextKey();
  return text;
}

async function answerTo(verb, rest) {
  if (verb === 'SAY') return Array.from({ length: Number(rest) }, (_, i) => `Paragraph ${i + 1}.`).join('\n\n');
  if (verb === 'HOLD')
    return Promise.race([once(process, 'SIGUSR2').then(() => 'Released.'), new Promise((stop) => (onEscape = stop))]);
  if (verb === 'ASK') return `You said ${await askQuestion()}.`;
  if (verb === 'RUN')
    return new Promise((resolve) => exec(rest, (_, out, errors) => resolve(`Output: ${out}${errors}`)));
  const keys = [];
  for (const command of verb === 'SHELL' ? rest.split(' ;; ') : []) keys.push(await askToRun(command));
  return `Keys: ${keys.join(' ')}`;
}

async function work(prompt) {
  const [, verb, rest] = /^(\S*) ?(.*)/s.exec(prompt);
  log('user', prompt);
  drawBox('working');
  const text = verb === 'FAIL' ? 'API Error: 400' : await answerTo(verb, rest);
  if (text === undefined) {
    log('user', '[Request interrupted by user]');
    draft ||= prompt;
    return drawBox('idle');
  }
  log('assistant', text, { isApiErrorMessage: verb === 'FAIL' });
  shown = `● ${text.replace(/\n(?=.)/g, '\n  ')}`;
  drawBox(verb === 'FAIL' ? 'error' : 'done');
}

function receive(key) {
  const waiting = onKey;
  onKey = undefined;
  if (waiting) return waiting(key);
  if (key === '\x04') process.exit(0);
  if (key === '\x1b') return onEscape?.();
  if (key !== '\r') draft = key === '\x15' || key === '\x03' ? '' : draft + key.replaceAll('\r', '\n');
  else if (deafness-- <= 0) {
    const prompt = draft;
    draft = '';
    return work(prompt);
  }
  drawBox();
}

for (const name of ['sessions', 'projects/project']) mkdirSync(`${folder}/${name}`, { recursive: true });
writeFileSync(`${folder}/sessions/${process.pid}.json`, JSON.stringify({ sessionId }));
process.stdin.setRawMode(true).setEncoding('utf8');
process.stdin.on('data', (text) => {
  for (const [key, pasted] of text.matchAll(/\x1b\[200~(.*?)\x1b\[201~|./gs)) receive(pasted ?? key);
});
process.stdout.write('\x1b[?1049h\x1b[?2004h');
if (values.trust) await choose([' Trust this folder?'], ['Yes', 'No']);
drawBox('idle');
