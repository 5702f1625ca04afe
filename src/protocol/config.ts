// Every setting of config.toml, with its default.

import * as z from 'zod';
import { KiB, MiB } from '../common/bytes.ts';
import { parseDuration, parseSize } from '../common/units.ts';
import { clamp } from './grid.ts';
import { NOTIFICATION_METHODS, NOTIFIED_STATES } from './notifications.ts';
import { between, colorSchema, sizePolicySchema } from './schemas.ts';

const duration = z
  .string('must be a duration in quotes, such as "30s"')
  .refine((text) => parseDuration(text) !== undefined, 'must be a duration such as "500ms", "30s" or "24h"');

function size(min: number, max: number): z.ZodString {
  const expected = `must be a size in quotes from "${min / KiB} KiB" to "${max / MiB} MiB"`;
  return z.string(expected).refine((text) => {
    const bytes = parseSize(text) ?? 0;
    return bytes >= min && bytes <= max;
  }, expected);
}

const commandList = z
  .array(z.string().regex(/\S/, 'must not be blank').max(1024), 'must be a list such as ["git status"]')
  .default([]);

const isUrl = (text: string): boolean => z.url().safeParse(text).success;

const origins = z
  .array(
    z
      .string()
      .refine(
        (text) => /^https?:\/\/[a-z0-9.:[\]-]+$/.test(text) && isUrl(text),
        'must be an origin such as "https://app.example.com", in lower case and with no path',
      ),
    'must be a list of origins',
  )
  .default([]);

const NTFY_TOPIC = /^https?:\/\/[^\s/?#]+(\/[^\s/?#]+)*\/[\w-]{1,64}(\?[^\s#]*)?$/;

const SHARED_HELPERS = [
  'ssh-agent',
  'gpg-agent',
  'ssh: * [mux]',
  'ssh -M*',
  'ssh * -M*',
  'ssh -fNM*',
  'ssh *ControlMaster=yes*',
  'tmux: server',
];

export const configSchema = z.strictObject({
  prefix: z
    .string()
    .regex(/^(C|Ctrl)[-+]([a-hj-ln-z\\\]^_]|Space)$/i, 'must be Ctrl and a key that has a control code, such as "C-a"')
    .default('C-\\'),
  size_policy: sizePolicySchema.default('latest'),
  scrollback: between(0, 100_000).default(5000),
  clipboard: z.boolean('must be true or false').default(true),
  idle_timeout: z
    .string('must be "off" or a duration in quotes')
    .refine((text) => text === 'off' || Boolean(parseDuration(text)), 'must be "off" or a duration such as "12h"')
    .default('off'),
  park_after: duration.default('30s'),
  theme: z
    .strictObject({ foreground: colorSchema.default('#e5e5e5'), background: colorSchema.default('#000000') })
    .prefault({}),
  kill: z
    .strictObject({ grace: duration.default('2s'), spare: z.array(z.string().min(1).max(256)).default(SHARED_HELPERS) })
    .prefault({}),
  journal: z.strictObject({ on_failure: z.enum(['block', 'warn']).default('block') }).prefault({}),
  recordings: z.strictObject({ retention: duration.default('30d') }).prefault({}),
  restore: z.strictObject({ screens: z.boolean('must be true or false').default(false) }).prefault({}),
  control: z.strictObject({ lapse: duration.default('30s'), grace: duration.default('30s') }).prefault({}),
  approvals: z
    .strictObject({
      tier: z.enum(['ask', 'allowlist', 'auto']).default('ask'),
      allow: commandList,
      deny: commandList,
      typing: z.enum(['ask', 'auto']).default('ask'),
      expire: duration.default('15m'),
    })
    .prefault({}),
  api: z
    .strictObject({
      listen: z
        .string()
        .regex(
          /^(off|\/.{1,100}|127(\.\d{1,3}){3}:\d{1,5})$/,
          'must be "off", the path of a Unix socket, or a loopback address such as "127.0.0.1:7780"',
        )
        .default('off'),
    })
    .prefault({}),
  web: z
    .strictObject({
      keepalive: duration
        .refine(
          (text) => clamp(parseDuration(text) ?? 0, 100, 600_000) === parseDuration(text),
          'must be from "100ms" to "10m"',
        )
        .default('10s'),
      origins,
      link_life: duration.default('10m'),
      sign_in_life: duration.default('30d'),
    })
    .prefault({}),
  hosts: z
    .strictObject({
      timeout: duration.default('10s'),
      offline_after: duration.default('30s'),
      direct: z.boolean('must be true or false').default(true),
      pinned: z.string('must be a reason in quotes').max(200).default(''),
    })
    .prefault({}),
  notify: z
    .strictObject({
      states: z
        .array(z.enum(NOTIFIED_STATES), 'must be a list such as ["blocked", "error"]')
        .default(['blocked', 'done', 'error']),
      terminal: z.enum(NOTIFICATION_METHODS).default('auto'),
      title: z.boolean('must be true or false').default(true),
      desktop: z.boolean('must be true or false').default(true),
      away_after: duration
        .refine((text) => (parseDuration(text) ?? 1000) >= 1000, 'must be at least "1s"')
        .default('5m'),
      push_text: z.boolean('must be true or false').default(true),
      push_services: origins,
      ntfy: z
        .string('must be a URL in quotes')
        .max(2048)
        .refine(
          (text) => text === '' || (NTFY_TOPIC.test(text) && isUrl(text)),
          'must be the URL of a topic, such as "https://ntfy.sh/my-secret-topic"',
        )
        .default(''),
    })
    .prefault({}),
  hooks: z
    .array(
      z.strictObject({
        command: z.union(
          [z.string().min(1, 'must not be empty'), z.array(z.string()).min(1, 'must not be empty')],
          'must be a shell line, or a list of a program and its arguments',
        ),
        events: z.array(z.string()).default(['*']),
        timeout: duration.default('30s'),
      }),
    )
    .max(32)
    .default([]),
  limits: z
    .strictObject({
      terminals: between(1, 10_000).default(512),
      terminals_per_workspace: between(1, 10_000).default(256),
      terminals_per_run: between(1, 10_000).default(16),
      live_screens: between(1, 10_000).default(16),
      hosts: between(1, 100_000).default(1024),
      viewers: between(1, 1000).default(32),
      pending_input: size(4 * KiB, 64 * MiB).default('1 MiB'),
      escape_string: size(4 * KiB, 8 * MiB).default('1 MiB'),
      held_output: size(64 * KiB, 1024 * MiB).default('16 MiB'),
      images: size(MiB, 16_384 * MiB).default('256 MiB'),
      exited_terminals: between(1, 10_000).default(512),
      exited_retention: duration.default('24h'),
      upload_size: size(KiB, 2048 * MiB).default('100 MiB'),
      upload_total: size(KiB, 65_536 * MiB).default('1024 MiB'),
    })
    .prefault({}),
});

export const configReportSchema = z.object({
  path: z.string(),
  settings: configSchema.describe('What is in force'),
  problem: z.string().nullable().describe('Why the file is not in force, if it is not'),
  warning: z
    .string()
    .nullable()
    .optional()
    .describe('Mistakes that leave it in force, such as an unknown event in a hook'),
});

export type Config = z.output<typeof configSchema>;
export type ConfigReport = z.output<typeof configReportSchema>;
