// Responses that break HTTP's rules or stretch them. Each is a 200 with `X-Seen: yes` and the body `hello`.
export const OK = 'HTTP/1.1 200 OK\r\n';
export const REST = 'X-Seen: yes\r\nContent-Length: 5\r\n\r\nhello';
export const CHUNKED = `${OK}X-Seen: yes\r\nTransfer-Encoding: chunked\r\n\r\n`;

export const READABLE = {
  'bare line feeds': 'HTTP/1.1 200 OK\nX-Seen: yes\nContent-Length: 5\n\nhello',
  'mixed line ends': 'HTTP/1.1 200 OK\r\nX-Seen: yes\nContent-Length: 5\n\r\nhello',
  'no reason phrase': `HTTP/1.1 200\r\n${REST}`,
  'a status line in lower case, with extra spaces': `http/1.1   200   fine\r\n${REST}`,
  'no version': `HTTP 200 OK\r\n${REST}`,
  'version 2.0 in plain text': `HTTP/2.0 200 OK\r\n${REST}`,
  'line ends before the status line': `\r\n\r\n${OK}${REST}`,
  'a byte order mark before the status line': `\xef\xbb\xbf${OK}${REST}`,
  'a space before the colon': `${OK}X-Seen : yes\r\nContent-Length\t: 5\r\n\r\nhello, and more`,
  'a folded header': `${OK}X-Seen:\r\n \tyes\r\nContent-Length: 5\r\n\r\nhello`,
  'lines that are no header': `${OK}no colon\r\n: no name\r\nBad Name: 1\r\nN\xe4me: 2\r\n${REST}`,
  'control bytes in a value': `${OK}X-Odd: a\x00b\x01\x7f\r\n${REST}`,
  'headers named like properties of objects': `${OK}Constructor: a\r\n__proto__: b\r\n${REST}`,
  'the same length twice': `${OK}Content-Length: 5\r\n${REST}`,
  'a length that is no number': `${OK}X-Seen: yes\r\nContent-Length: -1\r\n\r\nhello`,
  'no length': 'HTTP/1.0 200 OK\r\nX-Seen: yes\r\n\r\nhello',
  'bytes past the length': `${OK}${REST}\n<!-- 0.02s -->`,
  'interim responses': `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nX-Seen: no\r\n\r\n${OK}${REST}`,
  'an offer to upgrade': `${OK}Upgrade: h2,h2c\r\nConnection: Upgrade, close\r\n${REST}`,
  'both a length and chunks': `${OK}X-Seen: yes\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n`,
  'chunked said twice': `${OK}Transfer-Encoding: chunked\r\n${CHUNKED.slice(OK.length)}5\r\nhello\r\n0\r\n\r\n`,
  'a transfer coding that is none': `${OK}Transfer-Encoding: identity\r\n${REST}`,
  'padded chunk sizes, extensions and bare line feeds': `${CHUNKED}002  \r\nhe\r\n3;a="b"\nllo\n0\n\n`,
  trailers: `${CHUNKED}5\r\nhello\r\n0\r\nbad trailer\r\nX-Seen: no\r\n\r\n`,
  'no empty line after the last chunk': `${CHUNKED}5\r\nhello\r\n0\r\n`,
  'headers of 200 KB': `${OK}${`X-Pad: ${'p'.repeat(992)}\r\n`.repeat(200)}${REST}`,
};
