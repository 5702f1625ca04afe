// The card on which a person approves or denies what an agent asks for.

import { MessageSquareText, ShieldQuestion, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Approval } from '../../client/browser/index.ts';
import { messageOf } from '../../protocol/errors.ts';
import { hostOf, LOCAL_HOST } from '../../protocol/names.ts';
import { Button } from '../components/button.tsx';
import { useLoaded } from '../components/hooks.ts';
import { ErrorMessage } from '../components/messages.tsx';
import { describeRequest } from '../state/attention.ts';
import { useDraft } from '../state/drafts.ts';
import { client } from '../state/session.ts';
import { answer, Details, describeLocation } from './common.tsx';
import { RequestForm } from './request-form.tsx';
import { TextStep } from './text-step.tsx';

interface StepProps {
  approval: Approval;
  onBack(): void;
}

function DenialStep({ approval, onBack }: StepProps): ReactNode {
  return (
    <TextStep
      approval={approval}
      draft={`denial ${approval.id}`}
      field={{ 'aria-label': 'Reason', placeholder: 'Tell the agent why', maxLength: 1000 }}
      submitLabel="Deny"
      onSend={(reason) => client.deny(approval.id, reason)}
      onBack={onBack}
    />
  );
}

/** Asks the daemon which grant would be stored, since a prefix replaces only the commands that start with it. */
function useGrantPreview({ id, always }: Approval, prefix: string): { allows: string; problem?: string } {
  const { value } = useLoaded(async () => {
    if (!prefix) return undefined;
    return client.previewGrant(id, prefix).then(
      (previewed) => ({ prefix, allows: previewed.always.join('; '), problem: undefined }),
      (error) => ({ prefix, allows: `${prefix} *`, problem: messageOf(error) }),
    );
  }, [id, prefix]);
  if (!prefix) return { allows: always?.join('; ') ?? '' };
  return value?.prefix === prefix ? value : { allows: `${prefix} * …` };
}

function AlwaysStep({ approval, onBack }: StepProps): ReactNode {
  const [typed, setTyped] = useState('');
  const prefix = typed.trim();
  const { allows, problem } = useGrantPreview(approval, prefix);
  const approve = (): Promise<void> =>
    answer(client.approve(approval.id, { always: true, prefix: prefix || undefined }));
  const buttons = (
    <>
      <Button tone="quiet" onPress={onBack}>
        Back
      </Button>
      <Button type="submit" tone="primary" isGuarded autoFocus>
        Approve always
      </Button>
    </>
  );
  return (
    <RequestForm request={approval} onSend={approve} buttons={buttons}>
      <div className="outcome" aria-live="polite">
        {problem ? (
          <ErrorMessage>{problem}</ErrorMessage>
        ) : (
          <p className="warning">
            <span>
              Allows from now on: <code>{allows}</code>
            </span>
          </p>
        )}
      </div>
      {approval.kind === 'command' && (
        <input
          aria-label="Prefix"
          placeholder="Or all that start with…"
          autoComplete="off"
          autoCapitalize="off"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      )}
    </RequestForm>
  );
}

export function ApprovalCard({ approval }: { approval: Approval }): ReactNode {
  const { id, kind, command, env, reason, scope, always, irreversible, agentAway } = approval;
  const [denial] = useDraft(`denial ${id}`);
  const [step, setStep] = useState<'deny' | 'always' | undefined>(denial ? 'deny' : undefined);
  const Step = step && { deny: DenialStep, always: AlwaysStep }[step];
  const Icon = irreversible ? TriangleAlert : ShieldQuestion;
  return (
    <section
      className={`request ${irreversible ? 'irreversible' : ''}`}
      aria-label={`${describeRequest(approval)}: ${command.slice(0, 80)}`}
      tabIndex={-1}
    >
      <header>
        <Icon aria-hidden />
        <strong>{describeRequest(approval)}</strong>
        {irreversible && <span className="tag error">Irreversible</span>}
      </header>
      <pre>{command}</pre>
      <Details
        pairs={[
          ['On', hostOf(id) !== LOCAL_HOST && hostOf(id)],
          ['In', describeLocation(approval)],
          ...Object.entries(env).map(([key, value]): [string, string] => ['With', `${key}=${value ?? '(not stored)'}`]),
          // For a single plain command, the reason would only repeat the command.
          ['Asked since', (kind === 'typing' || always?.length !== 1) && reason],
          ['Allows', step !== 'always' && scope],
          ['Agent', agentAway && 'is not connected, so nothing runs unless it comes back'],
        ]}
      />
      {Step ? (
        <Step approval={approval} onBack={() => setStep(undefined)} />
      ) : (
        <footer>
          <Button isGuarded onPress={() => answer(client.deny(id))}>
            Deny
          </Button>
          <Button tone="quiet" icon={MessageSquareText} label="Deny with a reason" onPress={() => setStep('deny')} />
          {always && (
            <Button className="push" isGuarded onPress={() => setStep('always')}>
              Always…
            </Button>
          )}
          <Button
            className={always ? '' : 'push'}
            tone={irreversible ? 'destructive' : 'primary'}
            isGuarded
            onPress={() => answer(client.approve(id))}
          >
            {irreversible ? 'Approve anyway' : 'Approve'}
          </Button>
        </footer>
      )}
    </section>
  );
}
