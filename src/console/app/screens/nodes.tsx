import type { JSX } from 'preact';
import { list } from '../api.js';
import { useTick, useLoading } from '../loading.js';
import { Heading } from '../parts/heading.js';
import { Badge, Loaded, When } from '../parts/states.js';
import { Table } from '../parts/table.js';

export function Nodes(): JSX.Element {
  const nodes = useLoading(() => list('nodes', {}), [useTick(3000)]);
  return (
    <>
      <Heading title="Nodes" below="The processes that do the work. A single machine lists itself." />
      <Loaded from={nodes}>
        {(rows) => (
          <Table
            label="Nodes"
            rows={rows}
            columns={[
              ['Node', ({ id }) => <strong>{id}</strong>],
              ['Role', ({ role, leader }) => (leader ? `${role}, leading` : role)],
              ['State', ({ alive }) => <Badge tone={alive ? 'good' : 'bad'}>{alive ? 'Alive' : 'Silent'}</Badge>],
              ['Host', ({ host }) => host ?? '—'],
              ['Version', ({ version }) => version ?? '—'],
              ['Last seen', ({ seenAt }) => <When at={seenAt} />],
            ]}
          />
        )}
      </Loaded>
    </>
  );
}
