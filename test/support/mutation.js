// Seeded damage to well-formed input.
import fc from 'fast-check';

export const SEEDED = { seed: 20240229, numRuns: 300 };

/** One of the samples with pieces cut out, repeated, or replaced by any bytes. */
export function mutated(...samples) {
  const edit = fc.tuple(fc.nat(), fc.nat(12), fc.oneof(fc.uint8Array({ maxLength: 4 }), fc.nat(40)));
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 8 })).map(([sample, edits]) =>
    edits.reduce((bytes, [place, cut, insert]) => {
      const at = place % (bytes.length + 1);
      const piece = typeof insert === 'number' ? bytes.subarray(Math.max(at - insert, 0), at) : insert;
      return Buffer.concat([bytes.subarray(0, at), piece, bytes.subarray(at + cut)]);
    }, Buffer.from(sample)),
  );
}
