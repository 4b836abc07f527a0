// A node:test reporter that gives one line of JSON for each skipped test or suite.
import path from 'node:path';

export default async function* skipped(events) {
  for await (const { type, data } of events) {
    if (type !== 'test:pass' || !data.skip) continue;
    const reason = typeof data.skip === 'string' ? data.skip : 'no reason given';
    yield `${JSON.stringify({ file: path.relative('.', data.file ?? data.name), reason })}\n`;
  }
}
