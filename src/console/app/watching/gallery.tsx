import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { file } from '../api.js';
import { useLoading } from '../loading.js';
import { Button } from '../parts/button.js';
import { Search } from '../parts/form.js';
import { Icon } from '../parts/icon.js';
import { Empty, Loaded } from '../parts/states.js';
import { saveAs } from '../saving.js';
import { size, valueText } from '../wording.js';
import { useEntries, type Entry } from './items.js';
import type { TabProps } from './tab.js';

const LARGEST_SHOWN = 8 * 2 ** 20;

/** A data URL has no origin, so an SVG's scripts get nothing even if the user opens it in a tab. */
function dataUrlOf(bytes: Blob, type: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error!);
    reader.readAsDataURL(new Blob([bytes], { type }));
  });
}

function Tile({ crawl, entry: { id, item } }: { crawl: string; entry: Entry }): JSX.Element {
  const [type, bytes, name] = [valueText(item.type), Number(item.bytes), valueText(item.path).split('/').at(-1)!];
  const showable = type.startsWith('image/') && bytes <= LARGEST_SHOWN;
  const picture = useLoading(
    async () => showable && dataUrlOf(await file('download', { crawl, id }), type),
    [id, item.sha256],
  );
  return (
    <figure class="card tile">
      <div title={picture.error}>
        {picture.value ? <img src={picture.value} alt={name} /> : <Icon name={picture.error ? 'alert' : 'image'} />}
      </div>
      <figcaption>
        <span title={valueText(item.url)}>
          {name}
          <small>{size(bytes)}</small>
        </span>
        <Button
          look="quiet"
          icon="download"
          label={`Download ${name}`}
          act={async () => saveAs(name, await file('download', { crawl, id }))}
        />
      </figcaption>
    </figure>
  );
}

export function Gallery(tab: TabProps): JSX.Element {
  const [search, setSearch] = useState('');
  const entries = useEntries('downloads', tab, search);
  return (
    <>
      <div class="toolbar">
        <Search label="Search the files" value={search} change={setSearch} />
      </div>
      <Loaded from={entries}>
        {({ rows }) =>
          rows.length > 0 ? (
            <div class="gallery">
              {rows.map((entry) => (
                <Tile key={entry.id} crawl={tab.crawl} entry={entry} />
              ))}
            </div>
          ) : (
            <Empty icon="image" title={search ? 'No file has all those words' : 'No images or files'}>
              {!search && 'What the spider downloads shows here. In the builder, that is the tool "Save files".'}
            </Empty>
          )
        }
      </Loaded>
      {entries.pager}
    </>
  );
}
