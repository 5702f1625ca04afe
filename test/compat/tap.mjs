// Loaded into a keeper, it writes all that crosses its sockets to the file `TAP`. A relay could not: the keeper and the
// daemon would each take its pid for the other's.

import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync } from 'node:fs';

let connections = 0;

subscribe('net.server.socket', ({ socket }) => {
  const connection = connections++;
  const keep = (way, bytes) =>
    appendFileSync(process.env.TAP, `${connection} ${way} ${Buffer.from(bytes).toString('hex')}\n`);
  const write = socket.write.bind(socket);
  socket.prependListener('data', (bytes) => keep('toKeeper', bytes));
  socket.write = (bytes, ...rest) => {
    keep('fromKeeper', bytes);
    return write(bytes, ...rest);
  };
});
