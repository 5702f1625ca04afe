// The texts of berth.toml that a person has confirmed, for each project. Only digests are stored, since a file may hold
// secrets. Earlier texts stay confirmed, because each branch may have its own.

import type { Actor } from '../../protocol/schemas.ts';
import { publicActor } from '../base/principal.ts';
import type { DocumentStore } from '../base/storage/document-store.ts';

const MAX_CONFIRMATIONS = 2000;

interface Confirmation {
  id: string;
  /** The project's directory in its repository's main checkout. */
  project: string;
  digest: string;
  confirmedAt: string;
  confirmedBy: Actor;
}

const idOf = (project: string, digest: string): string => `${digest} ${project}`;

export class Confirmations {
  constructor(private readonly store: DocumentStore<Confirmation>) {}

  has(project: string, digest: string): boolean {
    return this.store.get(idOf(project, digest)) !== undefined;
  }

  hasAny(project: string): boolean {
    return this.store.all().some((one) => one.project === project);
  }

  add(project: string, digest: string, person: Actor): void {
    const { store } = this;
    const confirmedAt = new Date().toISOString();
    store.put({ id: idOf(project, digest), project, digest, confirmedAt, confirmedBy: publicActor(person) });
    for (const { id } of store.all().slice(0, -MAX_CONFIRMATIONS)) store.deleteBestEffort(id);
  }
}
