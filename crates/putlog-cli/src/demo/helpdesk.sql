-- A sample help desk for SQLite: two accounts and 360 tickets. All of it is made up, and the same on every run.
BEGIN;

CREATE TABLE accounts (
  id   INTEGER PRIMARY KEY,
  name TEXT NOT NULL
);

CREATE TABLE users (
  id              INTEGER PRIMARY KEY,
  account_id      INTEGER NOT NULL REFERENCES accounts,
  name            TEXT NOT NULL,
  email           TEXT NOT NULL UNIQUE,
  role            TEXT NOT NULL CHECK (role IN ('agent', 'admin')),
  password_digest TEXT NOT NULL
);

CREATE TABLE customers (
  id         INTEGER PRIMARY KEY,
  account_id INTEGER NOT NULL REFERENCES accounts,
  name       TEXT NOT NULL,
  email      TEXT NOT NULL,
  city       TEXT NOT NULL
);

CREATE TABLE tickets (
  id          INTEGER PRIMARY KEY,
  account_id  INTEGER NOT NULL REFERENCES accounts,
  customer_id INTEGER NOT NULL REFERENCES customers,
  assignee_id INTEGER REFERENCES users,
  subject     TEXT NOT NULL,
  body        TEXT NOT NULL,
  status      TEXT NOT NULL CHECK (status IN ('open', 'pending', 'solved', 'closed')),
  priority    TEXT NOT NULL CHECK (priority IN ('low', 'normal', 'high', 'urgent')),
  amount      DECIMAL(10, 2),
  phone       TEXT,
  due_on      DATE,
  created_at  DATETIME NOT NULL,
  solved_at   DATETIME
);

CREATE TABLE tags (
  id   INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE
);

CREATE TABLE ticket_tags (
  ticket_id INTEGER NOT NULL REFERENCES tickets,
  tag_id    INTEGER NOT NULL REFERENCES tags,
  PRIMARY KEY (ticket_id, tag_id)
);

