// The cards on which a person answers an approval or an input request.

import { KeyRound, MessageSquareText, ShieldQuestion, TriangleAlert } from 'lucide-react';
import { type FormEvent, type ReactNode, useEffect, useState } from 'react';
import type { Approval, InputRequest } from '../../client/browser/index.ts';
import { fullName, hostOf, LOCAL_HOST } from '../../protocol/naming.ts';
import { describeRequest } from '../state/attention.ts';
import { refresh } from '../state/fleet.ts';
import { attempt } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { Button, focusOnMount } from './controls.tsx';
import { shortPath } from './facts.tsx';

/** A card that has just appeared under a finger was not what that finger was aiming at. */
const ARMING_MS = 400;

function useArmed(): boolean {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setArmed, ARMING_MS, true);
    return () => clearTimeout(timer);
  }, []);
  return isArmed;
}

async function answer(sending: Promise<unknown>): Promise<void> {
  await sending.finally(refresh);
}

function submitting(send: (fields: FormData) => Promise<unknown>): (event: FormEvent<HTMLFormElement>) => void {
  return (event) => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    event.currentTarget.reset();
    void attempt(() => answer(send(fields)));
  };
}

function Details({ pairs }: { pairs: [string, string | false | null][] }): ReactNode {
  return (
    <dl>
      {pairs.map(
        ([name, value]) =>
          value && (
            <div key={name + value}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function ApprovalCard({ approval }: { approval: Approval }): ReactNode {
  const { id, kind, command, cwd, terminal, name, env, reason, scope, always, irreversible, agentAway } = approval;
  const [step, setStep] = useState<'deny' | 'always'>();
  const isArmed = useArmed();
  const back = (
    <Button tone="quiet" onPress={() => setStep(undefined)}>
      Back
    </Button>
  );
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
          ['In', `${shortPath(cwd, hostOf(id))}, ${terminal ? name : 'a new terminal'}`],
          ...Object.entries(env).map(([key, value]): [string, string] => ['With', `${key}=${value ?? '(not stored)'}`]),
          // For one plain command it would only repeat that.
          ['Asked since', (kind === 'typing' || always?.length !== 1) && reason],
          ['Allows', step === 'always' ? `from now on: ${always?.join('; ')}` : scope],
          ['Agent', agentAway && 'is not connected, so nothing runs unless it comes back'],
        ]}
      />
      {step === 'deny' && (
        <form onSubmit={submitting((fields) => client.deny(id, `${fields.get('reason')}`))}>
          <input
            name="reason"
            aria-label="Reason"
            placeholder="Tell the agent why"
            maxLength={1000}
            autoComplete="off"
            ref={focusOnMount}
          />
          {back}
          <Button type="submit" tone="primary">
            Deny
          </Button>
        </form>
      )}
      {step === 'always' && (
        <form
          onSubmit={submitting((fields) =>
            client.approve(id, { always: true, prefix: `${fields.get('prefix') ?? ''}`.trim() || undefined }),
          )}
        >
          {kind === 'command' && (
            <input
              name="prefix"
              aria-label="Prefix"
              placeholder="Or all that start with…"
              autoComplete="off"
              autoCapitalize="off"
            />
          )}
          {back}
          <Button type="submit" tone="primary" autoFocus>
            Approve always
          </Button>
        </form>
      )}
      {!step && (
        <footer>
          <Button disabled={!isArmed} onPress={() => answer(client.deny(id))}>
            Deny
          </Button>
          <Button tone="quiet" icon={MessageSquareText} label="Deny with a reason" onPress={() => setStep('deny')} />
          {always && (
            <Button className="push" onPress={() => setStep('always')}>
              Always…
            </Button>
          )}
          <Button
            className={always ? '' : 'push'}
            tone={irreversible ? 'grave' : 'primary'}
            disabled={!isArmed}
            onPress={() => answer(client.approve(id))}
          >
            {irreversible ? 'Approve anyway' : 'Approve'}
          </Button>
        </footer>
      )}
    </section>
  );
}

function InputCard({ request }: { request: InputRequest }): ReactNode {
  const { id, secret, raw, prompt, program, name, command, reason } = request;
  const acceptRaw = raw && secret;
  return (
    <section className="request" aria-label={describeRequest(request)} tabIndex={-1}>
      <header>
        <KeyRound aria-hidden />
        <strong>{describeRequest(request)}</strong>
      </header>
      {prompt && <pre>{prompt}</pre>}
      <Details
        pairs={[
          ['Goes to', `${program.name} (${program.pid}) in ${fullName({ id, name })}`],
          ['Started by', command],
          ['Reason', reason],
        ]}
      />
      <form onSubmit={submitting((fields) => client.respond(id, { value: `${fields.get('value')}`, acceptRaw }))}>
        {acceptRaw && (
          <label className="caution">
            <input type="checkbox" required />
            The terminal is in raw mode, so berth cannot tell whether this will be hidden, shown or run. Send it anyway.
          </label>
        )}
        <input
          name="value"
          type={secret ? 'password' : 'text'}
          aria-label={secret ? 'Secret' : 'Answer'}
          placeholder={secret ? 'The agent never sees it' : 'Your answer'}
          autoComplete="off"
        />
        <Button onPress={() => answer(client.reject(id))}>Reject</Button>
        <Button type="submit" tone="primary">
          Send
        </Button>
      </form>
    </section>
  );
}

export function RequestCard({ request }: { request: Approval | InputRequest }): ReactNode {
  return 'prompt' in request ? <InputCard request={request} /> : <ApprovalCard approval={request} />;
}
