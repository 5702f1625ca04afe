// A whole file of berth's. Its last line has a digest of the rest, so any version on any machine can tell that the user
// has not changed it. Pure.

import { createHash } from 'node:crypto';
import type { OwnFile } from '../../agents/setup.ts';
import type { Edited, Step } from './settings.ts';

function stamped(file: string, content: string): string {
  const digest = createHash('sha256').update(content).digest('hex').slice(0, 12);
  const stamp = `Written by berth setup (${digest}), which leaves this file alone once you change it.`;
  return content + (file.endsWith('.md') ? `<!-- ${stamp} -->\n` : `// ${stamp}\n`);
}

export function editOwnFile({ purpose, file, content }: OwnFile, text: string | undefined, remove: boolean): Edited {
  const wanted = remove ? undefined : stamped(file, content);
  const current = text?.replaceAll('\r\n', '\n');
  const steps = (action: Step['action'], detail = 'the whole file'): Step[] => [{ purpose, action, detail }];
  if (current === wanted) return { text, steps: steps('none') };
  if (current === undefined) return { text: wanted, steps: steps('add') };
  const isOwn = current === stamped(file, current.replace(/.*\n$/, ''));
  if (!isOwn) return { text, steps: steps('keep', 'the file is your own') };
  return { text: wanted, steps: steps(remove ? 'remove' : 'update') };
}
