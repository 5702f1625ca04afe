// The step of a request's card in which a person answers with a line of their own words.

import type { ReactNode } from 'react';
import type { Approval } from '../../client/browser/index.ts';
import { Button } from '../components/button.tsx';
import { focusOnMount } from '../focus/elements.ts';
import { useDraft } from '../state/drafts.ts';
import { answer } from './common.tsx';
import { RequestForm } from './request-form.tsx';

interface TextStepProps {
  approval: Approval;
  /** The key under which unsent text is kept. */
  draft: string;
  field: { 'aria-label': string; placeholder: string; maxLength: number; required?: boolean };
  submitLabel: string;
  onSend(text: string): Promise<unknown>;
  onBack(): void;
}

export function TextStep({ approval, draft, field, submitLabel, onSend, onBack }: TextStepProps): ReactNode {
  const [text, setText] = useDraft(draft);
  async function send(): Promise<void> {
    await answer(onSend(text));
    setText('');
  }
  const buttons = (
    <>
      <Button tone="quiet" onPress={onBack}>
        Back
      </Button>
      <Button type="submit" tone="primary" isGuarded>
        {submitLabel}
      </Button>
    </>
  );
  return (
    <RequestForm request={approval} onSend={send} buttons={buttons}>
      <input
        {...field}
        autoComplete="off"
        value={text}
        onChange={({ target }) => setText(target.value)}
        ref={focusOnMount}
      />
    </RequestForm>
  );
}
