// The words by which a link says that it acts, in many languages. Case, accents and the spaces in a phrase don't count.

/**
 * How much a phrase says. `logout` and `whole` name all of an action. `strong` is a verb and hardly anything else.
 * `weak` is also a topic, like "trash". `vague` is as often the name of a page, like "archive".
 */
export type Strength = 'logout' | 'whole' | 'strong' | 'weak' | 'vague';

const VERBS: Readonly<Record<Strength, string>> = {
  logout: `log out, log off, sign out, sign off, log me out, sign me out, end session, destroy session, session destroy,
    abmelden, abmeldung, ausloggen, déconnexion, déconnecter, cerrar sesión, desconectar, desconectarse, terminar sessão,
    encerrar sessão, tancar sessió, tanca la sessió, disconnetti, disconnettiti, uitloggen, afmelden, logga ut, logg ut,
    log ud, kirjaudu ulos, wyloguj, odhlásit, odhlásiť, odjava, kijelentkezés, deconectare, çıkış yap, oturumu kapat,
    đăng xuất, log keluar, выйти, вийти, αποσύνδεση, התנתק, התנתקות, تسجيل الخروج, लॉग आउट, ออกจากระบบ, ログアウト,
    サインアウト, 退出登录, 注销, 登出, 로그아웃`,
  whole: `add to cart, add to basket, add to bag, add to wish list, add to favorites, add to favourites, add to compare,
    add to watchlist, add 2 cart, unsubscribe, cancel subscription, cancel my subscription, close account,
    close my account, mark read, mark as read, mark all read, mark all as read, mark unread,
    mark as unread, mark as spam, mark forums read, mark topics read, move to trash, move to bin, empty trash, empty bin,
    in den warenkorb, in den papierkorb, abbestellen, ajouter au panier, mettre à la corbeille, désabonner, désinscrire,
    désinscription, añadir al carrito, agregar al carrito, añadir a la cesta, darse de baja, cancelar suscripción,
    adicionar ao carrinho, cancelar inscrição, aggiungi al carrello, disiscriviti, annulla iscrizione, in winkelwagen,
    toevoegen aan winkelwagen, uitschrijven, lägg i varukorg, lägg i varukorgen, læg i kurv, legg i handlekurv,
    lisää ostoskoriin, dodaj do koszyka, do koszyka, wypisz, přidat do košíku, do košíku, kosárba, adaugă în coș,
    sepete ekle, thêm vào giỏ, thêm vào giỏ hàng, tambah ke keranjang, в корзину, добавить в корзину, отписаться,
    додати в кошик, προσθήκη στο καλάθι, הוסף לסל, أضف إلى السلة, إلغاء الاشتراك, カートに入れる, カートに追加, 配信停止,
    加入购物车, 加入購物車, 取消订阅, 退订, 장바구니 담기, 구독 취소`,
  strong: `delete, remove, destroy, erase, undelete, untrash, unspam, unapprove, unpublish, unfollow, unfriend, unwatch,
    unlike, unblock, unban, upvote, downvote, vote up, vote down, deactivate, revoke, impersonate, löschen, loeschen,
    entfernen, deaktivieren, supprimer, effacer, retirer, désactiver, eliminar, borrar, quitar, suprimir, desactivar, excluir,
    apagar, remover, elimina, cancella, rimuovi, verwijderen, verwijder, ta bort, radera, slet, slett, fjern, poista,
    usuń, smazat, odstranit, vymazať, törlés, șterge, obriši, izbriši, sil, kaldır, hapus, xóa, удалить, видалити,
    изтрий, διαγραφή, מחק, מחיקה, حذف, हटाएं, ลบ, 削除, 删除, 刪除, 移除, 삭제`,
  weak: `trash, del, vote, like, dislike, follow, subscribe, approve, reject, activate, disable, enable, restore, revert,
    rollback, purge, discard, dismiss, uninstall, toggle, retry, rerun, restart, reboot, reorder, abstimmen, abonnieren,
    gefällt mir, voter, abonner, votar, suscribirse, vota, stemmen, głosuj, голосовать, подписаться, 投票, 点赞, いいね`,
  vague: `cancel, clear, empty, close, reset, archive, publish, spam, ban, block, lock, unlock, flag, watch, hide, pin,
    star, favorite, favourite, bookmark, accept, decline, confirm, join, leave, buy, pay, refund, suspend, terminate,
    duplicate, clone, resend, kill, drop, stornieren, kündigen, leeren, annuler, résilier, vider, cancelar, vaciar,
    annulla, svuota, annuleren, anuluj, отменить, очистить`,
};

