// All that the bearer of a share link, or of a token for one terminal, can reach. A watch-only share is refused the routes that type, as any observer is.

import { BerthError } from '../../protocol/errors.ts';
import type { Principal } from '../base/principal.ts';

const ROUTES =
  /^(GET \/(whoami|events|terminals(\/:terminal(\/stream)?)?)|POST \/(tickets|terminals\/:terminal\/(read|landmarks|diagnose|direct|write|keys|upload|cancel-upload|message|take|yield)))$/;
const EVENTS = /^(terminal|viewer|control|status)\./;

export function assertShared({ scope }: Principal, route: string): void {
  if (scope.only !== undefined && !ROUTES.test(route))
    throw new BerthError(
      'forbidden',
      'This link or token is for looking at one terminal, and at most for typing in it.',
    );
}

export function isSharedEvent({ scope }: Principal, type: string): boolean {
  return scope.only === undefined || EVENTS.test(type);
}
