// One store with a copy of each launch that has exited and will not change again. Exited terminals thus outlive their
// keeper too, and a thousand of them take one descriptor.

import { concat } from '../common/bytes.ts';
import type { SharedMemory } from '../platform/platform.ts';
import { Codec } from '../protocol/frames.ts';
import { type Extent, Store } from './store.ts';

interface ArchiveRecords {
  /** Always the first. */
  archive: object;
  /** Body: the records of a launch. */
  archived: { key: string };
  released: { key: string };
}

/** Later keepers read these. No tag is one of a launch's records, so the first record tells the two kinds of store apart. */
const records = new Codec<ArchiveRecords>({ archive: 101, archived: 102, released: 103 });
const HEADER = records.encode('archive', {});

export class Archive {
  private readonly extents = new Map<string, Extent>();

  private constructor(private readonly store: Store) {
    for (const extent of store.extents()) {
      const record = records.decode(store.view(extent));
      if (record?.kind === 'archived') this.extents.set(record.header.key, extent);
      else if (record?.kind === 'released') this.extents.delete(record.header.key);
    }
  }

  static create(memory: SharedMemory | undefined): Archive {
    const store = Store.create(memory);
    store.append(HEADER);
    return new Archive(store);
  }

  /** Undefined if the store is that of a launch. */
  static recover(store: Store): Archive | undefined {
    const [first] = store.extents();
    return first && records.decode(store.view(first))?.kind === 'archive' ? new Archive(store) : undefined;
  }

  get descriptors(): number[] {
    return this.store.descriptors;
  }

  get keys(): string[] {
    return [...this.extents.keys()];
  }

  add(key: string, launch: Store): void {
    const frames = Array.from(launch.extents(), (extent) => launch.view(extent));
    this.extents.set(key, this.store.append(records.encode('archived', { key }, concat(frames))));
  }

  /** Returns a new store with what the launch's own held. */
  extract(key: string, memory: SharedMemory | undefined): Store {
    const store = Store.create(memory);
    const extent = this.extents.get(key);
    const frames = extent && records.decode(this.store.view(extent))?.body;
    if (frames) store.append(frames);
    return store;
  }

  release(key: string): void {
    if (this.extents.delete(key)) this.store.append(records.encode('released', { key }));
  }

  /** Gives back the memory of released launches, once they take more than the others. */
  compactIfWasteful(): void {
    const kept = [...this.extents.values()];
    if (this.store.size <= 2 * kept.reduce((sum, { length }) => sum + length, HEADER.length)) return;
    this.store.rewrite([HEADER, ...kept]);
    this.store.trim();
  }
}
