//! From text to the parser's tree, within the limits.

use sqlparser::{
    ast::{Expr, Query, Statement},
    dialect::PostgreSqlDialect,
    parser::{Parser, ParserError},
    tokenizer::{Token, TokenWithSpan, Tokenizer},
};

use super::{hints, placed, refuse};
use crate::tool::Error;

const MOST_OPERATORS: usize = 1_200;
const MOST_CHARS: usize = 20_000;
const MOST_LEVELS: usize = 32;
const ONLY_SELECT: &str = "Give one SELECT. This tool only reads.";

pub(super) fn statement(sql: &str) -> Result<Box<Query>, Error> {
    let mut statements = parser(sql)?.parse_statements().map_err(|fault| unreadable(&fault, sql))?.into_iter();
    match (statements.next(), statements.next()) {
        (Some(Statement::Query(query)), None) => Ok(query),
        (_, Some(_)) => Err(refuse("`sql` holds several statements", ONLY_SELECT)),
        _ => Err(refuse("`sql` is not a query", ONLY_SELECT)),
    }
}

pub(super) fn expression(sql: &str) -> Result<Expr, Error> {
    let mut parser = parser(sql)?;
    let expr = parser.parse_expr().and_then(|expr| parser.expect_token(&Token::EOF).map(|_| expr));
    expr.map_err(|fault| unreadable(&fault, sql))
}

fn parser(sql: &str) -> Result<Parser<'static>, Error> {
    let tokens = tokens(sql)?;
    // A chain such as `a + b + c` is as deep as it is long.
    let is_operator = |it: &&TokenWithSpan| match &it.token {
        Token::Word(word) => word.keyword != sqlparser::keywords::Keyword::NoKeyword,
        Token::Whitespace(_) | Token::Comma | Token::Period | Token::Number(..) | Token::SingleQuotedString(_) => false,
        other => !matches!(other, Token::LParen | Token::RParen),
    };
    if tokens.iter().filter(is_operator).count() > MOST_OPERATORS {
        return Err(refuse(
            format!("The query has more than {MOST_OPERATORS} operators and keywords"),
            "Split it into several, or use IN.",
        ));
    }
    let mut depth = 0_usize;
    for TokenWithSpan { token, span } in &tokens {
        match token {
            Token::LParen | Token::LBracket => depth += 1,
            Token::RParen | Token::RBracket => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MOST_LEVELS {
            return Err(placed(too_deep(), Some(span.start)));
        }
    }
    Ok(Parser::new(&PostgreSqlDialect {}).with_recursion_limit(4 * MOST_LEVELS).with_tokens_with_locations(tokens))
}

fn tokens(sql: &str) -> Result<Vec<TokenWithSpan>, Error> {
    if sql.len() > 4 * MOST_CHARS || sql.chars().count() > MOST_CHARS {
        return Err(refuse(format!("`sql` has more than {MOST_CHARS} characters"), "Split it into several queries."));
    }
    let tokens = Tokenizer::new(&PostgreSqlDialect {}, sql).tokenize_with_location();
    tokens.map_err(|fault| placed(refuse(fault.message, hints::for_syntax(sql)), Some(fault.location)))
}

pub(super) fn too_deep() -> Error {
    refuse(format!("The query has more than {MOST_LEVELS} levels of nesting"), "Name the steps with WITH.")
}

fn unreadable(fault: &ParserError, sql: &str) -> Error {
    match fault {
        ParserError::ParserError(message) | ParserError::TokenizerError(message) => {
            let message: String = message.chars().take(300).collect();
            refuse(
                format!("`sql` can't be read. {}", message.replace("Line:", "line").replace("Column:", "column")),
                hints::for_syntax(sql),
            )
        }
        ParserError::RecursionLimitExceeded => too_deep(),
    }
}

/// A statement for the audit record: on one line, with `?` for each string and number, and without its comments.
pub(crate) fn without_literals(sql: &str) -> Option<String> {
    let mut text = String::new();
    for TokenWithSpan { token, .. } in tokens(sql).ok()? {
        match token {
            Token::Whitespace(_) if text.ends_with(' ') => {}
            Token::Whitespace(_) => text.push(' '),
            Token::Word(word) => text.push_str(&word.to_string()),
            Token::Number(..) => text.push('?'),
            other if other.to_string().contains(['\'', '"', '$']) => text.push('?'),
            other => text.push_str(&other.to_string()),
        }
    }
    Some(text.trim().to_owned())
}
