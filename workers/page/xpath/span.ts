import { inDocumentOrder, type TreeNode } from '../tree/node.js';
import type { Nodes } from './values.js';

const NO_GAPS: readonly number[] = [];

/**
 * What an axis reaches from one node, as a stretch of a list in document order. Many nodes' spans share one list, so
 * counting one, or picking from it, copies nothing.
 */
export class Span {
  constructor(
    readonly list: Nodes,
    readonly from = 0,
    readonly to = list.length,
    /** Ascending indexes in the stretch that don't belong: `preceding` leaves out ancestors. */
    readonly gaps = NO_GAPS,
  ) {}

  get size(): number {
    return this.to - this.from - this.gaps.length;
  }

  /** Counted from 0, in document order. */
  at(offset: number): TreeNode | undefined {
    return offset < this.size ? this.list[this.indexAt(offset)] : undefined;
  }

  /** The members from one offset up to another. */
  slice(start: number, end: number): Span {
    if (!(start < end)) return EMPTY_SPAN;
    const from = this.indexAt(start);
    const to = this.indexAt(end - 1) + 1;
    return new Span(
      this.list,
      from,
      to,
      this.gaps.length ? this.gaps.filter((gap) => gap > from && gap < to) : NO_GAPS,
    );
  }

  nodes(): Nodes {
    const { list, from, to, gaps } = this;
    if (gaps.length === 0) return to - from === list.length ? list : list.slice(from, to);
    return this.stretches().flatMap((stretch) => stretch.nodes());
  }

  /** The same members, as spans without gaps. */
  stretches(): Span[] {
    const { list, from, to, gaps } = this;
    return [...gaps, to].map((end, i) => new Span(list, i === 0 ? from : gaps[i - 1]! + 1, end));
  }

  private indexAt(offset: number): number {
    let index = this.from + offset;
    for (const gap of this.gaps) if (gap <= index) index++;
    return index;
  }
}

export const EMPTY_SPAN = new Span([]);

/** The first index in a list whose node comes after `order`. */
export function indexAfter(list: Nodes, order: number): number {
  let low = 0;
  for (let high = list.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (list[middle]!.order <= order) low = middle + 1;
    else high = middle;
  }
  return low;
}

const SHORT_SPAN = 8;

/** Joins spans into a node-set, in time that grows with the result and not with how much they overlap. */
export class SpanUnion {
  private readonly found: TreeNode[] = [];
  /** For each list: where the long spans on it start, and the furthest that one reaches from there. */
  private readonly reaches = new Map<Nodes, Map<number, number>>();

  add(span: Span): void {
    const { list, from, to } = span;
    if (span.gaps.length > 0) for (const stretch of span.stretches()) this.add(stretch);
    else if (to - from <= SHORT_SPAN) for (let i = from; i < to; i++) this.found.push(list[i]!);
    else {
      const reach = this.reaches.get(list) ?? new Map<number, number>();
      this.reaches.set(list, reach.set(from, Math.max(to, reach.get(from) ?? 0)));
    }
  }

  nodes(): Nodes {
    for (const [list, reach] of this.reaches) {
      let index = 0;
      for (const [from, to] of [...reach].sort((a, b) => a[0] - b[0])) {
        for (index = Math.max(index, from); index < to; index++) this.found.push(list[index]!);
      }
    }
    return inDocumentOrder(this.found);
  }
}
