// The verbs that drive a terminal from a script, and tell what ran in it, with their flags and their help.

import { Argument, Option } from 'commander';
import { assignments, count, duration, factor, lineRange, size } from '../arguments.ts';
import { time } from '../times.ts';
import type { Definer, Verbs } from './definer.ts';

const scriptVerbs: Verbs = () => import('../verbs/scripts.ts');
const searchVerbs: Verbs = () => import('../verbs/search.ts');
const uploadVerbs: Verbs = () => import('../verbs/upload.ts');
const journalVerbs: Verbs = () => import('../verbs/journal.ts');
const execVerbs: Verbs = () => import('../verbs/exec.ts');
const recordVerbs: Verbs = () => import('../verbs/recordings.ts');

export function defineScriptingCommands({ verb }: Definer): void {
  verb(
    'read <terminal>',
    scriptVerbs,
    "print a terminal's text",
    'berth read web',
    "berth read web --scrollback --grep 'error|warning'",
  )
    .option('--scrollback', 'include the history, and join wrapped lines')
    .option(
      '--since <sequence>',
      'print only the output after this position, which read, write and get give with --json',
      count,
    )
    .option('--until <sequence>', 'with --since: stop at this position', count)
    .option('--lines <from-to>', 'print only this range of lines, such as 10-20', lineRange)
    .option('--grep <regexp>', 'print only the lines that match')
    .option('--ansi', 'keep colours and links');

  verb(
    'search <text>',
    searchVerbs,
    'find text in the screens and histories of all terminals; exit with 1 if there is none',
    'berth search EADDRINUSE',
    "berth search --regex 'localhost:\\d+' --here",
  )
    .option('--regex', 'take the text as a regular expression')
    .option('--match-case', 'tell upper case from lower case')
    .option('--here', "only in this project's terminals")
    .option('-t, --terminal <terminal>', 'only in this terminal')
    .option('--host <host>', "only in this host's terminals")
    .option(
      '-n, --limit <count>',
      'how many hits to print, up to 5000; each terminal gives its newest (default: 200)',
      count,
    );

  verb(
    'write <terminal> <text>',
    scriptVerbs,
    'type text into a terminal; with - as the text, type standard input',
    "berth write repl '1 + 1' --enter",
    'berth write repl - --paste < script.py',
  )
    .option('--enter', 'press Enter after the text')
    .option('--paste', 'send the text as a paste');

  verb(
    'keys <terminal> <keys...>',
    scriptVerbs,
    'press named keys in a terminal',
    'berth keys web C-c Up Enter',
    'berth keys notes Esc : w q Enter',
  );

  verb(
    'upload <terminal> <files...>',
    uploadVerbs,
    "copy files to a terminal's host, type their paths there, and print them",
    'berth upload fix screenshot.png',
    'berth upload box/dev report.pdf data.csv --no-type',
  ).option('--no-type', 'only copy the files and print their paths');

  verb(
    'wait <terminal...>',
    scriptVerbs,
    'wait for one condition in a terminal, or in the first of several; exit with 124 on a timeout',
    "berth wait web --text 'listening on \\d+'",
    'berth wait build --exit --timeout 10m',
    'berth wait fix docs --status done,blocked --timeout 1h',
  )
    .option('--text <regexp>', 'wait until matching text is on the screen, or arrives')
    .option('--since <sequence>', 'with --text: match only the output after this position', count)
    .option('--idle <duration>', 'wait until there has been no output for this long', duration)
    .option('--exit', 'wait until the program exits')
    .option('--prompt', 'wait until the shell is at its prompt')
    .option(
      '--status <statuses>',
      'wait for one of these, joined by commas: idle, working, blocked, maybe_blocked, done, error',
    )
    .option('--all', 'wait until each of the terminals has met the condition')
    .option('--timeout <duration>', 'give up after this long; 0 for no limit (default: 30s)', duration);

  verb(
    'exec <line...>',
    execVerbs,
    'run a shell line, print its output and exit with its code',
    "berth exec -- 'make test | tail'",
    'berth exec --in dev --timeout 10m -- make',
    'berth exec --no-tty -- gzip < notes > notes.gz',
  )
    .usage('[options] -- line')
    .option('--in <terminal>', "run the line at this terminal's prompt (default: in a fresh terminal)")
    .option(
      '--timeout <duration>',
      'return after this long, and leave the command running; 0 for no limit (default: 30s)',
      duration,
    )
    .option(
      '--max-output <size>',
      'cut the output to this size, keeping its start and end (default: all; with --json, 16KiB)',
      size,
    )
    .option('--host <host>', "the host of the fresh terminal (default: the workspace's host)")
    .option('--cwd <directory>', 'the directory of the fresh terminal (default: the current one)')
    .option('-e, --env <name=value>', 'set an environment variable in the fresh terminal; may be repeated', assignments)
    .option('--visible', 'keep the fresh terminal in lists after the command has ended')
    .option('--no-tty', 'run the command on pipes, so that standard input, output and error pass byte for byte');

  verb(
    'journal',
    journalVerbs,
    'list the commands that ran, newest first',
    'berth journal --failed --since yesterday',
    'berth journal --format csv > journal.csv',
  )
    .option('-t, --terminal <terminal>', "only this terminal's commands")
    .option('--workspace <directory>', "only the commands of this directory's workspace")
    .option('--host <host>', "only this host's commands")
    .option('--actor <actor>', 'only the commands of this actor: person, agent, or a name')
    .option('--failed', 'only the commands that failed')
    .option('--text <text>', 'only the commands that contain this text')
    .option(
      '--since <time>',
      'only the commands that started since this time, such as 2h, yesterday or 2026-03-31',
      time,
    )
    .option('--until <time>', 'only the commands that started before this time', time)
    .option('-n, --limit <count>', 'how many commands to list; 0 for all (default: 50, or all with --format)', count)
    .option('--before <id>', 'only the commands older than the row with this id, for the next page', count)
    .option('-f, --follow', 'keep running, and print each command as it ends')
    .addOption(new Option('--format <format>', 'export the commands in this format').choices(['jsonl', 'csv']));

  verb(
    'quote <terminal>',
    journalVerbs,
    'print the last command and its output as Markdown',
    'berth quote dev',
    'berth quote dev --lines 120-160',
  ).option('--lines <from-to>', 'quote these lines of read --scrollback instead; -20 is the last 20', lineRange);

  verb(
    'record',
    recordVerbs,
    'record a terminal, and play recordings',
    'berth record start dev',
    'berth record export dev -o demo.cast',
    'berth record play demo.cast --speed 2',
  )
    .addArgument(new Argument('<action>').choices(['start', 'stop', 'list', 'export', 'play']))
    .argument('[target]', "a terminal or a recording's id; play also takes a file")
    .option('-o, --output <file>', 'with export: write the recording to this file (default: standard output)')
    .option('--speed <factor>', 'with play: multiply the speed by this factor', factor)
    .option('--from <duration>', 'with play: start this far into the recording', duration)
    .option('--idle-limit <duration>', 'with play: shorten longer pauses to this (default: 2s)', duration);
}
