// The prompt that carries a comment to an agent. Pure.

import { joinPath } from '../../../common/host-paths.ts';
import { inline } from '../../../common/markdown.ts';
import { printable, printableLines } from '../../../common/text.ts';
import type { ReviewComment } from '../../state/review-comments.ts';

const MAX_QUOTE_LENGTH = 300;

/** An agent attaches the file that `@path` names, without asking. Only the person's own words may have it do so. */
function withoutMentions(text: string): string {
  return text.replace(/(?<![\w/`])@/g, '\\@');
}

/** It starts with a word, since an agent takes a leading `/` or `!` for a command. The agent runs in `cwd`. */
export function reviewPrompt({ root, path, isRemoved, line, quote, text }: ReviewComment, cwd: string): string {
  const file = inline(printable(cwd === root ? path : joinPath(root, path)));
  const place = isRemoved ? `the removed line that was line ${line}` : `line ${line}`;
  const shown = quote.length > MAX_QUOTE_LENGTH ? `${quote.slice(0, MAX_QUOTE_LENGTH)}…` : quote;
  const context = withoutMentions(`Review comment on ${file}, ${place}:\n> ${shown}`);
  return `${context}\n${printableLines(text.trim())}`;
}
