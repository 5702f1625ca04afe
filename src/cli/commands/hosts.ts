// The verbs for other machines, with their flags and their help.

import { type Command, Option } from 'commander';
import { duration } from '../arguments.ts';
import type { Definer, DefineSubcommand, Verbs } from './definer.ts';

const hostVerbs: Verbs = () => import('../verbs/hosts.ts');

function ofWorkspace(command: Command): Command {
  return command
    .option('--workspace <directory>', 'a directory of the workspace (default: the current one)')
    .option('--on <host>', 'the host that --workspace is on (default: local)');
}

function defineSubcommands(verb: DefineSubcommand): void {
  verb('list', 'list hosts, and the reason why any is not online', 'berth host');
  verb(
    'add <name> <target> [ssh-arguments...]',
    'add a machine as a host, using your own ssh',
    'berth host add box user@box',
    'berth host add box user@box --command /opt/berth/bin/berth -- -p 2222',
  )
    .usage('[options] <name> <target> [-- ssh arguments...]')
    .option('--command <words>', 'the shell command that runs berth on the host (default: berth)')
    .option('--pin <reason>', 'forbid switching a workspace to or from this host, for this reason');
  verb('reconnect <name>', 'reconnect to a host now, using your SSH agent', 'berth host reconnect box');
  verb(
    'remove <name>',
    'remove a host until you add or accept it again; its terminals keep running',
    'berth host remove box',
  ).alias('rm');

  verb(
    'join <urls...>',
    'join a NATS broker, as a host or as a gateway',
    'berth host join tls://broker.example.com --creds laptop.creds --gateway',
    'berth host join tls://broker.example.com --creds box.creds --name box --trust gw_…',
  )
    .option('--name <name>', "join as a host of this name (default without --gateway: the machine's name)")
    .option('--gateway', 'join as a gateway, which reaches the other hosts on the broker')
    .option(
      '--trust <key>',
      'let the gateway with this public key use this host; may be repeated',
      (key, keys: string[] = []) => [...keys, key],
    )
    .option('--creds <file>', 'sign in to the broker with this NATS credentials file')
    .option('--nkey <file>', 'sign in to the broker with the NKey seed in this file')
    .option('--tls-ca <file>', "the certificate of the authority that signed the broker's certificate")
    .option('--tls-cert <file>', 'a client certificate to present to the broker')
    .option('--tls-key <file>', 'the private key of the client certificate');
  verb('leave', 'leave the NATS broker, and forget its hosts', 'berth host leave');
  verb(
    'key [name]',
    "print this machine's public key, or the key that is expected of a host on the broker",
    'berth host key',
    'berth host key box',
  );
  verb(
    'accept <name> [key]',
    'accept the public key of a host on the broker, or bring back a removed host',
    'berth host accept box gw_…',
    'berth host accept box',
  );
  verb('trust <key>', 'let a gateway on the broker use this host', 'berth host trust gw_… --name laptop')
    .option('--name <name>', "the gateway's name in berth token list")
    .addOption(
      new Option(
        '--scope <scope>',
        'whether the gateway may only watch, or also type and run commands (default: exec)',
      ).choices(['observe', 'exec']),
    )
    .option('--expires <duration>', 'how long the gateway is trusted (default: ten years)', duration);

  ofWorkspace(
    verb(
      'switch <host> [directory]',
      'continue a workspace on another host',
      "berth host switch box '~/src/app'",
      'berth host switch local --end-old',
    ),
  ).option('--end-old', 'end the old terminals without asking');
  ofWorkspace(
    verb(
      'map <host> <directory>',
      "record a workspace's directory on another host, without switching to it",
      'berth host map box /srv/app',
    ),
  );
}

export function defineHostCommands({ program, verb, verbOf }: Definer): void {
  const host = program
    .command('host')
    .description('add other machines, and switch a workspace to one')
    .addHelpText(
      'after',
      '\nExamples:\n  berth host add box user@box\n  berth open --host box\n  berth attach box/web',
    );
  defineSubcommands((usage, description, ...examples) => verbOf(host, usage, hostVerbs, description, examples));
  verb('stdio', hostVerbs, "carry a gateway's link on standard input and output; host add runs this over ssh").option(
    '--no-start',
    'do not start the daemon',
  );
}
