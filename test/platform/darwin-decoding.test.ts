// The buffers are laid out by the record of Apple's headers, and filled as xnu fills them.

import { describe, expect, test } from 'vitest';
import {
  decodeDescriptors,
  decodeInvocation,
  decodeProcess,
  decodeSocket,
} from '../../src/platform/darwin/decoding.ts';
import { isRunnable } from '../../src/platform/darwin/run-state.ts';
import { tableOf } from '../../src/platform/darwin/sockets.ts';
import { markerIn } from '../../src/platform/launch-marker.ts';
import record from './darwin-abi.json' with { type: 'json' };

const C = record.values;
const int = (value) => Buffer.from(Int32Array.of(value).buffer);
const long = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);

/** Members that are left out are filled with `filler`, so that a read of the wrong bytes shows. */
function struct(name, members, filler = 0xaa) {
  const bytes = Buffer.alloc(C[`sizeof(struct ${name})`] ?? 512, filler);
  for (const [member, value] of Object.entries(members))
    Buffer.from(value).copy(bytes, C[`offsetof(struct ${name}, ${member})`]);
  return bytes;
}

describe('kinfo_proc', () => {
  const SRUN = 2;
  const processWith = (members) =>
    decodeProcess(
      struct('kinfo_proc', {
        'kp_proc.p_starttime.tv_sec': long(1_800_000_000),
        'kp_proc.p_starttime.tv_usec': int(123_456),
        'kp_proc.p_stat': [SRUN],
        'kp_proc.p_sigignore': int(0),
        'kp_proc.p_sigcatch': int(0),
        'kp_proc.p_comm': 'sixteen-bytés-x\0',
        'kp_eproc.e_ppid': int(70),
        'kp_eproc.e_pgid': int(71),
        'kp_eproc.e_tpgid': int(72),
        ...members,
      }),
    );

  test('a running process', () => {
    expect(processWith({})).toEqual({
      parent: 70,
      group: 71,
      foregroundGroup: 72,
      startTime: 1_800_000_000_123_456,
      fileName: 'sixteen-bytés-x',
      isStopped: false,
      isZombie: false,
      ignoresHangup: false,
      catchesContinue: false,
    });
  });

  test.each([
    ['isStopped', { 'kp_proc.p_stat': [C.SSTOP] }],
    ['isZombie', { 'kp_proc.p_stat': [C.SZOMB] }],
    ['ignoresHangup', { 'kp_proc.p_sigignore': int(1) }],
    ['catchesContinue', { 'kp_proc.p_sigcatch': int(0x40000) }],
  ])('%s', (flag, members) => {
    expect(processWith(members)).toEqual({ ...processWith({}), [flag]: true });
  });
});

describe('KERN_PROCARGS2', () => {
  const decode = (argc, text) => decodeInvocation(Buffer.concat([int(argc), Buffer.from(text)]));

  test.each([
    ['a path that needs no padding', '/bin/sh\0'],
    ['a path that needs the most', '/bin/zsh\0\0\0\0\0\0\0\0'],
    ['a path whose bytes outnumber its letters', '/bin/é\0'],
  ])('%s', (_, path) => {
    expect(decode(2, `${path}-sh\0a b\0HOME=/\0`)).toEqual({
      path: path.replaceAll('\0', ''),
      argv: ['-sh', 'a b'],
      environment: 'HOME=/\0',
    });
  });

  test('empty arguments are kept, so no variable is taken for one', () => {
    expect(decode(3, '/bin/sh\0\0x\0\0TOKEN=secret\0').argv).toEqual(['', 'x', '']);
  });

  test('a program that has set its title keeps its marker', () => {
    const { argv, environment } = decode(2, '/a/node\0claude\0\0\0\0\0\0\0\0BERTH_LAUNCH=7\0');
    expect([argv, markerIn(environment)]).toEqual([['claude', ''], [7]]);
  });

  test('a marker in an argument, or in the value of another variable, does not count', () => {
    expect(markerIn(decode(2, '/bin/sh\0sh\0BERTH_LAUNCH=7\0A=b BERTH_LAUNCH=8\0').environment)).toEqual([]);
  });

  test('a restricted program has arguments and no environment', () => {
    expect(decode(1, '/bin/sh\0sh\0')).toMatchObject({ argv: ['sh'], environment: '' });
  });

  test('an answer with no path is none', () => {
    expect(decode(1, '')).toBeUndefined();
  });
});

test('a list of descriptors is filtered by type', () => {
  const entry = (fd, type) => struct('proc_fdinfo', { proc_fd: int(fd), proc_fdtype: int(type) });
  const list = [entry(0, C.PROX_FDTYPE_VNODE), entry(5, C.PROX_FDTYPE_SOCKET), entry(300, C.PROX_FDTYPE_SOCKET)];
  expect(decodeDescriptors(Buffer.concat(list), C.PROX_FDTYPE_SOCKET)).toEqual([5, 300]);
});

