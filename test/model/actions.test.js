import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { actionInText, actionInUrl } from '#src/model/actions.js';

const urlOf = (target) => new URL(target, 'https://app.example').href;
const acts = (line) => {
  const [target, text = ''] = line.split(' | ');
  return (actionInUrl(urlOf(target), text) ?? actionInText(urlOf(target), text)) !== undefined;
};
const lines = (text) => text.trim().split(/\s*\n\s*/);
const words = (text) => text.trim().split(/\s+/);

const COMMANDS = words(`
  /logout /logout.php /logout.html /users/sign_out /Account/LogOff /auth/logout/ /logout;jsessionid=1 /blog/logout /customer-logout
  /wiki/Special:UserLogout /index.php?title=Special:UserLogout&returnto=Tea /ucp.php?mode=logout /?logout /?logout=1 /?page=logout
  /?route=account/logout /?q=user/logout /index.php?/user/logout /?task=user.logout /abmelden /d%C3%A9connexion /cerrar-sesion /salir
  /posts/7/delete /posts/delete/7 /posts/green-tea/delete /posts/delete/green-tea /delete?id=7 /delete.php?id=7 /delete.html?id=7 /docs/7/delete
  /delete_thing.php?n=7 /deleteUser.do?id=7 /account/delete /delete-account /wiki/Tea?action=delete /del/7 /beitrag/7/loeschen /article/7/supprimer
  /post.php?post=7&action=trash /comment.php?action=trashcomment&c=7 /?op=remove&n=7 /?delete=7 /?remove_item=7 /?Action=DELETE /?_method=delete
  /trash/7 /posts/7/trash /vote?id=7&how=up /posts/7/upvote /posts/7/like /poll?vote=up /users/7/follow /orders/7/cancel /?do=cancel&id=7
  /?add-to-cart=7 /cart/add/7 /cart/add?sku=tea /cart.php?action=add&product_id=7 /addtocart.aspx?p=7 /cart/clear /cart/remove/tea /wishlist/add/7
  /users/7/impersonate /jobs/7/retry /orders/7/reorder /servers/7/restart
  /unsubscribe /newsletter/unsubscribe/abc /unsubscribe?u=ann /notifications/mark-all-read /forum.php?do=markread
  /x?n=7&_wpnonce=ab12 /x?csrf_token=ab12 /course/mod.php?sesskey=ab12&hide=7 /?action=frob&token=ab12`);

const PAGES = words(`
  / /docs/sql-delete.html /docs/delete.html /docs/api/posts/delete /docs/auth/logout /help/delete-account /api/java/LogoutHandler.html
  /blog/trash /articles/trash /trash /trash/bags /2024/05/07/trash/ /blog/how-to-delete-your-account /news/remove-stains /questions/7/delete-rows
  /blog/taking-out-the-trash /wiki/Trash /wiki/Delete /wiki/Vote /wiki/Logout /tag/delete /category/trash/page/2 /products/trash-can /products/7/trash-can
  /?action=view&id=7 /?action=edit&post=7 /?action=history /?action=view_trash /?action=archive&year=2020 /edit.php?post_status=trash /?folder=trash
  /search?q=logout /search?q=delete /?s=unsubscribe /?sort=votes /?deleted=1 /?show_deleted=1 /?trash=1 /?delete=0 /login?next=/posts/7/delete /login?loggedout=true
  /cart /archive/2020 /block/7 /watch?v=7 /votes/7 /della/7 /devote/7 /catalog-outlet /blogout /design-office /login /posts/add /users/7/followers
  /file.pdf?_wpnonce=ab12 /?action=download&_wpnonce=ab12 /list?page=2&csrf=ab12 /file?token=ab12 /authorize?client_id=a&nonce=ab12 /img/delete.png`);

const LABELS = lines(`
  /x | Log out
  /x | Sign out (ann)
  /x?n=7 | Delete
  /x/7 | Delete this post
  /x/7 | Delete “Green tea”
  /x?n=7 | Trash
  /x?n=7 | 🗑 Move to Trash
  /x?n=7 | Add to basket
  /x?n=7 | Cancel order
  /x?n=7 | Vote
  /x?n=7 | Beitrag löschen
  /x | Se déconnecter
  /x?n=7 | Añadir al carrito
  /x | Выйти
  /x | ÇIKIŞ YAP
  /x?n=7 | 削除する
  /x?n=7 | カートに入れる
  /x?n=7 | 删除评论
  /x | 로그아웃
  /x | تسجيل الخروج`);

const TITLES = lines(`
  /docs/sql-delete.html | DELETE
  /docs/15/sql-delete.html | DELETE
  /help/sessions | Log out
  /wiki/Trash | Trash
  /articles/rubbish | Trash
  /?p=7 | How to delete a table
  /?p=7 | Remove red wine stains
  /?p=7 | Trash talk
  /?p=7 | Vote for change
  /questions/7/delete-rows | Delete rows
  /edit.php?status=trash&p=7 | Trash (3)
  /posts/7 | Cancel
  /posts/7 | Archive
  /posts/7 | Deleted items
  /?p=7 | 删除文件的方法
  /?p=7 | Salir de viaje
  /x?n=7&_wpnonce=ab12 | Download`);

test('commands in URLs and texts are actions', () =>
  assert.deepEqual(
    [...COMMANDS, ...LABELS].filter((line) => !acts(line)),
    [],
  ));

test('pages about such things, and views, are none', () => assert.deepEqual([...PAGES, ...TITLES].filter(acts), []));

test('a command stays one whatever else its query holds', () => {
  const pair = fc.tuple(fc.stringMatching(/^x[a-z]{1,6}$/), fc.string()).map((each) => new URLSearchParams([each]));
  const commands = fc.constantFrom(...COMMANDS.filter((target) => !/nonce|csrf|sesskey/.test(target)));
  const holds = (target, more) => acts(target + (target.includes('?') ? '&' : '?') + more.join('&'));
  fc.assert(fc.property(commands, fc.array(pair), holds), { seed: 19, numRuns: 500 });
});

test('any URL and text get a verdict, and the reason keeps a token to itself', () => {
  const property = fc.property(fc.webPath(), fc.string({ unit: 'binary' }), (path, text) => {
    const url = `https://app.example/x${path}?%E0%A4%A&action=frob&_wpnonce=s3cret`;
    assert.doesNotMatch(actionInUrl(url, text) + actionInText(url, text), /s3cret/);
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});
