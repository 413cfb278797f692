//! The small library that most literal tests read.

use crate::support::Databases;

const SQL: &str = "
    CREATE TABLE authors (id INTEGER PRIMARY KEY, first_name VARCHAR(20), last_name VARCHAR(20), mentor INTEGER, api_key VARCHAR(20));
    CREATE TABLE books (id INTEGER PRIMARY KEY, title VARCHAR(40) NOT NULL, author_id INTEGER, editor_id INTEGER, state INTEGER,
        price DECIMAL(8, 2), in_print BOOLEAN, published_on DATE, added_at {timestamp}, isbn VARCHAR(20),
        FOREIGN KEY (author_id) REFERENCES authors (id), FOREIGN KEY (editor_id) REFERENCES authors (id));
    CREATE TABLE covers (id INTEGER PRIMARY KEY, book_id INTEGER UNIQUE, colour VARCHAR(20));
    CREATE TABLE tags (id INTEGER PRIMARY KEY, name VARCHAR(20));
    CREATE TABLE book_tags (book_id INTEGER NOT NULL, tag_id INTEGER NOT NULL, PRIMARY KEY (book_id, tag_id),
        FOREIGN KEY (book_id) REFERENCES books (id), FOREIGN KEY (tag_id) REFERENCES tags (id));
    CREATE TABLE readers (id INTEGER PRIMARY KEY, name VARCHAR(20));
    CREATE TABLE reviews (id INTEGER PRIMARY KEY, book_id INTEGER, reader_id INTEGER, stars INTEGER);
    CREATE TABLE notes (id INTEGER PRIMARY KEY, subject_type VARCHAR(20), subject_id INTEGER, body VARCHAR(40));
    CREATE TABLE editions (book_id INTEGER NOT NULL, number INTEGER NOT NULL, pages INTEGER, PRIMARY KEY (book_id, number));
    CREATE TABLE printings (id INTEGER PRIMARY KEY, work INTEGER, edition_number INTEGER,
        FOREIGN KEY (work, edition_number) REFERENCES editions (book_id, number));

    INSERT INTO authors VALUES (1, 'Mira', 'Voss', NULL, 'k-1'), (2, 'Anton', 'Berg', 1, 'k-2'), (3, NULL, 'Oda', 1, NULL),
        (4, NULL, NULL, 9, NULL);
    INSERT INTO books VALUES
        (1, 'Salt Roads', 1, 2, 0, 19.90, TRUE, '2020-03-01', '2026-03-01 09:30:00', 'A-1'),
        (2, 'Night in Zürich', 1, NULL, 1, 250, FALSE, '2021-07-15', '2026-03-01 23:59:59.5', 'B-2'),
        (3, '100% Wool', 2, 1, 0, 0.10, TRUE, NULL, '2026-03-02 00:00:00', 'B-2'),
        (4, 'Roads of Salt', NULL, NULL, NULL, NULL, NULL, '2020-03-02', NULL, NULL),
        (5, 'Harbour', 3, 4, 2, 0.20, TRUE, '2023-01-01', '2026-04-10 12:00:00', 'E-5');
    INSERT INTO covers VALUES (7, 1, 'blue');
    INSERT INTO tags VALUES (1, 'travel'), (2, 'craft'), (3, 'unused');
    INSERT INTO book_tags VALUES (1, 2), (1, 1), (3, 2);
    INSERT INTO readers VALUES (1, 'Ines'), (2, 'Joao');
    INSERT INTO reviews VALUES (4, 1, 2, 2), (1, 1, 1, 5), (2, 1, 2, 4), (3, 1, 1, 3), (5, 2, 99, 1);
    INSERT INTO notes VALUES (1, 'Book', 1, 'reprint'), (2, 'Author', 1, 'call'), (3, 'Book', 99, 'lost'), (4, NULL, NULL, 'loose'),
        (5, 'Legacy::Person', 2, 'old');
    INSERT INTO editions VALUES (1, 2, 320), (1, 1, 300), (2, 1, 90);
    INSERT INTO printings VALUES (1, 1, 2), (2, NULL, NULL);";

pub fn library() -> Databases {
    Databases::new(SQL)
}
