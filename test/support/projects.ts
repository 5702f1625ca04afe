// Projects for tests.

import { writeFiles } from './git.ts';

/** Prints `ready` once the file `go` exists, so that a test decides when. */
export const GATED = 'until test -e go; do sleep 0.02; done; echo ready; exec cat';
export const READY = 'command = "echo ready; exec cat"\nready = "ready"';

/** Writes a berth.toml, and confirms it. `up` and `down` give each terminal's state by its name. */
export async function makeProject(home, text, cwd = home.work) {
  const { client, env: callerEnv } = home;
  const statesOf = ({ terminals }) => Object.fromEntries(terminals.map(({ name, state }) => [name, state]));
  const project = {
    async write(text) {
      writeFiles(cwd, { 'berth.toml': text });
      const { file } = await client.up({ cwd, names: ['none'] }).catch((error) => error);
      if (file) await client.confirmProject(file);
    },
    start: (request, options) => client.up({ cwd, callerEnv, ...request }, options),
    up: async (...names) => statesOf(await project.start({ names })),
    down: async (...names) => statesOf(await client.down({ cwd, names })),
    /** Starts an `up`, and resolves once that waits for the named terminal. */
    reach: (name, signal) =>
      new Promise((resolve) => {
        const onProgress = (step) => step.name === name && step.state === 'starting' && resolve({ result });
        const result = project.start({}, { onProgress, signal }).then(statesOf);
      }),
  };
  await project.write(text);
  return project;
}
