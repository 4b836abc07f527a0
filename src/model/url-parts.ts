// Parts of an http(s) URL that the URL standard has already written out. Slicing costs far less than parsing again.

const pathStart = (url: string): number => url.indexOf('/', 8);

/** The name and the port, if it is not the default. */
export function hostOf(url: string): string {
  const authority = url.slice(url.indexOf('//') + 2, pathStart(url));
  return authority.slice(authority.lastIndexOf('@') + 1);
}

export function hostnameOf(host: string): string {
  const colon = host.lastIndexOf(':');
  return colon > host.lastIndexOf(']') ? host.slice(0, colon) : host;
}

export const originOf = (url: string): string => `${url.startsWith('https') ? 'https' : 'http'}://${hostOf(url)}`;

/** The path and the query. */
export const pathOf = (url: string): string => url.slice(pathStart(url));
