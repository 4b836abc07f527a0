// A date such as "3 days ago" comes out a little differently in each round. The first value stands while it still fits.
import type { Estimate } from '../../model/outcome.js';

interface Estimated {
  readonly json: string;
  readonly estimates?: readonly Estimate[];
}

function fits(earlier: Estimate, { value, span }: Estimate): boolean {
  if (span && earlier.span) return span[0] <= earlier.span[1] && earlier.span[0] <= span[1];
  // A date with no year is the same while all but the year is.
  return !span && !earlier.span && earlier.value.slice(4) === value.slice(4);
}

/** The item with its earlier estimates in place of the new ones that they fit. */
export function keepEstimates({ json, estimates }: Estimated, before: Estimated | undefined): Estimated {
  if (!estimates || !before?.estimates) return { json, estimates };
  const earlier = new Map(before.estimates.map((estimate) => [`${estimate.index} ${estimate.field}`, estimate]));
  // The text is edited in place, as parsing it could round its numbers. Estimates are in the order of the text.
  let [edited, at, field] = ['', 0, ''];
  const kept = estimates.map((estimate) => {
    const from = estimate.field === field ? at : json.indexOf(`${JSON.stringify(estimate.field)}:`, at);
    const start = from < 0 ? -1 : json.indexOf(`"${estimate.value}"`, from);
    if (start < 0) return estimate;
    const old = earlier.get(`${estimate.index} ${estimate.field}`);
    const standing = old && fits(old, estimate) ? old : estimate;
    edited += `${json.slice(at, start)}"${standing.value}"`;
    [at, field] = [start + estimate.value.length + 2, estimate.field];
    return standing;
  });
  return { json: edited + json.slice(at), estimates: kept };
}
