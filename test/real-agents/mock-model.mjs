// A model on loopback, for the Anthropic Messages, OpenAI Responses and Gemini APIs. The last prompt says what it does:
//
//   SAY 120              answers with that many paragraphs
//   SLOW 5               answers after that many seconds
//   FAIL 400             fails with that status
//   SHELL touch a        runs the rest of the line with the agent's shell tool
//   CALL name {json}     calls the tool whose name ends in `name`. Several, each on its own line, run in turn
//   NOTE word            answers with the words of all the NOTEs of this conversation

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const SHELL_TOOLS = /^(bash|exec_command|run_shell_command)$/i;
const ORDER = /\b(SAY|SLOW|FAIL|SHELL|CALL|NOTE) (.*)/g;

const textOf = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

/** Each API's way to read a request, as `{ prompt }` and `{ result }` items and a list of tools, and to send a reply. */
const APIS = {
  anthropic: {
    path: /\/messages(\?|$)/,
    items: ({ messages }) =>
      messages
        .filter(({ role }) => role === 'user')
        .flatMap(({ content }) => (typeof content === 'string' ? [{ text: content }] : content))
        .map((part) => (part.type === 'tool_result' ? { result: textOf(part.content) } : { prompt: part.text ?? '' })),
    tools: ({ tools = [] }) => tools,
    shell: (command) => ({ command, description: 'Run a command' }),
    events({ text, tool, input }, id) {
      const usage = { input_tokens: 1, output_tokens: 1 };
      const block = tool
        ? { type: 'tool_use', id: `toolu_${id}`, name: tool.name, input: {} }
        : { type: 'text', text: '' };
      const delta = tool
        ? { type: 'input_json_delta', partial_json: JSON.stringify(input) }
        : { type: 'text_delta', text };
      const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'mock', content: [], usage };
      return [
        { type: 'message_start', message },
        { type: 'content_block_start', index: 0, content_block: block },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage },
        { type: 'message_stop' },
      ];
    },
  },
  openai: {
    path: /\/responses(\?|$)/,
    items: ({ input }) =>
      input.flatMap((item) => {
        if (item.type?.endsWith('call_output')) return { result: textOf(item.output) };
        return item.role === 'user' ? { prompt: item.content.map(({ text = '' }) => text).join('\n') } : [];
      }),
    tools: ({ tools = [] }) =>
      tools.flatMap((one) => one.tools?.map((tool) => ({ ...tool, namespace: one.name })) ?? one),
    shell: (cmd) => ({ cmd, sandbox_permissions: 'require_escalated', justification: 'It needs the disk.' }),
    events({ text, tool, input }, id) {
      const item = tool
        ? {
            type: 'function_call',
            call_id: `call_${id}`,
            name: tool.name,
            namespace: tool.namespace,
            arguments: JSON.stringify(input),
          }
        : { type: 'message', role: 'assistant', id: `msg_${id}`, content: [{ type: 'output_text', text }] };
      const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
      return [
        { type: 'response.created', response: { id: `resp_${id}` } },
        { type: 'response.output_item.done', item },
        { type: 'response.completed', response: { id: `resp_${id}`, usage } },
      ];
    },
  },
  gemini: {
    path: /\/models\/[^/]+:/,
    items: ({ contents = [] }) =>
      contents
        .filter(({ role }) => role === 'user')
        .flatMap(({ parts }) => parts)
        .map(({ text = '', functionResponse }) =>
          functionResponse ? { result: textOf(functionResponse.response) } : { prompt: text },
        ),
    tools: ({ tools = [] }) => tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations),
    shell: (command) => ({ command }),
    events({ text, tool, input }) {
      const part = tool ? { functionCall: { name: tool.name, args: input } } : { text };
      return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], totalTokens: 1 }];
    },
  },
};

function replyTo(api, body) {
  const tools = api.tools(body);
  // A request without tools is for a title or the like.
  if (tools.length === 0) return { text: '{}' };
  const items = api.items(body);
  const ordersIn = ({ prompt = '' }) =>
    Array.from(prompt.matchAll(ORDER), ([, verb, rest]) => ({ verb, rest: rest.trim() }));
  const last = items.findLastIndex((item) => ordersIn(item).length > 0);
  const results = items.slice(last + 1).flatMap(({ result }) => result ?? []);
  const { verb, rest } = ordersIn(items[last] ?? {})[results.length] ?? {};
  if (verb === 'SAY')
    return { text: Array.from({ length: Number(rest) }, (_, i) => `Paragraph ${i + 1} of ${rest}.`).join('\n\n') };
  if (verb === 'SLOW') return { text: 'That took a while.', seconds: Number(rest) };
  if (verb === 'FAIL') return { status: Number(rest) };
  if (verb === 'SHELL') return { tool: tools.find(({ name }) => SHELL_TOOLS.test(name)), input: api.shell(rest) };
  if (verb === 'NOTE') {
    const notes = items.flatMap(ordersIn).filter((order) => order.verb === 'NOTE');
    return { text: `Notes: ${notes.map((order) => order.rest).join(' ')}` };
  }
  if (verb !== 'CALL') return { text: results.length > 0 ? `The tool said: ${results.at(-1)}` : 'Hello.' };
  const [, name, input] = /^(\S+) (.*)/.exec(rest);
  const tool = tools.find((one) => one.name?.endsWith(name));
  return tool
    ? { tool, input: JSON.parse(input) }
    : { text: `No such tool. There are: ${tools.map((one) => one.name).join(' ')}` };
}

/** `requests` has the body of each request that it has had. */
export async function startMockModel() {
  const requests = [];
  async function answer(request, response) {
    const body = await json(request).catch(() => ({}));
    const api = Object.values(APIS).find(({ path }) => path.test(request.url));
    if (!api) return response.writeHead(404).end('{}');
    requests.push(body);
    const reply = replyTo(api, body);
    await sleep(1000 * (reply.seconds ?? 0), undefined, { ref: false });
    if (reply.status) {
      const error = { type: 'invalid_request_error', code: reply.status, message: 'The mock was told to fail.' };
      return response
        .writeHead(reply.status, { 'content-type': 'application/json' })
        .end(JSON.stringify({ type: 'error', error }));
    }
    const events = api.events(reply, `${Date.now()}${requests.length}`);
    if (api === APIS.gemini && !request.url.includes('stream')) return response.end(JSON.stringify(events[0]));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(
      events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`).join(''),
    );
  }
  const server = createServer((request, response) =>
    answer(request, response).catch((error) => response.writeHead(400).end(`${error}`)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
