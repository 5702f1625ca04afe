// The verbs for the daemon and its settings, with their flags and their help.

import { Argument } from 'commander';
import { count } from '../arguments.ts';
import type { Definer, Verbs } from './definer.ts';

const listVerbs: Verbs = () => import('../verbs/lists.ts');
const systemVerbs: Verbs = () => import('../verbs/system.ts');
const serviceVerbs: Verbs = () => import('../verbs/service.ts');
const completionVerbs: Verbs = () => import('../verbs/completion.ts');

export function defineSystemCommands({ verb }: Definer): void {
  verb('status', systemVerbs, 'describe the daemon and its keepers', 'berth status');
  verb('events', listVerbs, 'print events as they happen', 'berth events', 'berth events --json --after 0').option(
    '--after <id>',
    'first print the stored events after this id',
    count,
  );
  verb(
    'daemon',
    systemVerbs,
    'start or stop the daemon; no terminal ends',
    'berth daemon restart',
    'berth daemon run',
  ).addArgument(
    new Argument('<action>', 'what to do; run keeps the daemon in the foreground').choices([
      'start',
      'stop',
      'restart',
      'run',
    ]),
  );
  verb(
    'service',
    serviceVerbs,
    'have systemd or launchd start the daemon; no terminal ends',
    'berth service install',
    'berth service remove',
  ).addArgument(new Argument('<action>').choices(['install', 'remove']));
  verb('shutdown', systemVerbs, 'end every terminal, and berth itself', 'berth shutdown --force').option(
    '--force',
    'do not ask for confirmation, and give programs no time to clean up',
  );
  verb(
    'config',
    systemVerbs,
    'show or check the settings',
    'berth config',
    'berth config get limits.viewers',
    '$EDITOR "$(berth config path)"',
  )
    .addArgument(new Argument('[action]').choices(['show', 'get', 'path', 'check']).default('show'))
    .argument('[key]', 'with get: the setting to print, such as limits.viewers');
  verb(
    'push',
    systemVerbs,
    'send a test notification to your phone and your other devices',
    'berth push test',
  ).addArgument(new Argument('<action>').choices(['test']));
  verb(
    'doctor',
    systemVerbs,
    'check the installation, or one terminal',
    'berth doctor',
    'berth doctor --terminal web',
  ).option(
    '-t, --terminal <terminal>',
    'diagnose this terminal, from its program to its viewers, without any screen content',
  );
  verb(
    'completion',
    completionVerbs,
    'print a shell completion script',
    'source <(berth completion bash)',
    'berth completion fish | source',
    'berth completion powershell | Out-String | Invoke-Expression',
  ).addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish', 'powershell']));
  verb('complete [words...]', completionVerbs, 'print the completions of a command line, for the completion scripts');
}
