// Masks credentials in text before it is stored. It matches patterns, so it cannot catch them all. A pattern matches
// only a whole credential: mask first, and then cut, split or quote.

const MASK = '***';
/**
 * One shell word, quoted or not, even within a quoted line. A variable reference is no secret, so it is left visible.
 */
const VALUE = String.raw`(?!"?\$[\w{(])(?:'\\''[^']*'\\''|\\"[^"]*\\"|"(?:[^"\\]|\\.)*"|'[^']*')?(?:\\.|[^\s"'\\;&|<>()]|"[^\s"]+"|'[^\s']+')*(?<![= ])`;
const SECRET_NAME = String.raw`(?:[\w.-]{0,64}(?:token|secret|passw(?:or)?d|passphrase|credentials?|apikey|(?:api|access|private|secret|license|signing|encryption)[-_]?key)\d{0,3}(?:[-_.][\w.-]{0,64})?|[\w.-]{0,64}[-_](?:key|pass|pwd|pat|auth)|\w{0,64}(?<!by|com|sur)pass)`;

/** A program and some of its arguments. A quoted one may hold `;` or a line break. Stopping at the next such program keeps this linear. */
function commandOf(program: string): string {
  const quoted = (quote: string): string => `${quote}(?:(?!${program})[^${quote}]){0,4096}${quote}`;
  return String.raw`\b${program}\b(?:[^\n|;]{0,512}|(?:${quoted("'")}|${quoted('"')}|(?!${program})[^\n|;'"]){0,4096})`;
}