/** With other words they mean to go out anywhere. */
const EXITS = 'salir, sair, esci, keluar, çıkış, выход, вихід, خروج, 退出';

/** What an application lets its users act on. */
const THINGS = `account, profile, user, member, session, post, page, comment, reply, message, thread, topic, item, entry,
  record, file, attachment, photo, image, product, order, booking, subscription, membership, newsletter, notification,
  address, cart, basket, wishlist, cache, plugin, project, task, ticket, invoice, friend, customer, konto, beitrag,
  kommentar, eintrag, artikel, nachricht, bestellung, warenkorb, abo, compte, commentaire, commande, panier, abonnement,
  cuenta, comentario, pedido, carrito, conta, carrinho, ordine, carrello, аккаунт, запись, комментарий, заказ, корзину,
  アカウント, 投稿, コメント, 账号, 账户, 评论, 订单, 계정, 댓글`;

const FILLERS = `this, that, the, my, me, all, from, of, now, here, selected, permanently, forever, do, ajax, bulk, id, se, s,
  sie, się, den, das, diesen, dieses, mein, meinen, alle, aus, dem, jetzt, endgültig, le, la, ce, cet, cette, mon, ma, du,
  définitivement, el, este, esta, mi, il, questo, dit, deze`;

/** They make a link one that only shows something. */
const READING = `view, show, list, read, get, fetch, load, display, preview, print, download, export, search, filter, sort,
  browse, index, history, log, help, info, details, next, previous, prev, older, newer, more, edit, pdf, csv`;

/** In lower case and without accents, with one space between words. `deleteItem2` has three words. */
export function wordsOf(text: string): string {
  return text
    .replace(/(\p{Ll})(?=\p{Lu}|\d)/gu, '$1 ')
    .toLowerCase()
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .replaceAll('ı', 'i')
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, ' ')
    .trim();
}

const anyOf = (list: string): string =>
  `(?:${list
    .split(',')
    .map((phrase) => wordsOf(phrase).replaceAll(' ', ' ?'))
    .join('|')})`;

export interface Phrase {
  readonly strength: Strength;
  /** It names what is acted on, as "cancel my order" does. */
  readonly hasThing: boolean;
  /** How many of its words are not known. They all stand on one side of the verb. */
  readonly otherWords: number;
}

const LONGEST_PHRASE = 80;

function compile(): { verbs: [Strength, RegExp][]; anyVerb: RegExp; thing: RegExp; known: RegExp; reading: RegExp } {
  const thing = `${anyOf(THINGS)}s?`;
  const particle = anyOf('を, する, 하기');
  // A thing may be written in one word with its verb, as in `deletecomment`.
  const around = (list: string): RegExp =>
    new RegExp(`(?<=^| |(?:^| )(?:${thing}|do)${particle}?)${anyOf(list)}(?=(?:${thing}|all|${particle})?(?: |$))`);
  return {
    verbs: [
      ['logout', new RegExp(`^${anyOf(EXITS)}$`)],
      ...Object.entries(VERBS).map(([strength, list]): [Strength, RegExp] => [strength as Strength, around(list)]),
    ],
    anyVerb: new RegExp(anyOf([EXITS, ...Object.values(VERBS)].join())),
    thing: new RegExp(`(?:^| )${thing}${particle}?(?: |$)`),
    known: new RegExp(`^(?:${thing}${particle}?|${particle}|${anyOf(FILLERS)}|\\d*)$`),
    reading: new RegExp(`(?:^| )${anyOf(READING)}(?:${thing})?(?: |$)`),
  };
}

/** Only a crawl with credentials needs them. */
let patterns: ReturnType<typeof compile> | undefined;

export const isThing = (words: string): boolean => (patterns ??= compile()).thing.test(words);
export const saysReading = (words: string): boolean => (patterns ??= compile()).reading.test(words);

/** Reads `words` as a command: one that starts or ends with a verb, but for known words. */
export function phraseOf(words: string): Phrase | undefined {
  const { verbs, anyVerb, known } = (patterns ??= compile());
  if (words.length > LONGEST_PHRASE || !anyVerb.test(words)) return undefined;
  for (const [strength, verb] of verbs) {
    const found = verb.exec(words);
    if (!found) continue;
    const sides = [words.slice(0, found.index), words.slice(found.index + found[0].length)];
    const [before, after] = sides.map((side) => side.split(' ').filter((word) => !known.test(word)));
    if (before!.length > 0 && after!.length > 0) continue;
    const others = [...before!, ...after!];
    if (saysReading(others.join(' '))) return undefined;
    return { strength, hasThing: sides.some(isThing), otherWords: others.length };
  }
  return undefined;
}
