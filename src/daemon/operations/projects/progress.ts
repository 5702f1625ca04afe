// The state of each terminal during one `up` or `down`. Every change is published as an event.

import { LOCAL_HOST } from '../../../protocol/names.ts';
import type { ProjectResult, ProjectStep } from '../../../protocol/projects.ts';
import type { EventLog } from '../../base/event-log.ts';
import type { WorkspaceRef } from '../../base/principal.ts';

export type StepChange = Partial<ProjectStep> & Pick<ProjectStep, 'state'>;

const WAITING = { state: 'waiting', terminal: null, message: null, changed: false, error: null } as const;

export class Progress {
  private readonly steps = new Map<string, ProjectStep>();

  constructor(
    private readonly events: EventLog,
    private readonly place: WorkspaceRef,
    private readonly about: { root: string; requestId: string | undefined },
  ) {}

  get result(): ProjectResult {
    const terminals = [...this.steps.values()];
    return { host: LOCAL_HOST, root: this.about.root, ok: !terminals.some(({ error }) => error), terminals };
  }

  set(name: string, change: StepChange): void {
    const step = { name, ...WAITING, lastLines: [], ...this.steps.get(name), message: null, ...change };
    this.steps.set(name, step);
    // Events are stored, and output never is.
    const data = { ...this.about, ...step, lastLines: [] };
    this.events.publish('project.progress', { ...this.place, terminal: null }, data);
  }
}
