// From a route and its input to an HTTP request, and back. It uses nothing of Node's, as the console shares it.
import { Problem } from './problem.js';
import { hasBody, pathFieldsOf, routeNamed, ROUTES, type RouteName } from './routes.js';

interface HttpCall {
  readonly method: string;
  /** With the query. */
  readonly path: string;
  /** JSON. */
  readonly body?: string;
}

export function httpCallOf(name: RouteName, input: object): HttpCall {
  const route = routeNamed(name);
  const fields = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
  let path = route.path;
  for (const field of pathFieldsOf(route)) {
    path = path.replace(`{${field}}`, encodeURIComponent(String(fields.get(field))));
    fields.delete(field);
  }
  if (hasBody(route)) return { method: route.method, path, body: JSON.stringify(Object.fromEntries(fields)) };
  const query = new URLSearchParams([...fields].map(([field, value]): [string, string] => [field, String(value)]));
  return { method: route.method, path: fields.size > 0 ? `${path}?${query.toString()}` : path };
}

function pathFieldsIn(pattern: string, path: string): Record<string, string> | undefined {
  const [wanted, given] = [pattern.split('/'), path.split('/')];
  if (wanted.length !== given.length) return undefined;
  const fields: Record<string, string> = {};
  for (const [at, segment] of wanted.entries()) {
    if (segment.startsWith('{') && given[at]) fields[segment.slice(1, -1)] = decodeSegment(given[at]);
    else if (segment !== given[at]) return undefined;
  }
  return fields;
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new Problem('usage', 'The path has a malformed percent escape.');
  }
}

export function findRoute(method: string, path: string): { name: RouteName; fields: Record<string, string> } {
  const allowed: string[] = [];
  for (const name of Object.keys(ROUTES) as RouteName[]) {
    const fields = pathFieldsIn(ROUTES[name].path, path);
    if (fields && ROUTES[name].method === method) return { name, fields };
    if (fields) allowed.push(ROUTES[name].method);
  }
  if (allowed.length > 0) throw new Problem('usage', `${path} takes ${allowed.join(', ')}, not ${method}.`, 405);
  throw new Problem('missing', `There is no route ${path}. /v1/openapi.json lists them.`);
}
