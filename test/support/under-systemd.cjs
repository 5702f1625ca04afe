// Preloaded into berth's processes, this makes them run as the user ada, on a systemd whose files are beside this one.
// Every process is in the cgroup that the file `cgroup` names. The programs in `bin` come first on the PATH.

const children = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');

const { existsSync, readFileSync } = fs;
const { spawn } = children;
const user = { ...os.userInfo(), uid: 1234, username: 'ada' };
os.userInfo = () => user;
// A test's installation counts as a lasting one, unless there is a file `temporary`.
if (!existsSync(`${__dirname}/temporary`)) os.tmpdir = () => `${__dirname}/tmp`;
fs.existsSync = (path) => existsSync(/^\/(run|var\/lib)\/.*systemd/.test(path) ? __dirname + path : path);
fs.readFileSync = (path, options) =>
  readFileSync(/^\/proc\/\w+\/cgroup$/.test(path) ? `${__dirname}/cgroup` : path, options);
children.spawn = (file, args, options) =>
  spawn(file, file === process.execPath ? ['--require', __filename, ...args] : args, {
    ...options,
    env: { ...options.env, PATH: `${__dirname}/bin:/usr/bin:/bin` },
  });
require('node:module').syncBuiltinESMExports();
