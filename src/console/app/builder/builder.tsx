// Builds a spider by clicks on a page. Its rows come from the engine, which runs the spider on the page that is shown.
import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Input, Shape } from '../../../protocol/routes.js';
import { ask, messageOf } from '../api.js';
import { PageFrame } from '../frame/page-frame.js';
import { needsRendering, parsePage } from '../frame/tree.js';
import { useLoading } from '../loading.js';
import { Button } from '../parts/button.js';
import { Icon, type IconName } from '../parts/icon.js';
import { Empty, Loaded, Notice, Waiting } from '../parts/states.js';
import type { ViewProps } from '../workbench/draft.js';
import { Trial } from '../workbench/trial.js';
import { Panel } from './panel.js';
import { marksOf, PICKS, type Tool } from './picks.js';
import { SpiderDocument } from './spider-document.js';

/** A page to build a step on. */
interface Sample {
  readonly url: string;
  readonly from?: string;
  readonly data?: Input<'try'>['data'];
}

const TOOLS: Record<Tool, readonly [title: string, icon: IconName, hint: string]> = {
  field: ['Pick data', 'pointer', 'Click what you want as a column. For a list, click a second one like it.'],
  follow: ['Follow links', 'link', 'Click a link to a detail page. All links like it are followed.'],
  next: ['Next page', 'next', 'Click the link that leads to the next page of the list.'],
  download: ['Save files', 'image', 'Click an image, or a link to a file. All like it are saved.'],
};

function samplesIn({ requests, url: from, step }: Shape<'Tried'>): [string, Sample[]][] {
  const onward = requests.filter((request) => request.step !== step && request.role !== 'download' && !request.skipped);
  return [...Map.groupBy(onward, (request) => request.step)].map(([name, group]) => [
    name,
    group.map(({ url, data }) => ({ url, from, data: data as Sample['data'] })),
  ]);
}

