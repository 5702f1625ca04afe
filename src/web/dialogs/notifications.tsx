// The settings for notifications on this device.

import { type ReactNode, useEffect, useState } from 'react';
import { Button } from '../components/button.tsx';
import { ErrorMessage } from '../components/messages.tsx';
import { type PushObstacle, pushObstacle, renewPush, turnPushOff, turnPushOn, usePush } from '../state/push.ts';
import { client } from '../state/session.ts';

const OBSTACLES: Record<PushObstacle, ReactNode> = {
  insecure: (
    <>
      Notifications need HTTPS, and this page came over plain HTTP. Serve the app with a certificate, or through a proxy
      such as <code>tailscale serve</code>.
    </>
  ),
  not_installed:
    'An iPhone or iPad notifies only for an app on the Home Screen. Tap Share and then Add to Home Screen, open berth from there, and sign in again.',
  blocked: "Notifications are blocked for this site. Allow them in the browser's settings, and come back here.",
  unsupported: 'This browser has no push notifications, so it cannot notify you while the app is closed.',
};

function TurnedOn(): ReactNode {
  const [isSent, setSent] = useState(false);
  async function test(): Promise<void> {
    setSent(false);
    const [result] = await client.testPush();
    await renewPush();
    const problem = result ? result.problem : 'This device was no longer subscribed. Try again.';
    usePush.setState({ problem });
    setSent(!problem);
  }
  return (
    <>
      <p>Notifications are on for this device, also while the app is closed.</p>
      <div className="row">
        <Button onPress={test}>Send a test</Button>
        <Button onPress={turnPushOff}>Turn off</Button>
      </div>
      <p className="muted" role="status">
        {isSent && "It has been sent. If nothing shows, check the system's notification settings and Do Not Disturb."}
      </p>
    </>
  );
}

export function NotificationSettings(): ReactNode {
  const { isOn, problem } = usePush();
  const [permission, setPermission] = useState(globalThis.Notification?.permission);
  useEffect(() => void renewPush(), []);
  async function turnOn(): Promise<void> {
    await turnPushOn();
    setPermission(Notification.permission);
  }
  const obstacle = pushObstacle();
  const canTurnOn = !isOn && (!obstacle || (obstacle === 'unsupported' && permission === 'default'));
  return (
    <>
      <p className="muted">
        berth tells you when an agent asks for something, is blocked or has finished, unless you are looking at its
        terminal.
      </p>
      {obstacle && (
        <p className="warning">
          <span>{OBSTACLES[obstacle]}</span>
        </p>
      )}
      {isOn && <TurnedOn />}
      {canTurnOn && (
        <Button tone="primary" onPress={turnOn}>
          Turn notifications on
        </Button>
      )}
      <ErrorMessage>
        {problem && `${isOn ? 'The last push failed' : 'Push could not be set up'}: ${problem}`}
      </ErrorMessage>
      {!isOn && permission === 'granted' && <p className="muted">You are notified only while the app is open.</p>}
    </>
  );
}
