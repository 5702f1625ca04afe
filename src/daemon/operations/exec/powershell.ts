// PSReadLine has no bracketed paste, and any key may be bound to anything. So the hook takes a line from a file.

import { BerthError, messageOf } from '../../../protocol/errors.ts';
import type { Paths } from '../../../protocol/paths.ts';
import { writePowerShellLine } from '../../commands/shell-integration.ts';
import type { Terminal } from '../../terminals/terminal.ts';

export function keysForPowerShell({ record }: Terminal, line: string, paths: Paths): Buffer {
  try {
    return Buffer.from(writePowerShellLine(paths, record.id, line, 'script'));
  } catch (error) {
    throw new BerthError(
      'storage_failed',
      `Cannot write to ${paths.run} what PowerShell is to run: ${messageOf(error)}.`,
    );
  }
}
