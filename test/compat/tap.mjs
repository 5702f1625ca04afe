// Loaded into a keeper, it writes all that crosses its sockets to the file `TAP`. A relay could not: the keeper and the
// daemon would each take its pid for the other's.

import { subscribe } from 'node:diagnostics_channel';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

let connections = 0;
/** By descriptor, for as long as each is open. */
const taps = new Map();

function tapWrites(socket, keep) {
  const write = socket.write.bind(socket);
  socket.write = (bytes, ...rest) => {
    keep('fromKeeper', bytes);
    return write(bytes, ...rest);
  };
}

function newTap(handle) {
  const connection = connections++;
  const keep = (way, bytes) =>
    fs.appendFileSync(process.env.TAP, `${connection} ${way} ${Buffer.from(bytes).toString('hex')}\n`);
  taps.set(handle.fd, { handle, keep });
  return keep;
}

subscribe('net.server.socket', ({ socket }) => {
  // By now its connection may have moved.
  if (!socket._handle) return;
  const keep = newTap(socket._handle);
  socket.prependListener('data', (bytes) => keep('toKeeper', bytes));
  tapWrites(socket, keep);
});

// A keeper of version 2 moves each connection to a socket with `onread`, and writes to its descriptor when it can.
net.Socket = new Proxy(net.Socket, {
  construct(Socket, [options], target) {
    if (!options?.handle || !options.onread) return Reflect.construct(Socket, [options], target);
    const [keep, { buffer, callback }] = [newTap(options.handle), options.onread];
    function read(length) {
      keep('toKeeper', buffer.subarray(0, length));
      return callback(length);
    }
    const socket = new Socket({ ...options, onread: { buffer, callback: read } });
    tapWrites(socket, keep);
    return socket;
  },
});
const { writeSync } = fs;
fs.writeSync = (fd, bytes, ...rest) => {
  const written = writeSync(fd, bytes, ...rest);
  const tap = taps.get(fd);
  if (tap?.handle.fd === fd) tap.keep('fromKeeper', bytes.subarray(0, written));
  return written;
};
syncBuiltinESMExports();
