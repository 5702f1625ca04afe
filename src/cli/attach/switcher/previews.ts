// The screens that the switcher previews. They are read, not attached to, so no terminal is resized or marked as read.

import type { Client } from '../../../client/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { hostOf } from '../../../protocol/names.ts';
import type { Reading } from '../../../protocol/schemas.ts';

/** A screen, or why there is none. */
export type Preview = Pick<Reading, 'text' | 'cursor' | 'alternate'> | string;

/** Holding a key down must not pile up requests for a slow host. */
const MAX_READS_FOR_HOST = 4;

export class Previews {
  private readonly known = new Map<string, Preview>();
  private readonly reading = new Set<string>();

  constructor(
    private readonly client: Pick<Client, 'read'>,
    private readonly onChange: () => void,
  ) {}

  get(id: string): Preview | undefined {
    return this.known.get(id);
  }

  refresh(id: string): void {
    const fromHost = [...this.reading].filter((other) => hostOf(other) === hostOf(id));
    if (this.reading.has(id) || fromHost.length >= MAX_READS_FOR_HOST) return;
    this.reading.add(id);
    void this.client
      .read(id, { ansi: true })
      .catch(messageOf)
      .then((preview) => {
        this.reading.delete(id);
        this.known.set(id, preview);
        this.onChange();
      });
  }
}
