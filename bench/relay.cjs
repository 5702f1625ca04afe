// One of three processes that only copy bytes. Like berth's, they read and write past Node's streams.

const { writeSync } = require('node:fs');
const { connect, createServer, Socket } = require('node:net');
const { ReadStream } = require('node:tty');

const [role, path, next] = process.argv.slice(2);
require('node:v8').setFlagsFromString('--no-baseline-batch-compilation');

function reading(receive) {
  const buffer = Buffer.alloc(65_536);
  return { onread: { buffer, callback: (length) => void receive(buffer.subarray(0, length)) } };
}

const writingTo = (stream) => (bytes) => writeSync(stream._handle.fd, bytes);
const started = (stream) => stream.on('error', () => {}).resume();

/** `open` is given the connection and its first bytes, and returns the stream for all that follow. */
function serve(open) {
  createServer({ pauseOnConnect: true }, ({ _handle: handle }) => {
    let far;
    function receive(bytes) {
      if (far) writingTo(far)(bytes);
      else far = open(near, Buffer.from(bytes));
    }
    const near = started(new Socket({ handle, ...reading(receive) })).on('close', () => far?.destroy());
  }).listen(path);
}

if (role === 'keeper') {
  serve((near, line) => {
    const { native } = require('@lydell/node-pty');
    const env = [`PATH=${process.env.PATH}`];
    const { fd } = native.fork('sh', ['-c', `${line}`], env, '/', 120, 40, -1, -1, true, '', () => {});
    return started(new ReadStream(fd, reading(writingTo(near))));
  });
} else if (role === 'daemon') {
  serve((near, line) => {
    const keeper = started(connect({ path: next, ...reading(writingTo(near)) }));
    keeper.write(line);
    return keeper;
  });
} else {
  const daemon = connect({ path, ...reading((bytes) => writeSync(1, bytes)) });
  daemon.write(next);
  started(new ReadStream(0, reading(writingTo(daemon))).setRawMode(true)).on('close', () => process.exit());
}
