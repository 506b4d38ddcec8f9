//! Splits a line of ARFF as Weka does: commas and spaces both separate, and `%` starts a comment.

use std::borrow::Cow;

use crate::{Error, Result};

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    Text(Cow<'a, str>),
    /// A `?` with no quotes around it.
    Missing,
    Open,
    Close,
}

pub(super) struct Tokens<'a>(pub &'a str);

impl<'a> Tokens<'a> {
    pub fn next(&mut self) -> Result<Option<Token<'a>>> {
        let is_gap = |byte: u8| byte <= b' ' || byte == b',';
        let line = &self.0[self.0.bytes().take_while(|&byte| is_gap(byte)).count()..];
        let (token, length) = match line.bytes().next() {
            None | Some(b'%') => return Ok(None),
            Some(b'{') => (Token::Open, 1),
            Some(b'}') => (Token::Close, 1),
            Some(quote @ (b'\'' | b'"')) => {
                let (text, length) = unquote(&line[1..], char::from(quote))?;
                (Token::Text(text), length + 2)
            }
            Some(_) => {
                let ends = |byte| is_gap(byte) || matches!(byte, b'%' | b'{' | b'}' | b'\'' | b'"');
                match &line[..line.bytes().position(ends).unwrap_or(line.len())] {
                    "?" => (Token::Missing, 1),
                    word => (Token::Text(word.into()), word.len()),
                }
            }
        };
        self.0 = &line[length..];
        Ok(Some(token))
    }

    /// The next token, which must be text; `what` names it for the error.
    pub fn text(&mut self, what: &str) -> Result<Cow<'a, str>> {
        match self.next()? {
            Some(Token::Text(text)) => Ok(text),
            _ => Err(Error::data(format!("expected {what}"))),
        }
    }
}

/// The text up to the closing quote with its escapes resolved, and its length as written.
fn unquote(rest: &str, quote: char) -> Result<(Cow<'_, str>, usize)> {
    if let Some(end) = rest.find([quote, '\\']).filter(|&end| rest[end..].starts_with(quote)) {
        return Ok((rest[..end].into(), end));
    }
    let mut text = String::new();
    let mut characters = rest.char_indices();
    while let Some((position, character)) = characters.next() {
        match character {
            _ if character == quote => return Ok((text.into(), position)),
            '\\' => text.extend(characters.next().map(|(_, escaped)| match escaped {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            })),
            _ => text.push(character),
        }
    }
    Err(Error::data(format!(
        "a quote ({quote}) is not closed; inside a value, put a backslash before it"
    )))
}
