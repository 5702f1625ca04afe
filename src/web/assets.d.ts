// What the build makes of imports that are not code.

declare module '*.css';

declare module '*?text' {
  const text: string;
  export default text;
}

declare module '*.wasm' {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
