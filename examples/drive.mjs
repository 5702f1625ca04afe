// Drives a terminal with the SDK. Run it with: node examples/drive.mjs

import { connect, Owner } from 'berth-terminal/client';

const berth = connect();
const owner = new Owner();
try {
  const { id } = await owner.open(berth, { command: ['sh'], env: { PS1: '$ ' }, cwd: process.cwd() });
  await berth.wait(id, { text: '^\\$ $' });

  // A whole command: its output and its exit code.
  const { output, exitCode } = await berth.exec({ terminal: id, command: 'echo $((6 * 7))' });
  console.log(`exec gave ${output}, and the exit code ${exitCode}`);

  // A conversation: type, and wait for what comes after that.
  const asking = await berth.write(id, { text: 'printf "Name? "; read name; echo "Hello, $name."', enter: true });
  await berth.wait(id, { text: '^Name\\? ', since: asking.sequence });
  const answering = await berth.write(id, { text: 'berth', enter: true });
  const { match } = await berth.wait(id, { text: '^Hello, .*\\.', since: answering.sequence });
  console.log(`The program said: ${match}`);
} finally {
  await owner.dispose();
}
