// The card on which a person answers a coding agent's own dialog.

import { MessageCircleQuestion, ShieldQuestion, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Approval } from '../../client/browser/index.ts';
import { hostOf } from '../../protocol/names.ts';
import { Button, type ButtonProps } from '../components/button.tsx';
import { shortPath } from '../components/format.ts';
import { describeRequest } from '../state/attention.ts';
import { client } from '../state/session.ts';
import { showPaneView } from '../state/window-state.ts';
import { answer, Details } from './common.tsx';
import { TextStep } from './text-step.tsx';

type Dialog = NonNullable<Approval['dialog']>;

export function DialogCard({ approval, dialog }: { approval: Approval; dialog: Dialog }): ReactNode {
  const { id, terminal, command, cwd, reason, irreversible } = approval;
  const { question, detail, choices, canDeny } = dialog;
  const [textChoice, setTextChoice] = useState<number>();
  const Icon = irreversible
    ? TriangleAlert
    : choices.some(({ effect }) => effect === 'allow')
      ? ShieldQuestion
      : MessageCircleQuestion;
  const allowing: ButtonProps['tone'] = irreversible ? 'destructive' : 'primary';
  const hasDenial = choices.some(({ effect, takesText }) => effect === 'deny' && !takesText);
  return (
    <section
      className={`request ${irreversible ? 'irreversible' : ''}`}
      aria-label={`${describeRequest(approval)}: ${(command || question).slice(0, 80)}`}
      tabIndex={-1}
    >
      <header>
        <Icon aria-hidden />
        <strong>{describeRequest(approval)}</strong>
        {irreversible && <span className="tag error">Irreversible</span>}
      </header>
      {!command && <p>{question}</p>}
      {(command || detail) && <pre>{command || detail}</pre>}
      {command && (
        <Details
          pairs={[
            ['For', detail],
            ['In', shortPath(cwd, hostOf(id))],
            ['Careful', irreversible && reason],
          ]}
        />
      )}
      {textChoice ? (
        <TextStep
          approval={approval}
          draft={`answer ${id}`}
          field={{ 'aria-label': 'Your answer', placeholder: 'Your answer', maxLength: 4000, required: true }}
          submitLabel="Send"
          onSend={(text) => client.approve(id, { choice: textChoice, text })}
          onBack={() => setTextChoice(undefined)}
        />
      ) : (
        <footer className="choices">
          {choices.map(({ label, effect, takesText }, index) => (
            <Button
              // biome-ignore lint/suspicious/noArrayIndexKey: a choice is known by its number
              key={index}
              tone={effect === 'allow' ? allowing : undefined}
              isGuarded
              onPress={() => (takesText ? setTextChoice(index + 1) : answer(client.approve(id, { choice: index + 1 })))}
            >
              {label}
            </Button>
          ))}
          {canDeny && !hasDenial && (
            <Button tone="quiet" isGuarded onPress={() => answer(client.deny(id))}>
              Decline
            </Button>
          )}
          {choices.length === 0 && terminal && (
            <a href={`#/t/${terminal}`} onClick={() => showPaneView(terminal, 'terminal')}>
              Answer it in the terminal
            </a>
          )}
        </footer>
      )}
    </section>
  );
}
