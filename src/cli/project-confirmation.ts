// Shows a berth.toml that is new or has changed, and asks the person at the keyboard to confirm it.

import { printable, unmistakable } from '../common/text.ts';
import { BerthError, type ProjectFile } from '../protocol/errors.ts';
import type { Invocation } from './invocation.ts';

/** Each line has a margin, so that none can pass for berth's own words. */
function listing({ text }: ProjectFile): string {
  const lines = unmistakable(text.replaceAll('\t', '  ').replace(/\n$/, '')).split('\n');
  return lines.map((line, index) => `${`${index + 1}`.padStart(4)} | ${line}`.trimEnd()).join('\n');
}

/** Makes a call that may run something from a berth.toml. `yes` confirms the first text that is shown, and no other. */
export async function withConfirmedProject<Answer>(
  invocation: Invocation,
  yes: boolean | undefined,
  call: () => Promise<Answer>,
): Promise<Answer> {
  const { client, isJson, isInteractive } = invocation;
  let shown: ProjectFile | undefined;
  for (;;) {
    try {
      if (shown) await client.confirmProject({ ...shown, callerEnv: invocation.caller().callerEnv });
      return await call();
    } catch (thrown) {
      const { code, message, file } = BerthError.from(thrown);
      if (!file || (yes && shown)) throw thrown;
      shown = file;
      if (!isJson) process.stderr.write(`${printable(message)}\n\n${listing(file)}\n\n`);
      if (yes) continue;
      if (!isInteractive || isJson) {
        const advice = 'Run this in a terminal to be asked, or read the file and give --yes.';
        throw new BerthError(code, `${isJson ? message : 'Nothing was started.'} ${advice}`, undefined, file);
      }
      const { confirm } = await import('./prompts.ts');
      if (!(await confirm('Allow berth to run this?'))) throw new BerthError('cancelled', 'Nothing was started.');
    }
  }
}