/** In each pattern, the first group is kept and the rest of the match is masked. */
const PATTERNS = [
  /(-----BEGIN [A-Z ]{0,32}PRIVATE KEY-----).*?(?=-----END|$)/gs,
  /(\b(?:authorization|x-[\w-]{0,32}(?:key|token|secret)|[\w-]{0,32}api-?key|private-token) ?: {0,64}(?:[a-z]+ +(?=[^\s"']+["']|\$)|(?:bearer|basic|token) +)?)(?!\$|[a-z]+ +\$)[^\s"']+/gi,
  /(\bcookie ?: ?)[^"'\n]+/gi,
  /(\bbearer +)[\w.~+/=-]{8,}/gi,
  /(:\/\/[^\s/:@]{0,256}:)(?!\$|\d{1,5}\/)[^\s"']{1,512}(?=@[\w.-]+(?:[/:\s"']|$))/g,
  /(\bhttps?:\/\/)[\w-]{16,512}(?=@)/g,
  new RegExp(String.raw`([?&]${SECRET_NAME}=|[?&](?:key|sig|signature|ticket)=)(?!\$)[^\s"'&#]+`, 'gi'),
  new RegExp(String.raw`(["']${SECRET_NAME}=)(?![$"'])[^"'&\n]+`, 'gi'),
  new RegExp(String.raw`((?<![\w.?&"'-])${SECRET_NAME}=)${VALUE}`, 'gi'),
  new RegExp(
    String.raw`((?<![^\s"'])--(?!no-)${SECRET_NAME}(?<!-(?:stdin|file))["']? +|\bset +(?:-\w+ +)+${SECRET_NAME} +|\b(?:configure|config) +set +${SECRET_NAME} +|\bsshpass +-p *|${commandOf('(?:docker|podman) +login')} -p +)(?!-)${VALUE}`,
    'gi',
  ),
  new RegExp(String.raw`("${SECRET_NAME}\\?" {0,64}: {0,64}\\?")[^"\\]+`, 'gi'),
  new RegExp(String.raw`(${commandOf('curl')}\s(?:-u|--user)(?:=| {0,64})["']?[^\s:"']{0,256}:)(?!\$)[^\s"']+`, 'g'),
  new RegExp(String.raw`(${commandOf(String.raw`(?:mysql\w{0,8}|mariadb)`)}\s-p)\S+`, 'g'),
  // GitHub, GitLab, OpenAI and Anthropic, Stripe, Slack, npm, PyPI, Hugging Face, AWS, Google, and JSON web tokens.
  /()\b(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|xox[a-z]-[\w-]{10,}|npm_[A-Za-z\d]{30,}|pypi-[\w-]{30,}|hf_[A-Za-z\d]{30,}|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,4096}\.[\w-]{8,}\.[\w-]+)/g,
  // berth's own tokens, which its sign-in and share links hold too, and the seeds of NATS keys.
  /()(?:berth_[\w-]{43}(?![\w-])|\bS[UAO][A-Z2-7]{56}\b)/g,
];

/** Characters that a shell reads as syntax. In an argument they are ordinary text. */
const SYNTAX = /[\s"'\\;&|<>()$]/g;
const SHELL = /(?:^|[\\/])(?:\w{0,4}sh|nu|su|script|flock|powershell|cmd)(?:\.exe)?$/i;
const LINE_OPTION = /^(?:-[a-z]*c|--?commands?|\/c)$/i;

/** Several backslashes, since the line may be quoted within another. */
const CONTINUATION = /\\{1,4}\r?\n/g;

/** Masks a pattern in the line as a shell reads it: continued lines are joined, and a tab is a space. */
function maskAsRead(line: string, pattern: RegExp): string {
  const matches = [...line.replace(CONTINUATION, '').replaceAll('\t', ' ').matchAll(pattern)];
  if (matches.length === 0) return line;
  /** The offset in `line` of each character that the shell reads. */
  const offsets: number[] = [];
  for (const { 1: character, index } of line.matchAll(new RegExp(`${CONTINUATION.source}|(.)`, 'gs')))
    if (character) offsets.push(index);
  let [masked, from] = ['', 0];
  for (const { 0: match, 1: kept = '', index } of matches) {
    const start = kept ? (offsets[index + kept.length - 1] as number) + 1 : offsets[index];
    masked += line.slice(from, start) + MASK;
    from = (offsets[index + match.length - 1] as number) + 1;
  }
  return masked + line.slice(from);
}

export function maskCredentials(line: string): string {
  // The line is also masked as written, since a backslash joins no lines in a heredoc or in single quotes.
  const read = /\t|\\\r?\n/.test(line) ? PATTERNS.reduce(maskAsRead, line) : line;
  return PATTERNS.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), read);
}

/** Masks a program's arguments, including one that the previous argument marks as a credential. The order is kept. */
export function maskArguments(argv: string[]): string[] {
  const shell = argv.findIndex((word) => SHELL.test(word));
  const option = argv.findIndex((word, index) => shell >= 0 && index > shell && LINE_OPTION.test(word));
  const script = argv.findIndex((word, index) => option >= 0 && index > option && !word.startsWith('-'));
  // Each argument becomes one word of the same length, so an offset in the line maps to an offset in an argument.
  const line = argv.map((word) => word.replace(SYNTAX, '~') || '~').join(' ');
  const credentials = PATTERNS.flatMap((pattern) => [...line.matchAll(pattern)])
    .map(({ 0: match, 1: kept = '', index }) => ({
      match: index,
      start: index + kept.length,
      end: index + match.length,
    }))
    .sort((one, other) => other.start - one.start);
  let next = 0;
  return argv.map((word, index) => {
    const start = next;
    const end = start + Math.max(word.length, 1);
    next = end + 1;
    while ((credentials.at(-1)?.end ?? end) <= start) credentials.pop();
    for (let at = credentials.length - 1; word && index !== script; at--) {
      const found = credentials[at];
      if (!found || found.start >= end) break;
      const kept = word.slice(0, Math.max(0, found.start - start));
      // An earlier argument named the credential, or this one is NAME=VALUE. Either way the rest of the word is the
      // value.
      if (found.end > start && (found.match < start || /^[\w.=-]+=$/.test(kept))) return maskCredentials(kept) + MASK;
    }
    return maskCredentials(word);
  });
}

/** Masks each value that looks like a credential, or whose name suggests one. */
export function maskValues(values: Record<string, string>): Record<string, string> {
  const masked = Object.entries(values).map(([name, value]) => {
    const [assignment = ''] = maskArguments([`${name}=${value}`]);
    return [name, assignment.slice(assignment.indexOf('=') + 1)];
  });
  return Object.fromEntries(masked);
}

/** Masks every string in a line of JSON, such as a log line. */
export function maskJsonLine(line: string): string {
  return `${JSON.stringify(JSON.parse(line), (_, value) => (typeof value === 'string' ? maskCredentials(value) : value))}\n`;
}