CREATE TABLE comments (
  id         INTEGER PRIMARY KEY,
  ticket_id  INTEGER NOT NULL REFERENCES tickets,
  author_id  INTEGER NOT NULL REFERENCES users,
  body       TEXT NOT NULL,
  internal   BOOLEAN NOT NULL DEFAULT 0,
  created_at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE INDEX users_account ON users (account_id);
CREATE INDEX customers_account ON customers (account_id);
CREATE INDEX tickets_account ON tickets (account_id, created_at);
CREATE INDEX tickets_customer ON tickets (customer_id);
CREATE INDEX tickets_assignee ON tickets (assignee_id);
CREATE INDEX ticket_tags_tag ON ticket_tags (tag_id);
CREATE INDEX comments_ticket ON comments (ticket_id);
CREATE INDEX comments_author ON comments (author_id);

INSERT INTO accounts VALUES (1, 'Harbour Cycles'), (2, 'Fernhill Audio');

INSERT INTO users VALUES
  (1, 1, 'Ada', 'ada@harbour.example', 'agent', 'sample-digest-1'),
  (2, 1, 'Bram', 'bram@harbour.example', 'admin', 'sample-digest-2'),
  (3, 1, 'Chiara', 'chiara@harbour.example', 'agent', 'sample-digest-3'),
  (4, 2, 'Dev', 'dev@fernhill.example', 'agent', 'sample-digest-4'),
  (5, 2, 'Esi', 'esi@fernhill.example', 'admin', 'sample-digest-5');

INSERT INTO tags VALUES
  (1, 'billing'), (2, 'delivery'), (3, 'refund'), (4, 'warranty'), (5, 'how-to'), (6, 'website'), (7, 'escalated');

-- Customers 1 to 40 belong to the first account, and 41 to 60 to the second.
WITH RECURSIVE
  n (i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i < 59),
  people (i, given, family) AS (
    SELECT i,
      '["Noor","Tomas","Ingrid","Kwame","Lucia","Hana","Owen","Priya","Mateo","Freya","Yusuf","Mei","Jonas"]' ->> (i % 13),
      '["Lindqvist","Okafor","Moreau","Tanaka","Novak","Ferreira","Haddad","Byrne","Keller","Rao","Visser"]' ->> (i % 11)
    FROM n)
INSERT INTO customers
SELECT i + 1, 1 + (i >= 40), given || ' ' || family, lower(given || '.' || family) || '@mail.example',
  '["Leeds","Zürich","Porto","Malmö","Dublin","Kraków","Utrecht"]' ->> (i * i % 17 % 7)
FROM people;

-- In a story, @ stands for the product and # for the order number.
CREATE TEMP TABLE stories (id INTEGER PRIMARY KEY, tag_id, has_amount, subject, body, reply, note, ending);
INSERT INTO stories VALUES
  (0, 1, 1, 'Charged twice for the @', 'My statement shows two payments for order #, but I bought only one @.',
   'Sorry about that. I can see both payments and have asked our bank to release one.',
   'The checkout timed out and was sent again.', 'The second payment is back on your card.'),
  (1, 2, 0, 'Order # has not arrived', 'I ordered the @ twelve days ago, and the tracking page has not changed since.',
   'I have opened a search with the carrier, who usually answers within two days.',
   'Last scan was at the depot. Send another if it stays there.', 'The parcel turned up and was delivered this morning.'),
  (2, 3, 1, 'Refund for the returned @', 'I sent the @ from order # back last week. When will I get my money?',
   'Your return has reached us and is waiting for inspection.',
   'Box opened, item unused. Fine to refund in full.', 'We have refunded the full price. Allow three working days.'),
  (3, 4, 1, 'The @ stopped working', 'It was fine for two months and now does nothing at all. It came with order #.',
   'That is under warranty. Could you send a photo of the serial number?',
   'Same batch as the other early failures. Tell the supplier.', 'A replacement @ is on its way to you.'),
  (4, 5, 0, 'How do I set up the @?', 'There was no manual in the box, and I would rather not guess.',
   'I have emailed you the guide. The first two pages cover everything you need.',
   'The supplier no longer packs printed manuals.', 'Glad to hear that it is up and running.'),
  (5, 2, 1, 'The @ arrived damaged', 'One corner of the parcel for order # was crushed, and the casing is cracked.',
   'I am sorry. Please keep the packaging, as the carrier may ask to see it.',
   'Claim filed with the carrier, photos attached.', 'We have sent a new @. You need not return the broken one.'),
  (6, 1, 1, 'VAT invoice for order #', 'I bought the @ for work, and need an invoice in the name of my company.',
   'Of course. What are the company''s address and VAT number?',
   'VAT number checked and valid.', 'The corrected invoice is in your inbox.'),
  (7, 6, 0, 'Cannot sign in to track order #', 'The link to reset my password says that it has expired, even when it is new.',
   'I have sent a fresh link. Please open it in a private window.',
   'Their mail scanner opens the link first and uses it up.', 'You are signed in again, so I am closing this.'),
  (8, 2, 0, 'Change the address on order #', 'I am moving on Friday. Can the @ go to my new flat instead?',
   'It has not left us yet, so yes. What is the new address?',
   'Order put on hold in the warehouse.', 'The address is changed and the order has shipped.'),
  (9, 3, 1, 'Wrong item instead of the @', 'Order # says @, but the box holds something else.',
   'Our mistake. A prepaid return label is on its way to you.',
   'Two shelves had their labels swapped. Fixed.', 'The right item has shipped, and we have refunded the postage.'),
  (10, 6, 1, 'Discount code refused for the @', 'The code from your newsletter gave an error, so I paid in full for order #.',
   'That code should have worked. Let me find out why it did not.',
   'The code was set to expire a week early.', 'I have paid the difference back to your card.'),
  (11, 5, 0, 'When is the @ back in stock?', 'It has been sold out for weeks, and I would like one as a birthday present.',
   'We expect a delivery this month, and I have put one aside for you.',
   'The supplier has moved the date twice. Promise nothing.', 'It is here, and reserved under your name for a week.'),
  (12, 4, 0, 'Spare parts for the @', 'I have lost a small screw from the @ in order #. Do you sell them separately?',
   'We do keep spares. Which side is it from?',
   'Not worth an invoice. Send it free.', 'Two are in the post, free of charge.');

-- Each ticket's dice are digits of a small multiplicative generator, so the data varies and never changes.
CREATE TEMP TABLE drafts AS
WITH RECURSIVE dice (id, roll) AS (
  VALUES (1, 914237561) UNION ALL SELECT id + 1, roll * 48271 % 2147483647 FROM dice WHERE id < 360)
SELECT id, roll, 1 + (id % 3 = 0) AS account_id, roll % 13 AS story_id, 'A-' || (4100 + id * 7 + roll % 7) AS number,
  iif(id % 3 = 0,
    '["turntable","bookshelf speaker","amplifier","radio","microphone","soundbar"]',
    '["front light","child seat","floor pump","bike computer","roof rack","folding lock"]') ->> (roll / 13 % 6) AS product,
  iif(id % 3 = 0, '[329,189.5,449,79.9,119.99,259]', '[39.9,124.5,34.99,219,289,64.95]') ->> (roll / 13 % 6) AS price,
  iif(id > 300, '["open","open","open","pending","pending","solved","open","solved"]',
    '["closed","closed","solved","closed","solved","pending","closed","open"]') ->> (roll / 101 % 8) AS status,
  datetime('2026-01-05 08:00', (id / 2) || ' days', (id % 2 * 270 + roll % 263) || ' minutes') AS created_at
FROM dice;

INSERT INTO tickets
SELECT d.id, account_id,
  iif(account_id = 1, 1 + roll / 7 % 40, 41 + roll / 7 % 20),
  CASE WHEN status = 'open' AND roll / 17 % 3 = 0 THEN NULL WHEN account_id = 1 THEN 1 + roll / 19 % 3 ELSE 4 + roll / 19 % 2 END,
  replace(replace(subject, '@', product), '#', number),
  replace(replace(body, '@', product), '#', number),
  status,
  '["low","normal","normal","high","normal","low","high","normal","urgent"]' ->> (roll / 1009 % 9),
  iif(has_amount, price, NULL),
  iif(roll / 23 % 4 = 0, NULL, printf('+44 7700 900%03d', iif(account_id = 1, roll / 7 % 40, 40 + roll / 7 % 20) * 13)),
  iif(status IN ('open', 'pending'), date(created_at, (3 + roll % 5) || ' days'), NULL),
  created_at,
  iif(status IN ('solved', 'closed'), datetime(created_at, (6 + roll % 90) || ' hours'), NULL)
FROM drafts d JOIN stories s ON s.id = story_id;

INSERT INTO ticket_tags
SELECT d.id, tag_id FROM drafts d JOIN stories s ON s.id = story_id
UNION ALL SELECT id, 7 FROM tickets WHERE priority = 'urgent';

WITH steps (step) AS (VALUES (1), (2), (3))
INSERT INTO comments (ticket_id, author_id, body, internal, created_at)
SELECT t.id, assignee_id, replace(CASE step WHEN 1 THEN reply WHEN 2 THEN note ELSE ending END, '@', product), step = 2,
  iif(step = 3, solved_at, datetime(t.created_at, (step * (20 + roll % 100)) || ' minutes')) AS written_at
FROM tickets t JOIN drafts d USING (id) JOIN stories s ON s.id = story_id, steps
WHERE assignee_id IS NOT NULL AND CASE step WHEN 1 THEN 1 WHEN 2 THEN roll / 29 % 2 ELSE solved_at IS NOT NULL END
ORDER BY written_at, t.id;

DROP TABLE drafts;
DROP TABLE stories;
COMMIT;
