// Shell completion. The scripts only ask `berth complete`, so they stay right as berth changes and terminals come and go.

import type { Command } from 'commander';
import { fullName, sharesName } from '../../protocol/names.ts';
import type { Invocation } from '../invocation.ts';

const SCRIPTS = {
  bash: `_berth() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(berth complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _berth berth`,
  zsh: `#compdef berth
_berth() {
  local -a found
  found=(\${(f)"$(berth complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _berth ]]; then _berth "$@"; else compdef _berth berth; fi`,
  fish: `complete -c berth -f -a '(berth complete -- (commandline -opc)[2..-1] (commandline -ct | string collect -a) 2>/dev/null)'`,
  // Windows PowerShell drops an empty argument, and takes a bare `--` for itself.
  powershell: `Register-ArgumentCompleter -Native -CommandName berth, berth.cmd -ScriptBlock {
  param($typed, $command, $cursor)
  $PSNativeCommandArgumentPassing = 'Legacy'
  $words = @($command.CommandElements | Select-Object -Skip 1 |
    Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { if ($_.Value) { $_.Value } else { "$_" } })
  $words += if ($typed) { $typed } else { '""' }
  $berth = @(Get-Command berth -CommandType Application)[0]
  & $berth complete '--' @words 2>$null | ForEach-Object {
    if ($_ -match '^[\\w./-]+$') { $_ }
    else { "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($_) + "'" }
  }
}`,
};

/** A name that several workspaces use is offered only for the caller's workspace. Other terminals are offered by id. */
async function terminalWords({ client, options: { here } }: Invocation): Promise<string[]> {
  const all = await client.list();
  const shared = new Set(all.flatMap((terminal) => (sharesName(terminal, all) ? terminal.id : [])));
  const own = shared.size > 0 && here !== undefined ? await client.list({ workspaceOf: here }) : [];
  for (const terminal of own) if (!sharesName(terminal, own)) shared.delete(terminal.id);
  return all.map((terminal) => (shared.has(terminal.id) ? terminal.id : fullName(terminal)));
}

async function entryWords({ client, here }: Invocation): Promise<string[]> {
  const project = await client.project({ cwd: here }).catch(() => undefined);
  return project?.terminals.map(({ name }) => name) ?? [];
}

/** The arguments whose values the daemon knows, by their names. */
const LOOKED_UP: Record<string, (invocation: Invocation) => Promise<string[]>> = {
  terminal: terminalWords,
  entry: entryWords,
};

async function candidates(invocation: Invocation, program: Command, words: string[]): Promise<readonly string[]> {
  const help = program.createHelp();
  const [verb, ...rest] = words.slice(0, -1);
  const command = program.commands.find((one) => [one.name(), ...one.aliases()].includes(verb ?? ''));
  if (rest.includes('--')) return [];
  if (command?.commands.length) return candidates(invocation, command, words.slice(1));
  if (words.at(-1)?.startsWith('-'))
    return [...help.visibleOptions(command ?? program).flatMap(({ long }) => long ?? []), '--json'];
  if (!command) return help.visibleCommands(program).map((one) => one.name());

  const valued = (word: string | undefined): Command['options'][0] | undefined =>
    command.options.find(
      ({ long, short, required }) => required && word !== undefined && (word === long || word === short),
    );
  const awaited = valued(rest.at(-1));
  if (awaited) return awaited.argChoices ?? [];
  const given = rest.filter((word, index) => !word.startsWith('-') && !valued(rest[index - 1]));
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[given.length] ?? (last?.variadic ? last : undefined);
  const wordsOf = LOOKED_UP[argument?.name() ?? ''];
  if (!wordsOf) return argument?.argChoices ?? [];
  // Pressing Tab starts no daemon.
  const known = (await invocation.transport.isListening()) ? await wordsOf(invocation) : [];
  return known.filter((word) => !given.includes(word));
}

export async function completion(_invocation: Invocation, shell: keyof typeof SCRIPTS): Promise<void> {
  process.stdout.write(`${SCRIPTS[shell]}\n`);
}

/** `words` are those after `berth`, up to the one being typed. */
export async function complete(
  invocation: Invocation,
  words: string[],
  _options: object,
  { parent }: Command,
): Promise<void> {
  const found = parent ? await candidates(invocation, parent, words) : [];
  const matching = [...new Set(found)].filter((word) => word.startsWith(words.at(-1) ?? ''));
  invocation.report(matching, matching.join('\n'));
}
