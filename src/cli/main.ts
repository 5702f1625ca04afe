import { UNSUPPORTED } from '../platform/system.ts';
import { run } from './run.ts';

if (UNSUPPORTED) {
  console.error(UNSUPPORTED);
  process.exitCode = 1;
} else {
  void run(process.argv.slice(2)).then((code) => {
    process.exitCode = code;
  });
}
