// An agent's Markdown. HTML in it stays text, an image is only a link, and a link leads only to the web.

import { Check, Copy } from 'lucide-react';
import { Component, type ReactNode, useRef, useState } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Button } from '../../components/button.tsx';
import { copyText } from '../../view/clipboard.ts';
import { safeUrl } from '../../view/links.ts';

/** Parsing holds up the page, so a longer text is shown as it is. */
const MAX_LENGTH = 50_000;

/** A link's words can claim another address, so its host is shown unless they begin with it. */
function Link({ to = '', children }: { to?: string; children: ReactNode }): ReactNode {
  const url = safeUrl(to);
  if (!url) return <span title={to}>{children}</span>;
  const { host, origin } = new URL(url);
  const isPlain =
    typeof children === 'string' && [origin, host].some((start) => `${children}/`.startsWith(`${start}/`));
  return (
    <a href={url} title={url} target="_blank" rel="noopener noreferrer">
      {children}
      {!isPlain && <small> ({host})</small>}
    </a>
  );
}

function CodeBlock({ children }: { children?: ReactNode }): ReactNode {
  const code = useRef<HTMLPreElement>(null);
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    // With its last line break, a shell would run it as it is pasted.
    await copyText(code.current?.textContent.replace(/\n$/, '') ?? '');
    setCopied(true);
  }
  return (
    <div className="code-block">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it has to scroll by keyboard */}
      <pre ref={code} tabIndex={0}>
        {children}
      </pre>
      <Button tone="quiet" icon={isCopied ? Check : Copy} label="Copy" onPress={copy} onBlur={() => setCopied(false)} />
    </div>
  );
}

const COMPONENTS: Components = {
  a: ({ href, children }) => <Link to={href}>{children}</Link>,
  img: ({ src, alt }) => <Link to={src}>{alt ? `Image: ${alt}` : 'Image'}</Link>,
  pre: CodeBlock,
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it has to scroll by keyboard
    <div className="table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

/** Text that is nested too deeply for the parser must not take the page down. Only a class can catch that. */
export class Markdown extends Component<{ text: string }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    const { text } = this.props;
    if (this.state.hasFailed || text.length > MAX_LENGTH) return <p>{text}</p>;
    return (
      <ReactMarkdown remarkPlugins={[[remarkGfm, { singleTilde: false }]]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    );
  }
}
