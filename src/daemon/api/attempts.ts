// Slows down whoever guesses at links or tokens. Only failures count, and those of one kind do not hold up the other.

import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BerthError } from '../../protocol/errors.ts';

const FAILURES_A_MINUTE = 10;

type Kind = 'link' | 'token';

export class Attempts {
  private readonly limiters: Record<Kind, ReturnType<FastifyInstance['createRateLimit']>>;

  constructor(app: FastifyInstance) {
    const create = (kind: Kind): ReturnType<FastifyInstance['createRateLimit']> =>
      app.createRateLimit({ max: FAILURES_A_MINUTE, timeWindow: 60_000, keyGenerator: ({ ip }) => `${kind} ${ip}` });
    this.limiters = { link: create('link'), token: create('token') };
  }

  /** It counts as a failure unless `succeed` follows. */
  async begin(request: FastifyRequest, kind: Kind): Promise<void> {
    const limit = await this.limiters[kind](request);
    if (!limit.isAllowed && limit.isExceeded)
      throw new BerthError(
        'too_many_attempts',
        `Too many attempts have failed from this address. Try again in ${limit.ttlInSeconds} s.`,
      );
  }

  async succeed(request: FastifyRequest, kind: Kind): Promise<void> {
    await this.limiters[kind](request, { refund: true });
  }
}
