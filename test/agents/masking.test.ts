import { expect, test } from 'vitest';
import { maskArguments, maskCredentials, maskValues } from '../../src/common/credentials.ts';

const TOKEN = `berth_${'aB-_9'.repeat(8)}xy-`;

test.for([
  [`berth --as ${TOKEN}.k12345678 list`, 'berth --as ***.k12345678 list'],
  [`open http://127.0.0.1:7/#${TOKEN}`, 'open http://127.0.0.1:7/#***'],
  [`echo SU${'A2'.repeat(28)}`, 'echo ***'],
  [`ls berth_notes berth_${'long_'.repeat(12)}`],
])("berth's own credentials are masked in %s", ([line, masked = line]) => expect(maskCredentials(line)).toBe(masked));

test.for([
  ['tool|--password|pw|--port|1', 'tool|--password|***|--port|1'],
  ["tool|--password|a b'c;d|--api-key=$x y|next", 'tool|--password|***|--api-key=***|next'],
  ['env|DB_PASS=a b|--env=TOKEN=c&d|make', 'env|DB_PASS=***|--env=TOKEN=***|make'],
  ['/usr/bin/curl|-u|me:p w|-H|Authorization: Bearer abc', '/usr/bin/curl|-u|me:***|-H|Authorization: Bearer ***'],
  ['curl|http://h/?token=t&page=2|-d|{"password": "pw"}', 'curl|http://h/?token=***&page=2|-d|{"password": "***"}'],
  ['mysql|-uroot|-pp w|db', 'mysql|-uroot|-p***|db'],
  ['docker|login|-u|me|-p|pw|host', 'docker|login|-u|me|-p|***|host'],
  ['/bin/bash|-lc|TOKEN=t make --password pw all', '/bin/bash|-lc|TOKEN=*** make --password *** all'],
  ['sh|-c|--|TOKEN=$OTHER make|x|--token|t', 'sh|-c|--|TOKEN=$OTHER make|x|--token|***'],
  ['ssh|host|tool --password pw all', 'ssh|host|tool --password *** all'],
  [`tool|${TOKEN}`, 'tool|***'],
  ['tool|--password||file|--token-file|f|--password-stdin|x|TOKEN='],
])('the arguments %s are masked as a whole', ([argv, masked = argv]) => {
  expect(maskArguments(argv.split('|'))).toEqual(masked.split('|'));
  expect(maskArguments(masked.split('|'))).toEqual(masked.split('|'));
});

test.for([
  'curl \\\n  -u me:SECRET \\\n  http://h',
  'curl http://h \\\r\n\t--user\tme:SECRET',
  "curl -H 'Accept: a; q=1' \\\n -d '{\n}' \\\n -u  me:SECRET",
  'mysql -h db \\\n  -pSECRET app',
  'docker login \\\n -u me \\\n -p\tSECRET',
  'tool --password \\\n  SECRET next',
  'tool --password\tSECRET\tnext',
  'tool --pass\\\nword SECRET',
  'aws\tconfigure \\\n set\taws_secret_access_key\tSECRET',
  'send "Authorization:\t Bearer\tSECRET"',
  'send \'{"password":\t\t"SECRET"}\'',
])('a credential is masked, and the layout kept, in %j', (line) => {
  const masked = line.replace('SECRET', '***');
  expect([maskCredentials(line), maskCredentials(masked)]).toEqual([masked, masked]);
});

test.for([
  ['TOKEN=\\\nabc make', 'TOKEN=*** make'],
  ['sh -c "tool --password \\\\\npw"', 'sh -c "tool --password ***"'],
  ['mysql -p\\\nab\\\ncd app', 'mysql -p*** app'],
  [`echo 🙂 ghp_abc\\\n${'d'.repeat(30)} end`, 'echo 🙂 *** end'],
  [`echo 'a\\\nghp_${'d'.repeat(30)}'`, "echo 'a\\\n***'"],
  ['curl http://h\ndocker run \\\n -u 1:1 image'],
  ['tool --password \\\n  "$PASSWORD" --token\t--next'],
])('%j is masked as a shell reads it', ([line, masked = line]) => expect(maskCredentials(line)).toBe(masked));

test('values are masked by their name or shape', () => {
  expect(maskValues({ API_TOKEN: 'a b', apiKey: 'c', link: `x ${TOKEN}`, channel: 'a=b c', secret: '' })).toEqual({
    ...{ API_TOKEN: '***', apiKey: '***', link: 'x ***', channel: 'a=b c', secret: '' },
  });
});
