// `berth-terminal/client` in Node.

export { type ConnectOptions, connect } from './connecting.ts';
export * from './public.ts';
