// Starting and stopping a recording. Each is a note in the terminal's log, so replay does it at the same byte.

import { randomBytes } from 'node:crypto';
import type { Recording } from '../../protocol/activity.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { Note } from '../terminals/witness.ts';

/** Starting one that is on gives that one. */
export function switchRecording(terminal: Terminal, on: boolean): Promise<Recording> {
  const { library } = terminal.services;
  return terminal.lifecycle.run(async () => {
    const pipeline = terminal.running();
    await pipeline.replayed();
    const { witness, link, key } = pipeline;
    const current = witness.recording;
    if (!on && !current)
      throw new BerthError('not_recording', `${terminal.record.name} is not being recorded. See: berth record list`);
    const id = current ?? `r${randomBytes(4).toString('hex')}`;
    if (on !== Boolean(current)) {
      if (on) library.add(id, terminal.subject, terminal.record.name);
      await link.call('note', { key, note: { recording: { id, on } } satisfies Note });
      await pipeline.until(() => library.find(id)?.state !== 'recording' || (on && witness.recording === id));
      if (witness.recording !== id) library.end(id, null);
    }
    return library.find(id) as Recording;
  });
}
