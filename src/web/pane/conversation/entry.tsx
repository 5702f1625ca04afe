// One entry of a conversation: a prompt, an answer, a tool call with its result, or an error.

import { Ban, Check, ChevronRight, CircleAlert, Ellipsis, X } from 'lucide-react';
import { memo, type ReactNode, useState } from 'react';
import type { TranscriptEntry } from '../../../client/browser/index.ts';
import { printable, printableLines } from '../../../common/text.ts';
import { Time } from '../../components/labels.tsx';
import { Markdown } from './markdown.tsx';
import { argumentsOf, subjectOf, titleOf } from './tool-arguments.ts';

const TOOL_STATES = {
  pending: { icon: Ellipsis, label: 'No result yet', tone: 'working' },
  finished: { icon: Check, label: 'Finished', tone: 'done' },
  failed: { icon: X, label: 'Failed', tone: 'error' },
  refused: { icon: Ban, label: 'Refused', tone: 'blocked' },
};
const COLOURS = /\x1b\[[\d;:]*m/g;

type Tool = NonNullable<TranscriptEntry['tool']>;

interface EntryProps {
  entry: TranscriptEntry;
  cwd: string;
  /** The ids of the calls that are unfolded. */
  unfolded: Set<string>;
  isLast: boolean;
}

function ToolDetails({ text, tool: { command, output, state } }: { text: string; tool: Tool }): ReactNode {
  const parts = command === null ? argumentsOf(text) : [['command', command]];
  const result = output.replace(COLOURS, '').replaceAll('\r\n', '\n').trimEnd();
  return (
    <dl>
      {parts.map(([name, value = '']) => (
        <div key={name}>
          <dt>{printable(name || 'input')}</dt>
          <dd>
            <pre>{printableLines(value)}</pre>
          </dd>
        </div>
      ))}
      <div>
        <dt>result</dt>
        <dd>
          {result ? <pre>{printableLines(result)}</pre> : <i>{state === 'pending' ? 'None yet' : 'No output'}</i>}
        </dd>
      </div>
    </dl>
  );
}

function ToolCall({ entry, tool, cwd, unfolded }: EntryProps & { tool: Tool }): ReactNode {
  const [isOpen, setOpen] = useState(unfolded.has(entry.id));
  const { icon: Icon, label, tone } = TOOL_STATES[tool.state];
  function toggle(open: boolean): void {
    unfolded[open ? 'add' : 'delete'](entry.id);
    setOpen(open);
  }
  return (
    <details className={tone} open={isOpen} onToggle={({ currentTarget }) => toggle(currentTarget.open)}>
      <summary>
        <Icon role="img" aria-label={label} />
        <b className="truncate">{tool.command === null ? printable(titleOf(tool.name)) : 'Shell'}</b>
        <code className="truncate grow">{printable(subjectOf(entry, cwd))}</code>
        {Boolean(tool.exitCode) && <span className="tag error">exit {tool.exitCode}</span>}
        <ChevronRight aria-hidden />
      </summary>
      {isOpen && <ToolDetails text={entry.text} tool={tool} />}
    </details>
  );
}

function Content(props: EntryProps): ReactNode {
  const { kind, text, time, tool } = props.entry;
  if (tool) return <ToolCall {...props} tool={tool} />;
  if (kind === 'answer') return <Markdown text={text} />;
  if (kind === 'error')
    return (
      <>
        <CircleAlert aria-hidden />
        <p>{text}</p>
      </>
    );
  return (
    <>
      <p className="bubble">{text}</p>
      <div className="delivery">
        {props.isLast && (
          <span>
            <Check aria-hidden />
            Delivered
          </span>
        )}
        {time && <Time iso={time} />}
      </div>
    </>
  );
}

export const Entry = memo(function Entry(props: EntryProps): ReactNode {
  const { id, kind } = props.entry;
  return (
    <li className={kind === 'error' ? 'notice' : kind} data-entry={id}>
      <Content {...props} />
    </li>
  );
});
