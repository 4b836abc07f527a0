// What the example site's pages are made of. A page gives HTML, `{status, headers, body}`, or nothing for a 404.
export const all = (things, show) => things.map(show).join('\n');
export const typed = (type, body) => ({ headers: { 'content-type': type }, body });
export const redirect = (location, headers) => ({ status: 303, headers: { location, ...headers } });

export const layout = (title, body) => `<!doctype html>
<html lang="en">
<title>${title}</title>
<nav><a href="/catalog">Catalogue</a> <a href="/news">News</a> <a href="/guide">Guide</a> <a href="/members">Members</a></nav>
<main>
<h1>${title}</h1>
${body}
</main>
<footer>An example site for crawld.</footer>`;

/** The part of a list that `?page=` asks for, and the next page's number. */
export function pageOf(list, query, size) {
  const number = Number(query.get('page') ?? 1);
  const shown = number >= 1 ? list.slice((number - 1) * size, number * size) : [];
  return { shown, next: number * size < list.length ? number + 1 : null };
}
