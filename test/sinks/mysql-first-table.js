import assert from 'node:assert/strict';
import { item, items, Outbox, removal } from '../support/outbox.js';

/** `afterwards` runs once the table is made. */
export function checkFirstTable(suite, db, json, collation, afterwards) {
  return suite.test('a table as the first release made it, with no primary key, goes on', async (t) => {
    await db.query(`
      CREATE TABLE released (
        item_key LONGTEXT NOT NULL, item ${json} NOT NULL, url MEDIUMTEXT NOT NULL, round INT NOT NULL,
        updated_at DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
        key_hash BINARY(32) AS (UNHEX(SHA2(item_key, 256))) STORED INVISIBLE,
        UNIQUE KEY (key_hash), KEY (item_key(191))
      ) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE ${collation}`);
    await afterwards?.();
    const outputs = { sinks: [`${db.url}?table=released`] };
    const outbox = await new Outbox(t).beginRound(...items('a', 'b')).deliver(outputs);
    await outbox.beginRound(item('a', { price: 2 }), removal('b')).deliver(outputs);
    assert.deepEqual(await db.query('SELECT item_key, round FROM released'), [{ item_key: 'a', round: 2 }]);
  });
}
