// A table of small documents that are all kept in memory, in insertion order.

import { BerthError, messageOf } from '../../../protocol/errors.ts';
import type { Database } from './database.ts';
import type { DocumentTable } from './tables.ts';

export class DocumentStore<Item extends { id: string }> {
  private readonly items: Map<string, Item>;
  /** Rises with each change, so that what is computed from the items can be kept until then. */
  revision = 0;

  constructor(
    private readonly database: Database,
    private readonly table: DocumentTable,
  ) {
    this.items = database.documents(table);
  }

  all(): Item[] {
    return [...this.items.values()];
  }

  get(id: string): Item | undefined {
    return this.items.get(id);
  }

  /** Throws, and changes nothing, if the write to disk fails. Use it for a change that is confirmed to a caller. */
  put(item: Item): Item {
    const sql = `INSERT INTO ${this.table} VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record`;
    this.write(sql, item.id, JSON.stringify(item));
    this.remember(item);
    return item;
  }

  delete(id: string): void {
    this.write(`DELETE FROM ${this.table} WHERE id = ?`, id);
    this.forget(id);
  }

  /** Updates memory even if the write to disk fails. */
  putBestEffort(item: Item): Item {
    try {
      this.put(item);
    } catch {
      this.remember(item);
    }
    return item;
  }

  /** Deletes from memory even if the write to disk fails. */
  deleteBestEffort(id: string): void {
    try {
      this.delete(id);
    } catch {
      this.forget(id);
    }
  }

  private remember(item: Item): void {
    this.items.set(item.id, item);
    this.revision++;
  }

  private forget(id: string): void {
    this.items.delete(id);
    this.revision++;
  }

  private write(sql: string, ...values: string[]): void {
    try {
      this.database.prepare(sql).run(...values);
    } catch (error) {
      throw new BerthError(
        'storage_failed',
        `This cannot be stored: ${messageOf(error)}. Free some space, and try again.`,
      );
    }
  }
}
