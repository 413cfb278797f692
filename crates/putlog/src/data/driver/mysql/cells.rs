//! Cells on the wire.

use mysql_async::{Column, Value, consts::ColumnType};

use crate::data::{driver::Row, value::Cell};

/// The character set of bytes, and of all that is no text.
const BINARY: u16 = 63;

pub(super) fn value(cell: &Cell) -> Value {
    match cell {
        Cell::Null | Cell::List(_) => Value::NULL,
        Cell::Integer(number) => Value::Int(*number),
        Cell::Float(number) => Value::Double(*number),
        Cell::Text(text) => text.into(),
        Cell::Bytes(bytes) => bytes.into(),
    }
}

pub(super) fn row(row: mysql_async::Row) -> Row {
    let columns = row.columns();
    row.unwrap().into_iter().zip(columns.iter()).map(|(value, column)| cell(value, column)).collect()
}

// Dates are spelled by hand, since a zero date or a time of 838 hours is no value of a date library's.
fn cell(value: Value, column: &Column) -> Cell {
    let clock = |hours: u32, minutes: u8, seconds: u8, micros: u32| {
        format!(
            "{hours:02}:{minutes:02}:{seconds:02}{}",
            if micros > 0 { format!(".{micros:06}") } else { String::new() }
        )
    };
    match value {
        Value::NULL => Cell::Null,
        Value::Int(number) => Cell::Integer(number),
        Value::UInt(number) => i64::try_from(number).map_or_else(|_| Cell::Text(number.to_string()), Cell::Integer),
        Value::Float(number) => Cell::Float(number.into()),
        Value::Double(number) => Cell::Float(number),
        Value::Date(year, month, day, ..) if column.column_type() == ColumnType::MYSQL_TYPE_DATE => {
            Cell::Text(format!("{year:04}-{month:02}-{day:02}"))
        }
        Value::Date(year, month, day, hours, minutes, seconds, micros) => {
            Cell::Text(format!("{year:04}-{month:02}-{day:02} {}", clock(hours.into(), minutes, seconds, micros)))
        }
        Value::Time(is_negative, days, hours, minutes, seconds, micros) => Cell::Text(format!(
            "{}{}",
            if is_negative { "-" } else { "" },
            clock(days * 24 + u32::from(hours), minutes, seconds, micros)
        )),
        Value::Bytes(bytes) => match column.column_type() {
            ColumnType::MYSQL_TYPE_NEWDECIMAL => {
                let zero_fill = bytes.windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit()).count();
                Cell::Text(String::from_utf8_lossy(&bytes[zero_fill..]).into_owned())
            }
            kind if column.character_set() == BINARY && kind != ColumnType::MYSQL_TYPE_JSON => Cell::Bytes(bytes),
            _ => Cell::Text(
                String::from_utf8(bytes)
                    .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned()),
            ),
        },
    }
}
