// The browser's storage may be full, forbidden or hold anything. The app works the same without it.

type Area = 'localStorage' | 'sessionStorage';

/** Two installations may share an origin, under different sub-paths. */
export function storageKey(name: string): string {
  return `berth ${location.pathname.replace(/[^/]*$/, '')} ${name}`;
}

export function recall(name: string, area: Area = 'localStorage'): unknown {
  try {
    return JSON.parse(window[area].getItem(storageKey(name)) ?? '');
  } catch {
    return undefined;
  }
}

export function remember(name: string, value: unknown, area: Area = 'localStorage'): boolean {
  try {
    window[area].setItem(storageKey(name), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
