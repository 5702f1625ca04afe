// What programs are written against, as data: taken from the build now, to be frozen or compared with what was.

import { z } from 'zod';
import { defineCommands } from '../../src/cli/commands.ts';
import { EVENT_TYPES } from '../../src/daemon/events.ts';
import { announcementSchema } from '../../src/daemon/hosts/broker.ts';
import { ERROR_STATUS } from '../../src/protocol/errors.ts';
import { fromKeeper, HEARTBEAT_MS, toKeeper } from '../../src/protocol/keeper.ts';
import {
  behalfSchema,
  CHANNEL_WINDOW_BYTES,
  LINK_MESSAGES,
  linkCodec,
  MAX_DATA_BYTES,
  PULSE_MS,
} from '../../src/protocol/link.ts';
import {
  CLOSE_DAEMON_STOPPED,
  fromViewer,
  INPUT_WINDOW_BYTES,
  MAX_INPUT_FRAME_BYTES,
  toViewer,
} from '../../src/protocol/stream.ts';
import { FROM_VIEWER } from '../../src/protocol/stream-schemas.ts';
import { EXIT_DAEMON_STOPPED, LINK_GREETING, LINK_VERSION, WARNING_HEADER } from '../../src/protocol/version.ts';
import { startAgent } from '../support/agent.ts';

export const CODECS = { fromViewer, toViewer, toKeeper, fromKeeper, linkCodec };

/** Both ends must agree on these, and neither tells the other. */
const AGREED = {
  ...{ HEARTBEAT_MS, PULSE_MS, CHANNEL_WINDOW_BYTES, MAX_DATA_BYTES, INPUT_WINDOW_BYTES, MAX_INPUT_FRAME_BYTES },
  ...{ LINK_VERSION, LINK_GREETING, EXIT_DAEMON_STOPPED, CLOSE_DAEMON_STOPPED, WARNING_HEADER },
};

const pairsOf = (object) => Object.entries(object).map((pair) => pair.join(' '));
const jsonSchemasOf = (schemas) =>
  Object.fromEntries(Object.entries(schemas).map(([kind, schema]) => [kind, z.toJSONSchema(schema, { io: 'input' })]));

function flagsOf(command, path = []) {
  const flags = command.options.flatMap(({ short, long }) => [short, long].filter(Boolean));
  const verbs = command.commands.flatMap((one) =>
    [one.name(), ...one.aliases()].flatMap((name) => flagsOf(one, [...path, name])),
  );
  return [path.join(' '), ...flags.map((flag) => [...path, flag].join(' ')), ...verbs];
}

/** The prose may change. A key of that name among `properties` has a schema, not a string. */
const withoutProse = (value) =>
  JSON.parse(
    JSON.stringify(value, (key, item) =>
      /^(description|summary)$/.test(key) && typeof item === 'string' ? undefined : item,
    ),
  );

export async function surfaceOf(home) {
  const { paths } = await home.client.requester.call('/openapi.json');
  const { tools } = await startAgent(home);
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
  );
  return {
    openapi: withoutProse(Object.fromEntries(routes)),
    mcp: withoutProse(
      Object.fromEntries(tools.map(({ name, inputSchema, outputSchema }) => [name, { inputSchema, outputSchema }])),
    ),
    'viewer-headers': withoutProse(jsonSchemasOf(FROM_VIEWER)),
    'link-headers': withoutProse(
      jsonSchemasOf({ ...LINK_MESSAGES, behalf: behalfSchema, announcement: announcementSchema }),
    ),
    names: {
      flags: flagsOf(defineCommands({})).filter(Boolean),
      errors: pairsOf(ERROR_STATUS),
      events: EVENT_TYPES,
      constants: pairsOf(AGREED),
      ...Object.fromEntries(Object.entries(CODECS).map(([name, { tags }]) => [name, pairsOf(tags)])),
      exports: Object.keys(await import('../../dist/client.js')),
      methods: Object.getOwnPropertyNames(Object.getPrototypeOf(home.client)).filter(
        (name) => !/^(constructor|on)$/.test(name),
      ),
    },
  };
}
