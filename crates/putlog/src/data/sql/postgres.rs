use super::{Bindings, Dialect, Gather, Planner, dialect::like};
use crate::data::{
    catalog::secrets::SECRET_MEMBER,
    plan::Pattern,
    resource::Lexicon,
    value::{Cell, Kind, Period},
};

pub(crate) struct Postgres {
    /// The server's name for the database's encoding.
    pub encoding: String,
}

impl Postgres {
    /// Whether the server takes each byte for a character.
    fn counts_bytes(&self) -> bool {
        self.encoding == "SQL_ASCII"
    }

    /// Whether the encoding surely has each case of this letter, given that it has one.
    fn holds(&self, letter: char) -> bool {
        self.encoding == "UTF8" || self.counts_bytes() || !matches!(letter, 'ẞ' | 'İ' | 'Ÿ' | 'Μ' | 'μ' | 'ς')
    }
}

impl Dialect for Postgres {
    fn lexicon(&self) -> Lexicon {
        Lexicon { question_mark_is_operator: true, ..Lexicon::default() }
    }

    fn planner(&self) -> Planner {
        Planner { turns_exists: true, carries_whole_rows: true, ..Planner::default() }
    }

    fn numbered_placeholder(&self) -> Option<char> {
        Some('$')
    }

    fn operand(&self, bindings: &mut Bindings, kind: &Kind, operand: Cell) -> String {
        // A wide type, so that a number too large for its column matches nothing. Where none is named, the server takes the column's.
        let cast = match kind {
            Kind::Integer { .. } if !matches!(operand, Cell::Text(_)) => "::int8",
            Kind::Integer { .. } | Kind::Decimal { .. } => "::numeric",
            Kind::Float { .. } => "::float8",
            Kind::Boolean => "::boolean",
            Kind::Uuid => "::uuid",
            Kind::Date => "::date",
            Kind::Time => "::time",
            Kind::Timestamp { zoned: true } => "::timestamptz",
            Kind::Timestamp { zoned: false } => "::timestamp",
            Kind::Binary | Kind::BinaryKey => "::bytea",
            Kind::Text | Kind::Enum(_) | Kind::Json | Kind::Array(_) | Kind::Other { .. } => "",
        };
        bindings.bind(operand) + cast
    }

    fn matches(&self, bindings: &mut Bindings, text: &str, pattern: &Pattern) -> String {
        // The C collation folds ASCII alone, quickly and alike in every locale. Other letters are spelled out in each case.
        if pattern.text.is_ascii() || !pattern.has_case() {
            return format!(
                "({text} COLLATE \"C\") {} {} ESCAPE '!'",
                if pattern.has_case() { "ILIKE" } else { "LIKE" },
                bindings.bind(like(&pattern.text, pattern.at_start))
            );
        }
        let letters = pattern.text.chars().map(|letter| {
            let upper = single(letter.to_uppercase()).unwrap_or(letter);
            let lower = single(upper.to_lowercase()).unwrap_or(letter);
            let mut cases = vec![letter, upper, lower];
            cases.extend(
                [('σ', 'ς'), ('ß', 'ẞ'), ('i', 'İ')].iter().filter(|(usual, _)| *usual == lower).map(|(_, rare)| rare),
            );
            cases.extend((letter == 'İ').then_some(['i', 'I']).into_iter().flatten());
            cases.retain(|&case| case == letter || self.holds(case));
            cases.sort_unstable();
            cases.dedup();
            let plain = |case: &char| if case.is_ascii_punctuation() { format!("\\{case}") } else { case.to_string() };
            format!("(?:{})", cases.iter().map(plain).collect::<Vec<_>>().join("|"))
        });
        let expression = format!("{}{}", if pattern.at_start { "^" } else { "" }, letters.collect::<String>());
        format!("({text} COLLATE \"C\") ~ {}", bindings.bind(Cell::Text(expression)))
    }

    fn without_secrets(&self, bindings: &mut Bindings, text: &str) -> String {
        let (text, member) = (format!("({text} COLLATE \"C\")"), bindings.bind(SECRET_MEMBER.as_str().into()));
        format!(
            r"CASE WHEN {text} LIKE '%{{%' AND {text} ~ '^\s*[\[{{]' THEN regexp_replace({text}, {member}, E'\\1\x01', 'g') ELSE {text} END"
        )
    }

    fn read(&self, value: &str, kind: &Kind) -> String {
        match kind {
            Kind::Integer { .. } | Kind::Float { .. } | Kind::Boolean | Kind::Binary | Kind::BinaryKey => {
                value.to_owned()
            }
            Kind::Array(element) if matches!(**element, Kind::Other { .. } | Kind::Json) => {
                format!("to_json({value})::text")
            }
            Kind::Array(_) => format!("to_json({value}::text[])::text"),
            _ => self.text(value, kind),
        }
    }

    fn text(&self, value: &str, kind: &Kind) -> String {
        match kind {
            // A cast to text can differ from what the type prints: `inet` gains a mask.
            Kind::Other { ordered: true } => format!("CASE WHEN ({value})::text IS NOT NULL THEN concat({value}) END"),
            _ => ["(", value, ")::text"].concat(),
        }
    }

    fn spelled(&self, value: &str, kind: &Kind) -> String {
        if *kind == Kind::BinaryKey { format!("encode({value}, 'hex')") } else { self.text(value, kind) }
    }

    fn slice(&self, value: &str, is_binary: bool, offset: &str, length: u64) -> String {
        if !self.counts_bytes() || is_binary {
            return if offset == "0" {
                ["substr(", value, ", 1, ", itoa::Buffer::new().format(length), ")"].concat()
            } else {
                format!("substr({value}, {offset}::int4 + 1, {length})")
            };
        }
        let characters = format!(
            r"regexp_split_to_array(left({value}, least(4 * ({offset} + {length}::int8) + 4, 1e9)::int4), '(?=[^\x80-\xBF])')"
        );
        let slice = format!("array_to_string(({characters})[{offset} + 1 : {offset} + {length}], '')");
        format!("CASE WHEN {offset} = 0 AND octet_length({value}) <= {length} THEN {value} ELSE {slice} END")
    }

    fn length(&self, text: &str) -> String {
        if self.counts_bytes() {
            format!(r"length(regexp_replace({text}, '[\x80-\xBF]', '', 'g'))")
        } else {
            ["length(", text, ")"].concat()
        }
    }

    fn gather(&self, Gather { items, from, order, limit }: Gather) -> String {
        format!("ARRAY(SELECT ARRAY[{}] FROM {from}{order} LIMIT {limit})", items.join(", "))
    }

    fn period(&self, value: &str, _: &Kind, period: Period) -> String {
        format!("date_trunc('{}', ({value})::timestamp)::date", Period::NAMES[period as usize])
    }

    fn sum(&self, value: &str, kind: &Kind) -> String {
        if matches!(kind, Kind::Float { .. }) { format!("sum(({value})::float8)") } else { format!("sum({value})") }
    }

    fn has_row_security(&self) -> bool {
        true
    }
}

fn single(mut letters: impl Iterator<Item = char>) -> Option<char> {
    letters.next().filter(|_| letters.next().is_none())
}
