// The verbs that let browsers, guests and agents in, with their flags and their help.

import { Argument, Option } from 'commander';
import { count, duration } from '../arguments.ts';
import type { Definer, Verbs } from './definer.ts';

const accessVerbs: Verbs = () => import('../verbs/access.ts');
const webVerbs: Verbs = () => import('../verbs/web.ts');

export function defineAccessCommands({ verb }: Definer): void {
  verb(
    'web',
    webVerbs,
    'turn the web app on, and sign a browser in',
    'berth web',
    'berth web --host 0.0.0.0 --cert cert.pem --key key.pem',
    'berth web --port 7717 --url https://example.com/berth/',
    'berth web stop',
  )
    .addArgument(new Argument('[action]').choices(['start', 'stop']).default('start'))
    .option('--no-open', 'print the sign-in link, and do not open a browser')
    .option('--qr', 'also show the link as a QR code, for a phone')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--port <port>', 'the port to listen on (default: one that berth picks for this installation)', count)
    .option('--url <url>', 'the URL at which people reach the app, if that is through a proxy')
    .option('--cert <file>', 'serve HTTPS with this certificate')
    .option('--key <file>', 'the private key of the certificate')
    .option('--insecure-http', 'allow plain HTTP on an address that other machines can reach');
  verb(
    'share <terminal>',
    webVerbs,
    'create a link that lets a guest see one terminal',
    'berth share web',
    'berth share web --name reviewer --control --expires 15m',
  )
    .option('--name <name>', 'the name that the guest is shown by (default: guest)')
    .option('--control', 'let the guest type as well as watch')
    .option('--expires <duration>', 'how long the link lasts (default: 1h)', duration)
    .option('--qr', 'also show the link as a QR code');
  verb(
    'mcp',
    accessVerbs,
    'run an MCP server for an agent, on standard input and output',
    'claude mcp add berth -- berth mcp',
  )
    .option(
      '--workspace <directory>',
      'limit the agent to this directory (default: the workspace that the server starts in)',
    )
    .option('--name <name>', "the name that the agent is shown by (default: the MCP client's name)")
    .option(
      '--client-timeout <duration>',
      "how long the client waits for a tool's result, so that each call returns sooner (default: that of a known client, or 60s)",
      duration,
    )
    .option('--skill', 'print the skill file that teaches an agent to use berth, and exit');
  verb(
    'token',
    accessVerbs,
    'create, list and revoke access tokens',
    'berth token create sandbox --agent --scope exec --expires 7d',
    'berth token revoke sandbox',
  )
    .addArgument(new Argument('[action]').choices(['list', 'create', 'revoke']).default('list'))
    .argument('[name]', "the token's name; revoke also takes its id")
    .addOption(
      new Option(
        '--scope <scope>',
        'whether the token may only watch, or also type and run commands (default: observe)',
      ).choices(['observe', 'exec']),
    )
    .option('--agent', "create an agent's token, which is limited to one workspace and whose commands need approval")
    .option('--person <name>', 'create the token for this person (default: for you, on another device)')
    .option('--workspace <directory>', 'limit the token to this directory (default for an agent: the current one)')
    .option('--expires <duration>', 'how long the token lasts (default: 30d)', duration);
  verb(
    'profile',
    accessVerbs,
    'manage profiles, which keep sets of terminals apart',
    'berth profile create work',
    'berth profile use work',
  )
    .addArgument(new Argument('[action]').choices(['list', 'create', 'use', 'archive', 'restore']).default('list'))
    .argument('[name]', "the profile's name")
    .option('--force', 'with archive: do not ask for confirmation');
}
