// JSON, with comments and trailing commas. The library's own `modify` would reformat the lines around an edit.

import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { type Format, lineEndOf, type Path, splice } from './format.ts';

const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//g;

const endOf = ({ offset, length }: Node): number => offset + length;

function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (tree && !first) return tree;
  const line = text.slice(0, first?.offset).split('\n').length;
  const cause = first && printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  throw new Error(`It is not valid JSON: ${cause?.toLowerCase()} in line ${line}`);
}

/** Of two equal keys, the last counts. */
function memberOf({ children = [] }: Node, key: Path[0] | undefined): Node {
  return (
    typeof key === 'number' ? children[key] : children.findLast((one) => one.children?.[0]?.value === key)
  ) as Node;
}

function nodeAt(text: string, at: Path): Node {
  return at.reduce((node, key) => {
    const member = memberOf(node, key);
    return member.type === 'property' ? (member.children?.[1] as Node) : member;
  }, treeOf(text));
}

/** The position of the comma between two members, or after the last. */
function commaBetween(text: string, start: number, end: number): number | undefined {
  const blanked = text.slice(start, end).replace(COMMENT, (comment) => ' '.repeat(comment.length));
  return blanked.includes(',') ? start + blanked.indexOf(',') : undefined;
}

function indentAt(text: string, offset: number): string {
  const start = text.lastIndexOf(lineEndOf(text).slice(-1), offset - 1) + 1;
  return /^[ \t]*/.exec(text.slice(start, offset))?.[0] ?? '';
}

function insert(text: string, at: Path, value: unknown): string {
  const parent = nodeAt(text, at.slice(0, -1));
  const last = parent.children?.at(-1);
  const close = endOf(parent) - 1;
  // Blanks at the end of the last line stay on that line.
  const end = close - (/(?:[\r\n]\s*|[ \t]*)$/.exec(text.slice(parent.offset, close))?.[0].length ?? 0);
  const lineEnd = lineEndOf(text);
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const outer = indentAt(text, parent.offset);
  const newLine = lineEnd + (last ? indentAt(text, last.offset) : outer + step);
  const label = parent.type === 'object' ? `${JSON.stringify(at.at(-1))}: ` : '';
  const inside = text.slice(parent.offset + 1, close);
  const isOneLine = inside.trim() !== '' && !/[\r\n]/.test(inside);
  const member = isOneLine
    ? ` ${label}${JSON.stringify(value)}`
    : `\n${label}${JSON.stringify(value, null, step)}`.replaceAll('\n', newLine);
  if (!last) return splice(text, end, end, /^[ \t]*$/.test(inside) ? member + lineEnd + outer : member);
  if (commaBetween(text, endOf(last), close) !== undefined) return splice(text, end, end, `${member},`);
  return splice(splice(text, end, end, member), endOf(last), endOf(last), ',');
}

function remove(text: string, at: Path, padding = ''): string {
  const parent = nodeAt(text, at.slice(0, -1));
  const member = memberOf(parent, at.at(-1));
  const { children = [] } = parent;
  const [previous, next] = [-1, 1].map((step) => children[children.indexOf(member) + step]);
  const [open, close] = [parent.offset + 1, endOf(parent) - 1];
  const before = text.slice(previous ? endOf(previous) : open, member.offset);
  if (!`${before}${text.slice(endOf(member), close)}`.trim()) return splice(text, open, close, padding);
  const comma = commaBetween(text, endOf(member), next?.offset ?? close);
  const rest = comma === undefined ? text : splice(text, comma, comma + 1);
  // The line end after a comment has to stay, unless another follows.
  const comment = before.match(COMMENT)?.at(-1)?.trimEnd();
  const followsComment = comment?.startsWith('//') && before.trimEnd().endsWith(comment);
  const mustStay = followsComment && !/[\r\n]/.test(rest.charAt(endOf(member)));
  const blanks = mustStay ? '' : (/\r?\n?[ \t]*$/.exec(before)?.[0] ?? '');
  const without = splice(rest, member.offset - blanks.length, endOf(member));
  const earlier = comma === undefined && previous ? commaBetween(text, endOf(previous), member.offset) : undefined;
  return earlier === undefined ? without : splice(without, earlier, earlier + 1);
}

export const json: Format = {
  empty: '{}\n',
  parse: (text) => structuredClone(getNodeValue(treeOf(text))),
  insert,
  remove,
  paddingAt(text, at) {
    const node = nodeAt(text, at);
    return /^[[{](\s*)[\]}]$/.exec(text.slice(node.offset, endOf(node)))?.[1] ?? '';
  },
};
