/** Falls back to `execCommand`, because a page that is not on HTTPS or loopback has no Clipboard API. */
export async function copyText(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener('copy', fill, true);
  const isDone = document.execCommand('copy');
  removeEventListener('copy', fill, true);
  if (!isDone) throw new Error('The browser did not allow copying.');
}

/** What a program last tried to copy. A button that is still shown must not bring back anything older. */
let latest = '';

/**
 * Firefox and Safari allow a write only just after a key or a click. If the browser refuses, `offer` is given a notice,
 * and the function for its button.
 */
export function copyForProgram(text: string, offer: (notice: string, copy: () => Promise<void>) => void): void {
  latest = text;
  copyText(text).catch(() => {
    if (text) offer('The program wants to copy text to your clipboard.', () => copyText(latest));
  });
}
