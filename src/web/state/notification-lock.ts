// Chromium forgets a notification that is being shown while any page or worker lists them. It stays on the screen, but
// can never be closed. So the app and its worker take turns.

export function withNotificationLock<Result>(use: () => Promise<Result>): Promise<Result> {
  return navigator.locks.request('notifications', use);
}
