// The journal and recordings outlive terminals, so there a name also means one that is gone or has been renamed.

import type { Recording } from '../../protocol/activity.ts';
import { hostOf, LOCAL_HOST, withoutHost } from '../../protocol/names.ts';
import { type AccessScope, type Call, isAdmitted } from '../base/principal.ts';
import type { JournalFilter, JournalStore } from '../commands/journal-store.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Router } from '../hosts/router.ts';
import { chooseByName, isSameWorkspace, type NameCandidate } from '../terminals/names.ts';
import type { Registry } from '../terminals/registry.ts';

/** `reference` is an id or a name of this host's. */
export function journalFilter(
  registry: Registry,
  store: JournalStore,
  reference: string | undefined,
  scope: AccessScope,
): JournalFilter {
  const admitted = registry.all().flatMap(({ record: { id } }) => (isAdmitted(scope, id) ? id : []));
  const fence = { workspace: scope.workspace ?? undefined, profile: scope.profile ?? undefined, admitted };
  if (reference === undefined) return fence;
  if (registry.withId(reference, scope) || store.query({ ...fence, terminal: reference, limit: 1 }).length > 0)
    return { ...fence, terminal: reference };
  const present = registry.named(reference, scope);
  const near = scope.workspace ?? scope.near;
  // A terminal in the caller's workspace always wins, so the slow search of the journal is then skipped.
  const isSettled = present.some(({ workspace }) => workspace === near);
  const past = isSettled
    ? []
    : store.lastNamed(reference, fence).map((one): NameCandidate => ({ ...one, state: 'past' }));
  const chosen = chooseByName(reference, [...past, ...present], near);
  if (!chosen) return { ...fence, name: reference };
  const { id, state, workspace, profile } = chosen;
  return state === 'past' ? { workspace, profile, name: reference } : { ...fence, terminal: id };
}

/** Returns the recordings that an id or a name stands for. `all` is newest first. The id may be a recording's. */
export function recordingsOf(
  { registry, router, fleet }: { registry: Registry; router: Router; fleet: Fleet },
  call: Call,
  reference: string,
  all: Recording[],
): Recording[] {
  const name = withoutHost(reference);
  const identified = all.filter(({ id, terminal }) => [id, terminal].includes(reference));
  if (identified.length > 0) return identified;
  const host = reference.includes('/') ? hostOf(reference) : (router.terminal(call, name)?.host.name ?? LOCAL_HOST);
  const there = all.filter(({ terminal }) => hostOf(terminal) === host);
  const named = there.filter((one) => one.name === name);
  const past = named.toReversed().map((one): NameCandidate => ({ ...one, id: one.terminal, state: 'past' }));
  const present =
    host === LOCAL_HOST
      ? registry.named(name, call.scope)
      : fleet.remoteTerminals(call).filter((one) => one.host === host && one.name === name);
  const chosen = chooseByName<NameCandidate>(reference, [...past, ...present], fleet.scopeOn(call, host)?.near);
  return chosen ? named.filter((one) => isSameWorkspace(one, chosen)) : [];
}
