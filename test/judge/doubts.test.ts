// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell expansions
import { describe, expect, test } from 'vitest';
import { inEveryTier, rows, verdictOn } from './verdicts.ts';

function expectDoubt(line, options) {
  for (const verdict of inEveryTier(line, options))
    expect(verdict).toEqual({ decision: 'ask', reason: expect.any(String), isIrreversible: false, always: undefined });
}

describe('asked in every tier, with no always', () => {
  test.each(
    rows({
      'a parse error': ["echo 'a", 'ls |', 'echo $(a', 'echo a; fi', 'echo $(if)', "sh -c 'ls &&'", 'ls >'],
      'an unfinished line': ['rm \\', 'rm \\\n', 'cat <<E', 'cat <<E\ntext'],
      'a program that is not literal': ['$x', '"$x" a', '$(which a)', '/bin/r? a', 'sudo "$x"', '{r..r}m a', "'A=b'"],
      'text piped to a shell': [
        ...['a | sh', 'a | sudo bash -s', 'a | env zsh -', 'a | (sh)', 'a | ssh host', 'a | . /dev/stdin'],
        ...['a | bash "$x"', 'a | source /dev/std?n', 'a > >(sh)', 'bash <(a)', 'source <(a)', 'sh < <(a)', 'exec <a'],
      ],
      'shell text that is not literal': ['eval "$x"', 'sh -c "$(a)"', 'sh <<E\n$x\nE', "xargs -I{} sh -c 'a {}'"],
      'options that hide the command': ['sudo --frob a b', 'timeout $t a', 'env $x a', 'nu --commands a'],
      history: ['!!', '!rm', 'echo "a !$"', 'sudo !-2', '^a^b', 'fc -s', 'r'],
      'a control character': ['ls\rpwd', 'ls \x1b[2K', 'ls\x15pwd', 'ls\0', 'ls \x9b'],
      'a bidirectional character': ['ls \u202e', "echo '\u2066'", 'ls # \u200f'],
      'an alias': ['alias ls=a', 'builtin alias ls=a', 'hash -p /a ls', 'BASH_ALIASES[0]=a', 'bind -x a'],
      'a git alias': ["git -c alias.x='!a' x", "git config --global alias.x '!a'", 'git config set core.fsmonitor a'],
      'a prompt hook': [
        ...['PROMPT_COMMAND=a', 'unset PROMPT_COMMAND', 'export PS1=a', 'read PS0', 'printf -v PS1 a', ': ${PS1:=a}'],
        ...['precmd() { a; }', 'local() { a; }', 'echo $__berth_nonce', "unset __ber''th_hold", 'trap a DEBUG'],
        ...['declare -n x=y', 'export "$x"', 'shopt -u promptvars'],
      ],
      'a change in how lines are read': [
        'shopt -u interactive_comments',
        'set -k',
        'set -o keyword',
        'setopt RC_QUOTES',
      ],
      'a variable that loads code': ['LD_PRELOAD=a ls', 'env BASH_ENV=a bash b', "ENV='$(a)' sh -i"],
      'arithmetic on unknown text': [
        ...['echo $((x))', 'x=$(a); echo $((x))', 'x=$((x + 1))', '((x++))', 'echo $((x)); x=1', 'x+=1; echo $((x))'],
        ...['[[ $x -gt 1 ]]', 'echo ${a[x]}', "x='a[$(b)]'", 'x=1; while a; do echo $((x)); read x; done'],
      ],
      'an expansion that runs code': ['echo ${x@P}', 'echo ${!x}', "[[ -v 'a[$(b)]' ]]"],
      'a word that may make it irreversible': ['rm $x', 'rm -r "$x" a', 'a | xargs rm', 'git "$x"', 'git push a "$x"'],
    }),
  )('%s: %j', (_, line) => expectDoubt(line));

  test.each(
    rows({
      zsh: [
        ...['ls *(e:a:)', 'echo ${(e)x}', 'echo $~x', 'echo $x[y]', 'cat =(a)', '=ls', 'ls >!a', 'ls # ; a'],
        ...['{a b}', '{ a } always { b; }', 'echo "a!" "; b"'],
      ],
      fish: ['echo (a)', "echo 'a\\'; b '\\'", '\\x72m a', 'a >| sh', 'echo a&b', 'if a; b; end', 'echo `a`'],
      sh: ["echo $'\\'; a #'", 'ls &>a b', '((a))'],
      nu: ['ls | a'],
    }),
  )('syntax that %s reads differently: %j', (shell, line) => expectDoubt(line, { shell }));

  test.each(['BASH_ENV', 'PROMPT_COMMAND', 'LD_PRELOAD', 'ZDOTDIR', 'HOME', 'BASH_FUNC_ls%%'])(
    'extra environment that runs code: %s',
    (name) => expectDoubt('ls', { env: [name] }),
  );
});

describe('auto runs', () => {
  const runs = (line, shell) =>
    expect(verdictOn(line, { tier: 'auto', shell })).toEqual({ decision: 'allow', by: 'auto' });

  test.each(
    rows({
      variables: [
        ...[
          'echo $HOME "${x:-a}" ${#x} ${x%.c} $? "$@"',
          'cd "$dir" && make -j$(nproc)',
          'export PATH="$HOME/bin:$PATH"',
        ],
        ...[
          'rm -f "$file"',
          'a >"$out" <"$in"',
          'git -C "$dir" log $range',
          'ENV=test make',
          'source "$venv/bin/activate"',
        ],
        ...['git commit -m "$message"', 'git push origin "feature/$x"', 'bash "$script"', 'cp "$a" "$b"'],
      ],
      loops: [
        ...['for f in *.ts; do wc -l "$f"; done', 'while IFS= read -r line; do echo "$line"; done <list'],
        ...['for ((i = 0; i < 3; i++)); do echo $i; done', 'for i in {1..3}; do echo $((i * 2)); done'],
        ...['i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done', 'for i in $(seq 3); do sleep $i; done'],
      ],
      pipes: [
        "ps aux | grep a | awk '{print $2}'",
        'git ls-files | xargs wc -l',
        'a | python3 -m json.tool',
        'a | psql',
      ],
      'a harmless !': ['[ ! -f a ] && echo "done!"', "git commit -m 'a!b'", '! grep a b', 'ls [!a]*', 'kill $!'],
      heredocs: ["cat >a <<'E'\n#!/bin/sh\nrm -rf $x\nE", "python3 - <<'E'\nprint(1)\nE", 'cat <<-E\n\ta\n\tE\n'],
      'continued lines': ['ls \\\n  -l', 'echo \\\\'],
      'shell options': ['set -euo pipefail', 'shopt -s globstar', 'shopt promptvars', 'set -- -k "$x"', 'alias'],
      'ordinary git settings': ['git config user.name A', 'git config --get alias.x', 'git -c core.pager=cat log'],
      'text in any script': ['echo "héllo 世界 שלום 👩‍💻"'],
    }),
  )('%s: %j', (_, line) => runs(line, 'bash'));

  test.each(
    rows({
      zsh: ['ls **/*.ts | wc -l', 'for f in a b; do echo "${f}"; done', 'find . -exec ls {} +', 'git show HEAD@{1}'],
      fish: ['make; and echo $status', 'set -gx A b', 'echo "$(date)" | cat >a'],
    }),
  )('plain %s: %j', (shell, line) => runs(line, shell));
});
