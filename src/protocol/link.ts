// What a gateway and a host say to each other, over ssh or a broker: one ordered stream of frames. It carries channels,
// and each of those is a connection to the host's ordinary API. Through a broker the stream runs inside TLS.

import * as z from 'zod';
import { KiB } from '../common/bytes.ts';
import { Codec } from './frames.ts';
import { gatewayKeySchema } from './hosts.ts';
import { actorSchema, count, nameSchema } from './schemas.ts';

export const MAX_DATA_BYTES = 64 * KiB;
/** How much a channel may have sent that its reader has not yet taken. */
export const CHANNEL_WINDOW_BYTES = 512 * KiB;
export const PULSE_MS = 2000;
/** On each request in a channel: a `ForwardedIdentity`, as percent-encoded JSON. */
export const BEHALF_HEADER = 'berth-behalf';

const text = z.string().max(2048);
const ids = z.array(z.string().max(64)).max(4096);

/** The gateway says hello, and the host welcomes or refuses it. */
export const LINK_MESSAGES = {
  /** `host` names the host that the gateway wants, since a broker could connect it to another. */
  hello: z.object({ link: count, key: gatewayKeySchema, host: text.optional() }),
  welcome: z.object({ version: text }),
  /** The link ends. */
  refusal: z.object({ message: text }),
  /** A heartbeat from both sides. Only a host fills the fields. `activeAt` rises with its terminals' output. */
  pulse: z.object({ activeAt: z.number(), pinned: text.nullable(), url: text.nullable() }).partial(),
  /** The gateway's tokens that are still valid, and the agents among them that are connected. */
  roster: z.object({ tokens: ids, present: ids }),
};

export type LinkMessages = { [Kind in keyof typeof LINK_MESSAGES]: z.output<(typeof LINK_MESSAGES)[Kind]> };

export interface ChannelMessages {
  /** Only the gateway opens one. */
  open: { channel: number };
  /** Body: the bytes. */
  data: { channel: number };
  credit: { channel: number; bytes: number };
  close: { channel: number };
}

export const linkCodec = new Codec<LinkMessages & ChannelMessages>({
  hello: 1,
  // 2 and 3 were used by a release, and must get no other meaning.
  welcome: 4,
  refusal: 5,
  pulse: 6,
  roster: 7,
  open: 8,
  data: 9,
  credit: 10,
  close: 11,
});

/** The caller on whose behalf the gateway asks. The host grants them no more than it grants the gateway. */
export const behalfSchema = z.object({
  actor: actorSchema.extend({ id: text, name: text.min(1) }),
  rank: z.enum(['observe', 'exec']),
  scope: z.object({
    workspace: z.string().nullable(),
    profile: nameSchema.nullable(),
    repository: z.string().optional(),
    only: text.optional(),
    near: z.string().optional(),
  }),
  profile: nameSchema,
  /** The id of the token that the caller showed the gateway. */
  token: text.optional(),
  /** The coding agent whose own command makes this call with a person's rights. */
  viaAgent: actorSchema.optional(),
});

export type ForwardedIdentity = z.output<typeof behalfSchema>;