describe('socket_fdinfo', () => {
  const [IPV4, IPV6] = [1, C.INI_IPV6];
  const [ANY, LOOPBACK] = ['0', '7f000001'];
  const socket = (handle, kind, protocol, details) =>
    decodeSocket(
      struct('socket_fdinfo', {
        'psi.soi_so': long(handle),
        'psi.soi_kind': int(kind),
        'psi.soi_protocol': int(protocol),
        'psi.soi_proto': details,
      }),
    );
  const address = (hex) => Buffer.from(hex.padStart(32, '0'), 'hex');
  const port = (number) => [number >> 8, number & 0xff, 0, 0];
  const ip = (flags, [local, localPort], [remote, remotePort] = [ANY, 0], generation = 1) =>
    struct('in_sockinfo', {
      insi_vflag: [flags],
      insi_gencnt: long(generation),
      insi_laddr: address(local),
      insi_lport: port(localPort),
      insi_faddr: address(remote),
      insi_fport: port(remotePort),
    });
  const tcp = (handle, state, ...ends) =>
    socket(handle, C.SOCKINFO_TCP, 6, struct('tcp_sockinfo', { tcpsi_ini: ip(...ends), tcpsi_state: int(state) }));
  const udp = (handle, ...ends) => socket(handle, C.SOCKINFO_IN, C.IPPROTO_UDP, ip(...ends));
  const unix = (handle, peer, path) => {
    const details = struct('un_sockinfo', { unsi_conn_so: long(peer), 'unsi_caddr.ua_sun.sun_path': `${path}\0` });
    return socket(handle, C.SOCKINFO_UN, 0, details);
  };

  test.each([
    ['127.0.0.1', IPV4, LOOPBACK],
    ['0.0.0.0', IPV4, ANY],
    ['::1', IPV6, '1'],
    ['::', IPV4 | IPV6, ANY],
    ['fe80::7', IPV6, 'fe800004000000000000000000000007'],
  ])('a listener at %s', (written, flags, hex) => {
    expect(tcp(1, C.TSI_S_LISTEN, flags, [hex, 50_000])).toMatchObject({
      kind: 'tcp',
      state: C.TSI_S_LISTEN,
      local: { address: written, port: 50_000 },
      remote: { port: 0 },
    });
  });

  test('a new socket with the handle of an old one has another id', () => {
    const [old, fresh] = [1, 2].map((generation) => tcp(9, C.TSI_S_LISTEN, IPV4, [ANY, 80], undefined, generation));
    expect(fresh.id).not.toBe(old.id);
  });

  test('handles keep all 64 bits', () => {
    expect(unix(2n ** 63n, 0, '').id).not.toBe(unix(2n ** 63n + 1n, 0, '').id);
  });

  test('raw and other sockets are left out', () => {
    expect(socket(1, C.SOCKINFO_IN, 1, ip(IPV4, [ANY, 0]))).toBeUndefined();
    expect(socket(1, 6, 2, [])).toBeUndefined();
  });

  test('clients are paired with servers, once each, and the ends of a socket pair are not', () => {
    const clients = [
      unix(1, 2, '/run/a.sock'),
      tcp(3, C.TSI_S_ESTABLISHED, IPV4, [LOOPBACK, 50_000], [LOOPBACK, 80]),
      udp(5, IPV4, [LOOPBACK, 50_001], [LOOPBACK, 53]),
    ];
    const servers = [
      unix(2, 1, ''),
      tcp(4, C.TSI_S_ESTABLISHED, IPV4, [LOOPBACK, 80], [LOOPBACK, 50_000]),
      udp(6, IPV4, [ANY, 53]),
    ];
    const others = [
      tcp(7, C.TSI_S_LISTEN, IPV4 | IPV6, [ANY, 80]),
      unix(8, 9, ''),
      unix(9, 8, ''),
      udp(10, IPV4, [ANY, 0]),
    ];
    const heldBy = (pid, sockets) => sockets.map((one) => ({ ...one, pid }));
    const table = tableOf([...heldBy(1, clients), ...heldBy(2, clients), ...heldBy(3, [...servers, ...others])]);
    expect(table.pairs()).toEqual(clients.map(({ id }, index) => [id, servers[index].id]));
    expect(table.of(2)).toEqual(clients.map(({ id }) => id));
  });
});

test.each([
  ['a subshell of a shell', 'zsh', 1, true],
  ['a background job of a shell', 'zsh', 2, false],
  ['a child of another program', 'node', 1, false],
])('the work of %s is told apart', (_, fileName, group, expected) => {
  const states = {
    infoOf: (pid) => ({ fileName, group: pid === 1 ? 1 : group }),
    childPidsOf: (pid) => (pid < 3 ? [pid + 1] : []),
    hasRunningThread: (pid) => pid === 3,
  };
  expect(isRunnable(states, 1)).toBe(expected);
});
