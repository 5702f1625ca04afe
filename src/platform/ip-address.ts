import { SocketAddress } from 'node:net';

/** Takes 4 or 16 bytes in network order. An IPv4 address that is mapped into IPv6 is written as IPv4. */
export function formatAddress(bytes: Buffer): string {
  if (bytes.length === 4) return bytes.join('.');
  const address = bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '');
}
