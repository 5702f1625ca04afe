// One comment under its line: the field while it is written, and then whether it was sent.

import { Check, Clock, SendHorizontal, X } from 'lucide-react';
import { type FormEvent, type KeyboardEvent, type ReactNode, useState } from 'react';
import { Button } from '../../components/button.tsx';
import { ErrorMessage } from '../../components/messages.tsx';
import { useTerminal } from '../../state/daemon-state.ts';
import { describeProgress, hasAgent, usePromptQueues } from '../../state/prompt-queues.ts';
import { changeComments, type ReviewComment, removeComment } from '../../state/review-comments.ts';
import { useDisplay } from '../../state/settings.ts';
import { submitComment, takeCommentBack } from './outbox.ts';

const MAX_TEXT_LENGTH = 10_000;

interface CardProps {
  comment: ReviewComment;
  /** Where its line is now. Undefined if that has changed or gone. */
  line: number | undefined;
}

function focusField(field: HTMLElement | null): void {
  field?.focus();
  field?.closest('form')?.scrollIntoView({ block: 'nearest' });
}

/** The keyboard goes back to the line, from where it can go on to the next. */
function focusLineAbove(element: Element): void {
  const above = element.closest('tbody')?.previousElementSibling;
  above?.querySelector<HTMLElement>('.diff-line:last-child button')?.focus({ preventScroll: true });
}

function Draft({ comment, line = comment.line }: CardProps): ReactNode {
  const { id, text, problem } = comment;
  const terminal = useTerminal(comment.terminal);
  const isTouch = useDisplay((display) => display.isTouch);
  const [isNew] = useState(text === '');
  const maySend = hasAgent(terminal) && text.trim() !== '';

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (!maySend) return;
    focusLineAbove(event.currentTarget);
    void submitComment(comment, line, terminal);
  }

  function press(event: KeyboardEvent): void {
    if (event.key === 'Enter' && !event.shiftKey && !isTouch) submit(event);
    if (event.key !== 'Escape') return;
    focusLineAbove(event.currentTarget);
    if (!text) removeComment(id);
  }

  return (
    <form onSubmit={submit}>
      <textarea
        ref={isNew ? focusField : undefined}
        rows={2}
        maxLength={MAX_TEXT_LENGTH}
        aria-label={`Comment on line ${line}`}
        placeholder="Tell the agent what to change"
        value={text}
        onChange={({ target }) => changeComments([id], { text: target.value })}
        onKeyDown={press}
      />
      <ErrorMessage>{problem}</ErrorMessage>
      <div className="row">
        <small className="grow">
          {!hasAgent(terminal) && 'No coding agent runs in this terminal, so nobody would get this.'}
        </small>
        <Button tone="quiet" onPress={() => removeComment(id)}>
          Discard
        </Button>
        <Button type="submit" tone="primary" icon={SendHorizontal} disabled={!maySend}>
          Send
        </Button>
      </div>
    </form>
  );
}

function Submitted({ comment }: Pick<CardProps, 'comment'>): ReactNode {
  const { id, text, state } = comment;
  const terminal = useTerminal(comment.terminal);
  const prompt = usePromptQueues((queues) => queues[comment.terminal]?.find((one) => one.requestId === comment.prompt));
  const progress = prompt && terminal ? describeProgress(prompt, terminal) : 'Sending…';
  return (
    <>
      <p className="comment-text">{text}</p>
      <div className={`row comment-state ${state === 'sent' ? 'done' : 'blocked'}`}>
        {state === 'sent' ? <Check aria-hidden /> : <Clock aria-hidden />}
        <span className="grow" role="status">
          {state === 'sent' ? `Sent to ${terminal?.name ?? 'the agent'}` : progress}
        </span>
        {prompt?.state === 'waiting' && <Button onPress={() => takeCommentBack(comment)}>Edit</Button>}
        {state === 'sent' && <Button tone="quiet" icon={X} label="Dismiss" onPress={() => removeComment(id)} />}
      </div>
    </>
  );
}

export function CommentCard({ comment, line }: CardProps): ReactNode {
  return (
    <div className="comment" data-comment={comment.id}>
      {line === undefined && (
        <p className="muted">
          On what was line {comment.line}: <code>{comment.quote}</code>
        </p>
      )}
      {comment.state === 'draft' ? <Draft comment={comment} line={line} /> : <Submitted comment={comment} />}
    </div>
  );
}
