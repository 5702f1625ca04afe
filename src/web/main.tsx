// Starts the web app.

import './styles/base.css';
import './styles/controls.css';
import './styles/app.css';
import './styles/pane.css';
import './styles/changes.css';
import './styles/conversation.css';
import './styles/pages.css';
import './styles/dialogs.css';
import { createRoot } from 'react-dom/client';
import { App } from './app/app.tsx';
import { isGuest, secretInLink, signIn } from './state/session.ts';
import { applySettings } from './state/settings.ts';
import { ignoreStrayDrops } from './view/file-transfer.ts';

const code = secretInLink('sign-in');
if (code !== undefined) history.replaceState(null, '', location.pathname);
// A link that is opened in this same window changes only the fragment.
addEventListener('hashchange', (event) => {
  if (!isGuest && secretInLink('sign-in') === undefined && secretInLink('share') === undefined) return;
  event.stopImmediatePropagation();
  location.reload();
});

/** On an iPhone the keyboard covers the page without making it shorter. */
function fitAboveKeyboard(): void {
  if (!visualViewport || Math.abs(visualViewport.scale - 1) > 0.01) return;
  document.documentElement.style.setProperty('--height', `${visualViewport.height}px`);
  scrollTo(0, 0);
}
visualViewport?.addEventListener('resize', fitAboveKeyboard);
ignoreStrayDrops();

if (!isGuest) {
  navigator.serviceWorker?.register('worker.js').catch(() => {});
  navigator.serviceWorker?.addEventListener('message', ({ data }) => location.assign(data));
}

void signIn(code);
await applySettings();
createRoot(document.getElementById('app') as HTMLElement).render(<App />);
