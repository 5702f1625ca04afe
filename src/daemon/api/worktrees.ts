// The routes for a repository's worktrees.

import * as z from 'zod';
import * as schemas from '../../protocol/worktrees.ts';
import { retryable } from '../base/principal.ts';
import type { Repositories } from '../operations/worktrees/repositories.ts';
import type { WorktreeRemover } from '../operations/worktrees/worktree-remover.ts';
import { type App, answers, callOf, needs } from './context.ts';

interface Dependencies {
  repositories: Repositories;
  remover: WorktreeRemover;
}

export function worktreeRoutes(app: App, { repositories, remover }: Dependencies): void {
  app.post('/worktrees/list', {
    ...needs('observe'),
    schema: {
      summary: "List a repository's worktrees, the main checkout first",
      body: schemas.listWorktreesSchema,
      response: answers(z.array(schemas.worktreeSchema)),
    },
    handler: (request) => repositories.list(request.body.cwd, callOf(request).scope),
  });
  app.post('/worktrees/remove', {
    ...needs('exec'),
    schema: {
      summary: "End a worktree's terminals and remove its checkout. Its branch is kept",
      body: schemas.removeWorktreeSchema,
      response: answers(schemas.removedWorktreeSchema),
    },
    handler: (request) => remover.remove(request.body, retryable(callOf(request), request.body)),
  });
}
