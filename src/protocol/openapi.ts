import { z } from 'zod';
import { REQUESTS } from './requests.js';
import { RESPONSES } from './responses.js';
import { hasBody, pathFieldsOf, ROUTES, type Route } from './routes.js';

type Schema = z.core.JSONSchema.JSONSchema;

const reference = (name: string): object => ({ schema: { $ref: `#/components/schemas/${name}` } });

// As inputs, so that responses stay open to new fields while requests stay strict.
function schemaOf(shape: z.ZodType): Schema {
  const { $schema, ...schema } = z.toJSONSchema(shape, { io: 'input' });
  return schema;
}

function parametersOf(route: Route): object[] {
  const query = route.request && !hasBody(route) ? schemaOf(REQUESTS[route.request]) : undefined;
  return [
    ...pathFieldsOf(route).map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } })),
    ...Object.entries(query?.properties ?? {}).map(([name, schema]) => ({
      name,
      in: 'query',
      required: query?.required?.includes(name) ?? false,
      schema,
    })),
  ];
}

function successOf({ gives }: Route): object {
  if ('one' in gives) return { description: 'One object.', content: { 'application/json': reference(gives.one) } };
  if ('lines' in gives) {
    return { description: 'One object a line.', content: { 'application/jsonl': reference(gives.lines) } };
  }
  return { description: 'A file.', content: Object.fromEntries(gives.file.map((type) => [type, {}])) };
}

function operationOf(operationId: string, route: Route): object {
  const body = hasBody(route) && route.request;
  return {
    operationId,
    summary: route.summary,
    'x-least-role': route.role,
    parameters: parametersOf(route),
    ...(body && { requestBody: { required: true, content: { 'application/json': reference(body) } } }),
    responses: { 200: successOf(route), default: { $ref: '#/components/responses/Problem' } },
  };
}

const probe = (operationId: string, summary: string): object => ({
  get: { operationId, summary, security: [], responses: { 200: { description: 'Yes.' }, 503: { description: 'No.' } } },
});

/** The text of docs/openapi.json. */
export function openApiText(): string {
  const routes: [string, Route][] = Object.entries(ROUTES);
  const paths: Record<string, object> = {
    '/healthz': probe('healthz', 'Whether the process answers.'),
    '/readyz': probe('readyz', 'Whether it can answer for its crawls.'),
  };
  for (const [name, route] of routes) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(name, route) };
  }
  const bodies = routes.flatMap(([, route]) =>
    hasBody(route) && route.request ? [[route.request, REQUESTS[route.request]] as const] : [],
  );
  const shapes = [...bodies, ...Object.entries(RESPONSES)];
  const document = {
    openapi: '3.1.0',
    info: { title: 'crawld', version: '1' },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: { Problem: { description: 'An error.', content: { 'application/json': reference('Problem') } } },
      schemas: Object.fromEntries(shapes.map(([name, shape]) => [name, schemaOf(shape)])),
    },
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}
