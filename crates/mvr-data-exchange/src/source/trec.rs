//! TREC documents and topics: tagged text that is rarely well-formed XML.

use mvr_data::internal::text::quoted;
use mvr_data::{Error, Result};

use super::lines::Lines;
use super::record::{Field, Place, Value, Visit};

const RECORDS: [&str; 3] = ["doc", "top", "topic"];
/// Topics repeat a field's name before its value.
const LABELS: [(&str, &str); 4] =
    [("num", "Number:"), ("title", "Topic:"), ("desc", "Description:"), ("narr", "Narrative:")];

#[derive(Debug, PartialEq)]
enum Token {
    Open { name: String, number: Option<String> },
    Close(String),
    Text(String),
}

/// Whether a file with this first line is tagged text. An ID such as `<dbpedia:Paris>` is not a tag.
pub(crate) fn begins(line: &str) -> bool {
    line.starts_with("<?xml")
        || line.starts_with("<!")
        || tag(line).is_some_and(|(token, rest)| match token {
            Token::Open { name, .. } => RECORDS.contains(&name.as_str()) || rest.trim().is_empty(),
            _ => false,
        })
}

/// The tag that `text` starts with, and what follows. `a<b and c>d` holds none.
fn tag(text: &str) -> Option<(Token, &str)> {
    let inside = text.strip_prefix('<')?;
    let (inside, rest) = inside.split_at(inside.find(['<', '>'])?);
    let (body, rest) = (inside.trim_start_matches('/').trim_end_matches('/'), rest.strip_prefix('>')?);
    let (name, attributes) = body.split_once(char::is_whitespace).unwrap_or((body, ""));
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !is_name || !(attributes.trim().is_empty() || attributes.contains('=')) {
        return None;
    }
    let number = attributes.split_whitespace().find_map(|pair| pair.strip_prefix("number="));
    let (name, number) = (name.to_lowercase(), number.map(|value| value.trim_matches(['"', '\'']).into()));
    let token = match (inside.starts_with('/'), inside.ends_with('/')) {
        (true, _) => Token::Close(name),
        (_, true) => Token::Text(" ".into()),
        _ => Token::Open { name, number },
    };
    Some((token, rest))
}

/// Splits off the first token. `None` if a comment or CDATA section goes on past `text`.
fn token(text: &str) -> Option<(Token, &str)> {
    for (start, end) in [("<![CDATA[", "]]>"), ("<!--", "-->"), ("<?xml", ">"), ("<!DOCTYPE", ">")] {
        if let Some(inside) = text.strip_prefix(start) {
            let (inside, rest) = inside.split_once(end)?;
            return Some((Token::Text(if end == "]]>" { inside.into() } else { String::new() }), rest));
        }
    }
    let end = text.char_indices().skip(1).find(|&(_, c)| c == '<').map_or(text.len(), |(at, _)| at);
    tag(text).or_else(|| Some((Token::Text(html_escape::decode_html_entities(&text[..end]).into()), &text[end..])))
}

struct Record {
    name: String,
    line: u64,
    number: Option<String>,
    tokens: Vec<Token>,
    bytes: usize,
}

impl Record {
    /// A field runs to its closing tag or, as in topics, where there is none, to the next tag.
    fn fields(&self) -> Vec<Field<'static>> {
        let mut last_close = std::collections::HashMap::new();
        for (at, token) in self.tokens.iter().enumerate() {
            if let Token::Close(name) = token {
                last_close.insert(name, at);
            }
        }
        let mut fields: Vec<(String, String)> = self.number.iter().map(|id| ("num".into(), id.clone())).collect();
        let (mut name, mut closed, mut text) = (None, false, String::new());
        let mut end_field = |name: Option<&String>, text: &mut String| {
            self.add_field(&mut fields, name.map(String::as_str), std::mem::take(text).trim());
        };
        for (at, token) in self.tokens.iter().enumerate() {
            match token {
                Token::Text(more) => text.push_str(more),
                Token::Close(closing) if Some(closing) == name => {
                    end_field(name.take(), &mut text);
                    closed = false;
                }
                Token::Open { name: next, .. } if !closed => {
                    end_field(name.replace(next), &mut text);
                    closed = last_close.get(next).is_some_and(|&close| close > at);
                }
                // A tag inside a field separates words.
                _ if !text.ends_with(char::is_whitespace) => text.push(' '),
                _ => {}
            }
        }
        end_field(name, &mut text);
        fields.into_iter().map(|(name, text)| (name.into(), Value::Text(text.into()))).collect()
    }

    fn add_field(&self, fields: &mut Vec<(String, String)>, name: Option<&str>, text: &str) {
        let Some(name) = name.or((!text.is_empty()).then_some("text")) else { return };
        let label = LABELS.iter().find(|(labelled, _)| self.name != "doc" && *labelled == name);
        let text = label.and_then(|(_, label)| text.strip_prefix(label)).unwrap_or(text).trim_start();
        match fields.iter_mut().find(|(known, _)| known == name) {
            Some((_, earlier)) if !earlier.is_empty() && !text.is_empty() => earlier.extend(["\n", text]),
            Some((_, earlier)) => earlier.push_str(text),
            None => fields.push((name.into(), text.into())),
        }
    }
}

pub(crate) fn visit_records(lines: &mut Lines, visit: Visit<'_>) -> Result<()> {
    let (mut unread, mut record) = (String::new(), None::<Record>);
    while lines.advance()? {
        let waiting = !unread.is_empty() && !lines.line().contains('>');
        unread.extend([lines.line(), "\n"]);
        let mut rest = unread.as_str();
        while let Some((next, after)) = (!waiting && !rest.is_empty()).then(|| token(rest)).flatten() {
            let bytes = rest.len() - after.len();
            rest = after;
            record = take(record, next, bytes, lines, visit)?;
        }
        unread.drain(..unread.len() - rest.len());
        let held = unread.len() + record.as_ref().map_or(0, |record| record.bytes);
        lines.check_length(held).map_err(|error| error.at_line(lines.path(), lines.number()))?;
    }
    match record {
        Some(record) => Err(unclosed(&record, lines)),
        None if !unread.is_empty() => Err(lines.error("a comment or CDATA section is never closed")),
        None => Ok(()),
    }
}

fn unclosed(record: &Record, lines: &Lines) -> Error {
    Error::invalid(format!("<{}> is never closed", record.name)).at_line(lines.path(), record.line)
}

fn take(record: Option<Record>, token: Token, bytes: usize, lines: &Lines, visit: Visit<'_>) -> Result<Option<Record>> {
    match (record, token) {
        (None, Token::Open { name, number }) if RECORDS.contains(&name.as_str()) => {
            Ok(Some(Record { name, line: lines.number(), number, tokens: Vec::new(), bytes }))
        }
        (None, Token::Text(text)) if !text.trim().is_empty() => {
            Err(lines.error(format!("{} is outside any <doc>, <top> or <topic>", quoted(text.trim()))))
        }
        (None, _) => Ok(None),
        (Some(record), Token::Open { name, .. }) if name == record.name => Err(unclosed(&record, lines)),
        (Some(record), Token::Close(name)) if name == record.name => {
            let place = Place::Line(record.line);
            visit(place, &record.fields()).map(|()| None).map_err(|error| place.blame(lines.path(), error))
        }
        (Some(mut record), token) => {
            // Counted with its own size, since a short tag costs more to hold than to write.
            record.bytes += bytes.max(size_of::<Token>());
            record.tokens.push(token);
            Ok(Some(record))
        }
    }
}
