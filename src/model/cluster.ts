export type NodeRole = 'coordinator' | 'worker';

export interface ClusterNode {
  readonly id: string;
  readonly role: NodeRole;
  readonly alive: boolean;
  readonly leader: boolean;
  readonly host: string;
  readonly version: string;
  /** The most requests that it takes at once: 0 for a coordinator, and for a worker that is draining. */
  readonly capacity: number;
  readonly seenAt: string;
}

/** What a node of a cluster tells the metrics. */
export interface ClusterReadings {
  /** Whether PostgreSQL answers. */
  readonly reachable: boolean;
  /** Times that this node has become the leader. */
  readonly terms?: number;
  readonly lostJobs?: number;
  /** Only on the leader. */
  readonly leading?: { readonly nodes: readonly ClusterNode[]; readonly capacity: number; readonly openJobs: number };
}