function Canvas({
  draft: { file, text },
  change,
  spider,
  startUrls,
}: ViewProps & { spider: SpiderDocument; startUrls: readonly string[] }): JSX.Element {
  const [chosen, setChosen] = useState({ step: '', at: 0 });
  const [tool, setTool] = useState<Tool>('field');
  const [said, setSaid] = useState<{ text: string; bad?: boolean }>();
  const [earlier, setEarlier] = useState<string[]>([]);
  const [found, setFound] = useState(new Map<string, Sample[]>());
  const samplesOf = (name: string): Sample[] =>
    name === spider.steps[0] ? startUrls.map((url) => ({ url })) : (found.get(name) ?? []);
  const { step, at } = spider.steps.includes(chosen.step) ? chosen : { step: spider.steps[0]!, at: 0 };
  const samples = samplesOf(step);
  const { url, from, data } = samples[at] ?? samples[0]!;
  const render = Boolean(spider.option(step, 'render'));

  const wanted = [step, url, render].join(' ');
  const fetched = useLoading(async () => {
    const { html, url: final } = await ask('fetch', { url, from, render });
    return { wanted, html, tree: parsePage(html, final) };
  }, [wanted]);
  const page = fetched.value?.wanted === wanted ? fetched.value : undefined;
  const isBlank =
    spider.fields(step).size === 0 &&
    (['follow', 'next', 'download'] as const).every((kind) => spider.rules(step, kind).length === 0);
  const trial = useLoading(
    async () =>
      page && !isBlank ? ask('try', { spider: { file, text }, url: page.tree.url, html: page.html, step, data }) : null,
    [page, text],
  );
  const marks = useMemo(() => page && marksOf({ spider, step, tree: page.tree }), [page, spider]);

  function edit(work: (next: SpiderDocument) => string | void): void {
    try {
      const next = new SpiderDocument(text);
      const done = work(next);
      setSaid(done ? { text: done } : undefined);
      if (next.text === spider.text) return;
      setEarlier([...earlier, text]);
      change(next.text);
    } catch (error) {
      setSaid({ text: messageOf(error), bad: true });
    }
  }
  function undo(): void {
    change(earlier.at(-1)!);
    setEarlier(earlier.slice(0, -1));
    setSaid(undefined);
  }
  function takeUp(next: Tool): void {
    setTool(next);
    setSaid(undefined);
  }
  function open(name: string): void {
    setChosen({ step: name, at: 0 });
    takeUp('field');
  }

  useEffect(() => void (trial.value && setFound(new Map([...found, ...samplesIn(trial.value)]))), [trial.value]);
  const [rendered] = useState(new Set<string>());
  useEffect(() => {
    const untouched =
      [...spider.fields(step).values()].every((field) => field.from !== undefined) &&
      spider.rules(step, 'follow').length === 0;
    if (!page || render || !untouched || rendered.has(step) || !needsRendering(page.tree)) return;
    // Once only, so that the user can turn it off again.
    rendered.add(step);
    edit(
      (next) => (
        next.setOption(step, 'render', true),
        'Scripts make this page, so they were run first. Click what you want as a column.'
      ),
    );
  }, [page]);

  const reachable = (name: string): boolean =>
    samplesOf(name).length > 0 && !(trial.busy && name === spider.handedTo(step));
  return (
    <div class="builder">
      <section class="card browser">
        <div class="line">
          <div class="segments" role="group" aria-label="Steps">
            {spider.steps.map((name, index) => (
              <button aria-pressed={name === step} disabled={!reachable(name)} onClick={() => open(name)}>
                {index + 1}. {name}
              </button>
            ))}
          </div>
          <span class="location">{page?.tree.url ?? url}</span>
          {samples.length > 1 && (
            <Button look="quiet" icon="right" act={() => setChosen({ step, at: (at + 1) % samples.length })}>
              Another page
            </Button>
          )}
          <Button look="quiet" icon="undo" label="Undo" disabled={earlier.length === 0} act={undo} />
        </div>
        <div class="line tools">
          <div class="segments" role="group" aria-label="Tools">
            {Object.entries(TOOLS).map(([name, [title, icon]]) => (
              <button class={name} aria-pressed={name === tool} onClick={() => takeUp(name as Tool)}>
                <Icon name={icon} />
                {title}
              </button>
            ))}
          </div>
          <p class={said?.bad ? 'hint bad' : 'hint'} aria-live="polite">
            {said?.text ?? TOOLS[tool][2]}
          </p>
        </div>
        {page ? (
          <PageFrame
            title="The page"
            tree={page.tree}
            marks={marks}
            pick={(element) => edit((next) => PICKS[tool](element, { spider: next, step, tree: page.tree }))}
          />
        ) : (
          <Loaded from={fetched}>{() => <Waiting />}</Loaded>
        )}
      </section>
      <Panel {...{ spider, step, edit, open, reachable }} />
      <section class="card stack preview" aria-label="Preview" aria-busy={trial.busy}>
        <Loaded from={trial}>
          {(tried) =>
            tried ? (
              <Trial tried={tried} handedTo={spider.handedTo(tried.step)} />
            ) : (
              <Empty icon="table" title="Your rows will show here">
                They are read from the page as you click, just as a crawl will read them.
              </Empty>
            )
          }
        </Loaded>
      </section>
    </div>
  );
}

function documentOf(text: string): SpiderDocument | string {
  try {
    return new SpiderDocument(text);
  } catch (error) {
    return messageOf(error);
  }
}

/** A new spider's step is still empty, which the engine won't describe, so a plain start URL is read here. */
async function startUrlsOf({ file, text }: ViewProps['draft']): Promise<readonly string[]> {
  const [, plain] = /^start: "(https?:[^"{\\]+)"$/m.exec(text) ?? [];
  if (plain) return [plain];
  const { spider, mistakes } = await ask('check', { spider: { file, text } });
  if (spider?.startUrls.length) return spider.startUrls;
  throw new Error(`${mistakes[0]?.message ?? 'The spider has no start URL.'} Fix that under Code.`);
}

export default function Builder(props: ViewProps): JSX.Element {
  const spider = useMemo(() => documentOf(props.draft.text), [props.draft.text]);
  const start = useLoading(() => startUrlsOf(props.draft), []);
  if (typeof spider === 'string')
    return <Notice>The builder can't read this spider: {spider} Fix that under Code.</Notice>;
  return <Loaded from={start}>{(startUrls) => <Canvas {...props} spider={spider} startUrls={startUrls} />}</Loaded>;
}
