// The routes that copy a file to a terminal's host. They are for people only: an agent's file would pass no approval.
// They type nothing. The caller pastes the path with `write` or in a message, which have their own checks.

import * as z from 'zod';
import { platform } from '../../platform/index.ts';
import { cancelUploadSchema, uploadedPartSchema, uploadPartSchema } from '../../protocol/uploads.ts';
import { StatusMonitor } from '../status/monitor.ts';
import type { Registry } from '../terminals/registry.ts';
import { textFor } from '../uploads/upload-paths.ts';
import type { UploadStore } from '../uploads/upload-store.ts';
import { type App, post } from './context.ts';

export function uploadRoutes(app: App, registry: Registry, uploads: UploadStore): void {
  post(
    app,
    ['/terminals/:terminal/upload', 'person', "Copy a part of a file to a terminal's host, where it is kept for a day"],
    [uploadPartSchema, uploadedPartSchema],
    async (reference, part, call) => {
      const terminal = registry.find(reference, call.scope);
      terminal.running();
      terminal.input.assertOpenTo(call.actor);
      const path = await uploads.add(part, call);
      if (path === undefined) return { upload: null };
      const monitor = terminal.features.get(StatusMonitor);
      await monitor.latest();
      const reader = platform.foregroundOf(terminal.record.pid)?.name;
      return { upload: { path, text: textFor(path, monitor.agent, reader) } };
    },
  );
  post(
    app,
    ['/terminals/:terminal/cancel-upload', 'person', 'Remove an upload of your own, whether it is finished or not'],
    [cancelUploadSchema, z.object({})],
    async (reference, { id }, call) => {
      registry.find(reference, call.scope);
      await uploads.cancel(id, call);
      return {};
    },
  );
}
