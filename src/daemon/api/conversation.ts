// The route by which a coding agent's hook names its conversation.

import * as z from 'zod';
import { conversationReportSchema } from '../../protocol/agents.ts';
import type { ConversationReports } from '../agents/conversation-reports.ts';
import { peers } from './admission.ts';
import { type App, answers, needs } from './context.ts';

export function conversationRoutes(app: App, reports: ConversationReports): void {
  app.post('/conversation', {
    // The caller's process decides. A token would not do: an agent may outlive the run that started it.
    ...needs('nothing'),
    schema: {
      summary: "Name the conversation of the coding agent whose hook calls this, on the owner's socket",
      body: conversationReportSchema,
      response: answers(z.object({ terminal: z.string() })),
    },
    handler: async ({ raw, body }) => ({ terminal: await reports.accept(peers.get(raw.socket), body) }),
  });
}
