// What programs are written against, as data: taken from the build now, to be frozen or compared with what was.

import { defineCommands } from '../../src/cli/commands.ts';
import { ERROR_STATUS } from '../../src/protocol/errors.ts';
import { startAgent } from '../support/agent.ts';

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
  const { paths } = await home.client.call('/openapi.json');
  const { tools } = await startAgent(home);
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
  );
  return {
    openapi: withoutProse(Object.fromEntries(routes)),
    mcp: withoutProse(
      Object.fromEntries(tools.map(({ name, inputSchema, outputSchema }) => [name, { inputSchema, outputSchema }])),
    ),
    names: {
      flags: flagsOf(defineCommands({})).filter(Boolean),
      errors: Object.entries(ERROR_STATUS).map((pair) => pair.join(' ')),
      exports: Object.keys(await import('../../dist/client.js')),
      methods: Object.getOwnPropertyNames(Object.getPrototypeOf(home.client)).filter(
        (name) => !/^(constructor|call|on|pathOf)$/.test(name),
      ),
    },
  };
}
