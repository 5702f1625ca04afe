// The route for the changes in a terminal's checkout.

import { diffRequestSchema, diffSchema } from '../../protocol/diff.ts';
import { retryable } from '../base/principal.ts';
import type { TerminalDiffer } from '../operations/diff.ts';
import type { Registry } from '../terminals/registry.ts';
import { type App, post } from './context.ts';

export function diffRoute(app: App, registry: Registry, differ: TerminalDiffer): void {
  post(
    app,
    [
      '/terminals/:terminal/diff',
      'exec',
      "Get the changes in a terminal's checkout since its branch's base, untracked files included",
    ],
    [diffRequestSchema, diffSchema],
    (reference, body, call) => differ.diff(registry.find(reference, call.scope), body, retryable(call, body)),
  );
}
