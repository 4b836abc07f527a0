import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { figure } from '../wording.js';

export interface Point {
  readonly x: number;
  readonly y: number;
  readonly label: string;
}

const [WIDTH, HEIGHT] = [600, 100];

/** The next of 2, 4, 10, 20, 40…, so that the middle line is round too. */
function ceilingOf(points: readonly Point[]): number {
  const most = Math.max(2, ...points.map(({ y }) => y));
  const power = 10 ** Math.floor(Math.log10(most));
  return [1, 2, 4, 6, 10].map((step) => step * power).find((top) => top >= most)!;
}

function Line({ points, top }: { points: readonly Point[]; top: number }): JSX.Element | null {
  if (points.length < 2) return null;
  const [first, last] = [points[0]!.x, points.at(-1)!.x];
  const line = points
    .map(({ x, y }) => `${((x - first) / (last - first || 1)) * WIDTH},${HEIGHT * (1 - y / top)}`)
    .join(' ');
  return (
    <>
      <polygon class="area" points={`0,${HEIGHT} ${line} ${WIDTH},${HEIGHT}`} />
      <polyline class="line" points={line} />
    </>
  );
}

function Bars({ points, top }: { points: readonly Point[]; top: number }): JSX.Element {
  const slot = WIDTH / points.length;
  const width = Math.min(slot * 0.7, 40);
  return (
    <>
      {points.map(({ y }, at) => (
        <rect x={(at + 0.5) * slot - width / 2} y={HEIGHT * (1 - y / top)} width={width} height={(HEIGHT * y) / top} />
      ))}
    </>
  );
}

export const Sparkline = ({ points }: { points: readonly Point[] }): JSX.Element => (
  <svg class="plot sparkline" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
    <Line points={points} top={ceilingOf(points)} />
  </svg>
);

export function Chart({
  title,
  points,
  bars,
}: {
  title: string;
  points: readonly Point[];
  bars?: boolean;
}): JSX.Element {
  const [pointed, setPointed] = useState<number>();
  const top = ceilingOf(points);
  const shown = points[pointed ?? points.length - 1];
  const Marks = bars ? Bars : Line;
  return (
    <figure class="card chart">
      <figcaption>
        <span>{title}</span>
        <small>{pointed !== undefined && shown?.label}</small>
        <strong>{figure(shown?.y ?? 0)}</strong>
      </figcaption>
      <div class="scale" aria-hidden="true">
        {[top, top / 2, 0].map((mark) => (
          <span>{mark.toLocaleString('en', { notation: 'compact' })}</span>
        ))}
      </div>
      <svg
        class="plot"
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title}, at most ${figure(Math.max(0, ...points.map(({ y }) => y)))}`}
        onPointerLeave={() => setPointed(undefined)}
        onPointerMove={({ clientX, currentTarget }) => {
          const { left, width } = currentTarget.getBoundingClientRect();
          setPointed(Math.min(points.length - 1, Math.floor(((clientX - left) / width) * points.length)));
        }}
      >
        <path class="grid" d={[0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join('')} />
        <Marks points={points} top={top} />
      </svg>
      <div class="ends" aria-hidden="true">
        <span>{points[0]?.label}</span>
        <span>{points.length > 1 && points.at(-1)!.label}</span>
      </div>
    </figure>
  );
}
