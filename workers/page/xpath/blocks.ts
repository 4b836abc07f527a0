// In `//a[@href = preceding::a/@href]` every link asks about most of the page. Cut into aligned blocks, whose results
// all the askers share, each question costs only a logarithm.
import type { DocumentNode } from '../tree/document.js';
import { isPositional } from './analysis.js';
import { relativeSteps } from './paths.js';
import { type Compiler, compileStep, compileSteps } from './steps.js';
import type { Expression } from './syntax.js';
import type { Evaluate, Nodes } from './values.js';

const GROWTH = 8;

/** For a path that starts on a long axis: node-sets that together hold what it selects. They may overlap. */
export function compileBlocks(path: Expression, compiler: Compiler): Evaluate<Nodes[]> | undefined {
  const [first, ...rest] = relativeSteps(path) ?? [];
  if (!first || !/^(preceding|following)/.test(first.axis) || first.predicates.some(isPositional)) return undefined;
  const reach = compileStep(first, compiler);
  const advance = compileSteps(rest, compiler);
  const newBlocks = (): Map<Nodes, Map<number, Nodes>> => new Map();

  function blockOf(list: Nodes, start: number, size: number, document: DocumentNode): Nodes {
    const lists = document.remember(newBlocks, newBlocks);
    let blocks = lists.get(list);
    if (!blocks) lists.set(list, (blocks = new Map<number, Nodes>()));
    // An aligned block is known by its middle.
    const key = 2 * start + size;
    let block = blocks.get(key);
    if (!block) blocks.set(key, (block = advance(list.slice(start, start + size), document)));
    return block;
  }

  return ({ node, document }) => {
    const span = reach(node, document);
    if (span.size < GROWTH) return [advance(span.nodes(), document)];
    const blocks: Nodes[] = [];
    for (const { list, from, to } of span.stretches()) {
      for (let start = from, size = 1; start < to; start += size) {
        size = 1;
        while (start % (size * GROWTH) === 0 && start + size * GROWTH <= to) size *= GROWTH;
        blocks.push(blockOf(list, start, size, document));
      }
    }
    return blocks;
  };
}

/** Whether no two of a path's blocks can hold the same node. */
export function hasDisjointBlocks(path: Expression): boolean {
  return relativeSteps(path)?.every(({ axis }, i) => i === 0 || axis === 'child' || axis === 'attribute') ?? false;
}
