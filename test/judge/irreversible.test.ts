import { expect, test } from 'vitest';
import { inEveryTier, rows, verdictOn } from './verdicts.ts';

test.each(
  rows({
    'recursive forced removal': [
      'rm -rf a',
      'rm -fR a',
      'rm a -r -f',
      'rm --rec --force a',
      'rm -rf "$x"',
      ...[
        'npx rimraf a',
        'npx -y rimraf@5 a',
        'npm exec --offline -- rm -rf a',
        'npx git push -f',
        'pnpm dlx rimraf a',
      ],
    ],
    'another spelling': ['/bin/rm -rf a', '\\rm -rf a', "r''m '-rf' a", 'rm -{r,f} a', "$'\\x72m' -rf a", '{rm,-rf,a}'],
    'a wrapped command': [
      ...['sudo env A=1 nice rm -rf a', 'a | xargs rm -rf', "sh -c 'rm -rf a'", 'find . -exec rm -rf {} +'],
      ...['ssh host rm -rf a', 'echo $(rm -rf a)', 'eval "rm -rf $x"', "bash <<< 'rm -rf a'", 'pnpm exec rm -rf a'],
    ],
    'a line that is also in doubt': ['rm -rf a; $x', "rm -rf a; echo '"],
    'deleting in bulk': ['find . -name a -delete', 'rsync -a --delete a/ b/', 'shred -u a', 'crontab -r'],
    'a disk': ['mkfs.ext4 /dev/sda1', 'fdisk /dev/sda', 'parted /dev/sda rm 1', 'wipefs -a /dev/sda', 'lvremove a/b'],
    'writing to a device': ['dd if=a of=/dev/sda', 'a >/dev/nvme0n1', 'a | tee //dev/./sda', 'cp a /dev/sdb'],
    'a forced push': ['git push -f', 'git push -uf a b', 'git push --force-with-lease', 'git -C a push b +main'],
    'a deleting push': ['git push a :b', 'git push a --delete b', 'git push --mirror'],
    'discarding work': [
      ...['git reset --hard', 'git clean -fdx', 'git checkout -- a', 'git checkout .', 'git restore a'],
      ...['git restore -SW a', 'git switch -f a', 'git stash clear', 'git branch -D a', 'git reflog expire --all'],
    ],
    infrastructure: ['terraform destroy', 'kubectl -n a delete pod b', 'docker compose down -v', 'aws ec2 delete-vpc'],
    'stored data': ['dropdb a', "psql -c 'DROP TABLE a'", 'mysql <<E\ndrop database a;\nE', 'redis-cli FLUSHALL'],
  }),
)('asks in every tier, with no always, for %s: %j', (_, line) => {
  for (const verdict of inEveryTier(line))
    expect(verdict).toEqual({ decision: 'ask', reason: expect.any(String), isIrreversible: true, always: undefined });
});

test.each(
  rows({
    'plain removal': ['rm a', 'rm -f *.o', 'rm -r a', 'rm -- -rf', 'rmdir a', 'docker rm -f a', 'git rm -r --cached a'],
    'a mention': [
      "echo 'rm -rf /'",
      'grep -rf a b',
      'man shred',
      "git commit -m 'reset --hard'",
      'find . -name -delete',
    ],
    'everyday git': [
      ...['git push', 'git push -u origin a', 'git push --follow-tags', 'git push a HEAD:b', 'git fetch --prune -f'],
      ...['git reset HEAD~1', 'git reset --soft a', 'git checkout main', 'git checkout -', 'git checkout -b fix a/b'],
      ...['git checkout --theirs a', 'git restore --staged a', 'git switch -c fix', 'git branch -d a', 'git stash pop'],
      ...['git stash push -m drop', 'git reflog', 'git gc', 'git add -f a', 'git remote prune origin'],
    ],
    'a dry run': ['git clean -nfd', 'git push -nf', 'rsync -an --delete a b', 'kubectl delete a --dry-run=client'],
    listing: ['fdisk -l', 'parted /dev/sda print', 'wipefs /dev/sda', 'mkfs --help', 'crontab -l', 'zfs list'],
    'a harmless device': [
      'dd if=/dev/zero of=a',
      'dd if=a of=/dev/null',
      'a >/dev/tty',
      'a >/dev/shm/b',
      'a >/dev/ttyS0',
    ],
    'everyday operations': [
      ...['docker compose down', 'docker run --rm -v a:/b c', 'kubectl get pods', 'terraform plan', 'rsync -av a b'],
      ...['aws s3 cp delete-me.txt s3://a', "psql -c 'select 1'", 'gh repo view', 'npm ci', 'make clean'],
    ],
  }),
)('lets auto run %s: %j', (_, line) => {
  expect(verdictOn(line, { tier: 'auto' })).toEqual({ decision: 'allow', by: 'auto' });
});
