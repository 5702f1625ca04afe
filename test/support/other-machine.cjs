// Preloaded into berth's processes, this makes them run on the machine that its own file is named after, with their
// files on NFS. It follows them into the daemon and the keeper, which get no variables from a test.

const children = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const { basename } = require('node:path');

const { statfsSync } = fs;
const { spawn } = children;
os.hostname = () => basename(__filename, '.cjs');
fs.statfsSync = (path) => ({ ...statfsSync(path), type: 0x6969 });
children.spawn = (file, args, options) =>
  spawn(file, file === process.execPath ? ['--require', __filename, ...args] : args, options);
require('node:module').syncBuiltinESMExports();
