// Every metric is declared here, once. The registry and the table in the docs both come from it.

export interface MetricDeclaration {
  readonly type: 'counter' | 'gauge' | 'histogram';
  readonly labels: readonly string[];
  readonly help: string;
  readonly buckets?: readonly number[];
}

const declare =
  <Type extends MetricDeclaration['type']>(type: Type) =>
  (labels: readonly string[], help: string, buckets?: readonly number[]): MetricDeclaration & { type: Type } => ({
    type,
    labels,
    help,
    buckets,
  });
const counter = declare('counter');
const gauge = declare('gauge');
const histogram = declare('histogram');

// prettier-ignore
export const METRICS = {
  crawld_requests_total: counter(['crawl', 'step', 'result'], 'Requests and tries, by how they ended: fetched, unchanged, gone, failed, skipped, retried or redirected.'),
  crawld_items_total: counter(['crawl'], 'Items committed.'),
  crawld_response_bytes_total: counter(['crawl'], 'Bytes of response bodies, after decompression.'),
  crawld_crawl_crashes_total: counter(['crawl'], 'Times that a crawl crashed or could not be opened.'),
  crawld_notifications_total: counter(['crawl', 'receiver', 'result'], 'Notifications that were sent or given_up, since the crawl first named the receiver.'),
  crawld_fetch_duration_seconds: histogram(['crawl'], 'Time from the start of a request to the end of its response.', [0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60]),
  crawld_commit_duration_seconds: histogram([], 'Time that one commit to the store takes.', [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5]),

  crawld_crawl_state: gauge(['crawl', 'state'], 'It is 1 for the state that a crawl is in: running, paused, held, stopped or idle.'),
  crawld_frontier_requests: gauge(['crawl', 'state'], 'Requests that are queued or in_flight.'),
  crawld_round: gauge(['crawl'], 'The number of the latest round.'),
  crawld_round_requests: gauge(['crawl', 'result'], "The latest round's requests that were fetched, unchanged, gone, failed or skipped."),
  crawld_round_items: gauge(['crawl'], "The latest round's items."),
  crawld_round_changes: gauge(['crawl', 'change'], "The latest round's items that were added, changed or removed."),
  crawld_round_duration_seconds: gauge(['crawl'], 'How long the latest round took, or has taken so far.'),
  crawld_round_last_success_timestamp_seconds: gauge(['crawl'], 'When a round last ended complete, or partial within failTolerance. It is 0 before the first.'),
  crawld_round_next_timestamp_seconds: gauge(['crawl'], 'When the schedule starts the next round.'),
  crawld_hosts: gauge(['crawl', 'state'], "A running crawl's hosts that are waiting_for_address, slowed for their refusals, or given_up."),
  crawld_proxies: gauge(['crawl', 'state'], "A running crawl's proxies that are up or down. A proxy from the environment counts only while it is down."),
  crawld_sink_up: gauge(['crawl', 'sink'], 'It is 0 while a sink is being retried. The label has its position among the sinks, and its type.'),
  crawld_sink_warnings: gauge(['crawl', 'sink'], "A sink's warnings in the latest round, such as of values that fit no column."),
  crawld_snapshot_refused: gauge(['crawl', 'sink'], "It is 1 if the latest round did not fit a snapshot's format."),
  crawld_snapshot_timestamp_seconds: gauge(['crawl', 'sink'], 'When a snapshot was last put in place, or 0.'),
  crawld_snapshot_rows: gauge(['crawl', 'sink'], 'The rows of the snapshot that is in place.'),
  crawld_snapshot_bytes: gauge(['crawl', 'sink'], 'The size of the snapshot that is in place.'),
  crawld_sink_backlog_bytes: gauge(['crawl', 'sink'], 'How far a sink is behind.'),
  crawld_receiver_up: gauge(['crawl', 'receiver'], 'It is 0 if the last try to notify a receiver failed. The label has its position among the receivers, and its scheme.'),
  crawld_notifications_pending: gauge(['crawl', 'receiver'], 'Notifications that wait for a receiver.'),
  crawld_notifications_lag_seconds: gauge(['crawl', 'receiver'], 'The age of the oldest notification that waits for a receiver, or 0.'),

  crawld_cluster_database_up: gauge([], 'It is 0 while this node waits for PostgreSQL.'),
  crawld_cluster_leader: gauge([], 'It is 1 on the coordinator that leads, and 0 on every other node.'),
  crawld_cluster_terms_total: counter([], 'Times that this coordinator has become the leader.'),
  crawld_cluster_nodes: gauge(['role', 'state'], 'Coordinators and workers that are alive, or dead for less than ten minutes. Only the leader has it.'),
  crawld_cluster_capacity_requests: gauge([], 'The `concurrency` of all live workers together, on the leader.'),
  crawld_cluster_open_jobs: gauge([], 'Jobs that the leader has given out and not got back.'),
  crawld_cluster_lost_jobs_total: counter([], 'Jobs that had to be given out again, as their worker or its thread went away.'),

  crawld_pool_threads: gauge(['state'], 'Worker threads that are busy or idle.'),
  crawld_event_loop_lag_seconds: gauge([], "The longest that the coordinator's thread was late since the last scrape."),
  crawld_build_info: gauge(['version'], 'It is always 1.'),
} as const;

export type MetricName = keyof typeof METRICS;
