//! Finds the values that code, headers and configuration give to names such as `password`.
//!
//! The language is unknown and the text may be a fragment, so this reads only names, quotes and brackets.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::sensitivity::Sensitivity;
use super::text::{pattern, without_scheme};

/// How far to look around a name for its context. It keeps the search linear.
const CONTEXT_BYTES: usize = 400;

/// A name and what leads to its value. Each alternative captures the name.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"
        # An argument that names the next, as when a header is set or listed.
          \( \s* \\*["'] ( [\w-]+ ) \\*["'] \s* , \s*
        | \[ \s* \\*["'] ( (?i: authorization ) | \w+-[\w-]+ ) \\*["'] \s* , \s*
        # A setter.
        | \. (?: set | with ) ( \w*? (?i: key | password | secret | token ) ) \( \s*
        # A command's option.
        | -- ( [A-Za-z][\w-]* ) \x20+
        # An XML element.
        | < ( [\w:-]+ ) >
        # An assignment, a member or a comparison, perhaps with a type.
        | ( (?i: (?: access | api | private | secret ) \x20 )? [A-Za-z_][\w.-]* ) (?: \\*["'`] \]? )?
          (?: : \x20* (?: string | str ) \b )? [\x20\t]* (?: [=!]==? | => | := | [:=] ) [\x20\t]*
        "#,
    )
});

/// The name in a pair such as `{name: "X-Api-Key", value: …}`.
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\b (?i: name | key ) \\*["']? \s* : \s* \\*["'] ( [\w\x20-]+ )"#));

/// The start of a value that is code rather than a bare secret.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^ (?: [bfr]? \\*["'`] | [(\[{\r\n] | \$[({]
               | (?: await | new | typeof | function | async | null | undefined | true | false | None | True | False ) \b
               | [A-Za-z_$][\w$]* (?: \??\.[\w$]+ )* [(\[]
               | (?: \$\w* | process | this ) \. | [A-Za-z_]+ (?: \??\.[A-Za-z_]+ )+ (?: [\s,;)}] | $ ) )"#,
    )
});

/// A variable, as what follows it shows.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ [A-Za-z_$]+ (?: [,;)] | \s* \} | \x20 [+|?&] )"));

static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ [A-Z]? [a-z]+ \x20 [a-z]"));

pub(super) fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    for found in NAME.captures_iter(text.as_bytes()) {
        let lead = found.get_match().range();
        let Some(name) = found.iter().skip(1).flatten().next() else {
            continue;
        };
        let assignment = Assignment {
            text,
            name: name.range(),
            value: lead.end,
        };
        // A name inside a secret adds nothing.
        let is_covered = secrets
            .last()
            .is_some_and(|last: &Range<usize>| last.start <= lead.start && lead.end < last.end);
        let sensitivity = assignment.sensitivity();
        if is_covered || sensitivity == Sensitivity::Plain {
            continue;
        }
        if assignment.is_code() {
            secrets.extend(assignment.literals(sensitivity));
        } else {
            secrets.extend(assignment.bare_value(sensitivity));
        }
    }
    secrets
}

struct Assignment<'a> {
    text: &'a str,
    name: Range<usize>,
    /// Where the value starts.
    value: usize,
}

impl Assignment<'_> {
    fn name(&self) -> &str {
        &self.text[self.name.clone()]
    }

    fn separator(&self) -> &str {
        &self.text[self.name.end..self.value]
    }

    fn before(&self) -> &str {
        let start = self.name.start.saturating_sub(CONTEXT_BYTES);
        &self.text[self.text.ceil_char_boundary(start)..self.name.start]
    }

    fn after(&self) -> &str {
        &self.text[self.value..self.text.floor_char_boundary(self.value + CONTEXT_BYTES)]
    }

    fn is_in_query(&self) -> bool {
        self.separator() == "=" && self.before().ends_with(['?', '&'])
    }

    fn sensitivity(&self) -> Sensitivity {
        if self.is_in_query() {
            return Sensitivity::of_parameter(self.name());
        }
        if !self.name().eq_ignore_ascii_case("value") {
            return Sensitivity::of(self.name());
        }
        let same_object = [
            self.before().rsplit('{').next(),
            self.after().split('}').next(),
        ];
        let label = same_object.into_iter().find_map(|part| {
            str::from_utf8(LABEL.captures(part?.as_bytes())?.get(1)?.as_bytes()).ok()
        });
        label.map_or(Sensitivity::Plain, Sensitivity::of_parameter)
    }

    fn is_code(&self) -> bool {
        let after = self.after().as_bytes();
        // An environment variable's value may look like anything.
        if self.separator() == "=" && !self.name().contains(char::is_lowercase) {
            return self.after().starts_with(['"', '\'', '`', '\\'])
                || self.after().starts_with("$(");
        }
        let is_declared = ["const ", "let ", "var "]
            .iter()
            .any(|keyword| self.before().ends_with(keyword));
        let is_number = after.first().is_some_and(u8::is_ascii_digit);
        // `Password=abc;` is part of a connection string.
        (is_declared && !is_number)
            || CODE.is_match(after)
            || (self.separator() != "=" && VARIABLE.is_match(after))
    }

    /// A value without quotes, as in a header, a form or a `.env` file.
    fn bare_value(&self, sensitivity: Sensitivity) -> Option<Range<usize>> {
        let rest = without_scheme(&self.text[self.value..]);
        let name = self.name().to_ascii_lowercase();
        let has_spaces = ["authorization", "cookie", "mnemonic", "phrase"]
            .iter()
            .any(|ending| name.ends_with(ending));
        let ends: &[char] = match self.separator() {
            ">" => &['<', '\r', '\n'],
            _ if self.is_in_query() => &['"', '\'', '`', '\r', '\n', '\t', ' ', '&', '#', '<', '>'],
            "=" => &['"', '\'', '`', '\r', '\n', '\t', ' ', '&', ';'],
            _ if has_spaces => &['"', '\'', '`', '\r', '\n'],
            _ => &['"', '\'', '`', '\r', '\n', '\t', ' '],
        };
        if rest.starts_with("{{") {
            return None;
        }
        let searched = match sensitivity {
            Sensitivity::Secret => rest,
            _ => &rest[..rest.floor_char_boundary(CONTEXT_BYTES)],
        };
        let word = searched.split(ends).next().unwrap_or_default();
        let value = match word.trim_end_matches(['\\', ',', ';', ')']) {
            template if template.contains('{') => template,
            value => value.trim_end_matches('}'),
        };
        // As in "Invalid token: it has expired".
        let is_sentence =
            self.separator().ends_with(": ") && SENTENCE.is_match(rest.as_bytes()) && !has_spaces;
        let is_secret = match value.parse::<u32>() {
            Ok(_) => sensitivity.hides_number(value),
            // `api_key=api_key` passes a variable on.
            Err(_) => sensitivity.hides(value) && value != self.name() && !is_sentence,
        };
        let start = self.text.len() - rest.len();
        is_secret.then(|| start..start + value.len())
    }

    /// The string literals in the expression that is the value. Those in a call, an index or an
    /// object are mostly names, so they are hidden only if they look like keys.
    fn literals(&self, sensitivity: Sensitivity) -> Vec<Range<usize>> {
        let bytes = self.text.as_bytes();
        let (mut secrets, mut enclosing) = (Vec::new(), Vec::new());
        let mut at = self.value + self.closing_quote_len();
        let mut expects_more = self.separator() != "=" && self.separator() != ">";
        while at < bytes.len().min(self.value + CONTEXT_BYTES) {
            let current = enclosing.last().copied().unwrap_or(sensitivity);
            let byte = bytes[at];
            match byte {
                b'"' | b'\'' | b'`' => {
                    let (content, end) = literal(self.text, at);
                    let value = &self.text[content.clone()];
                    if current.hides(value) && !value.starts_with('&') {
                        secrets.push(content.end - without_scheme(value).len()..content.end);
                    }
                    at = end;
                    expects_more = false;
                    // In a command or in markup, the next word has nothing to do with this one.
                    let next = self.text[at..].trim_start_matches(' ');
                    if enclosing.is_empty() && !next.starts_with(['+', '|', '?', ':', '.', '"']) {
                        break;
                    }
                    continue;
                }
                b'[' if at == self.value => enclosing.push(current),
                b'(' | b'[' | b'{' => enclosing.push(current.min(Sensitivity::Suspect)),
                b')' | b']' | b'}' if enclosing.pop().is_none() => break,
                b',' | b';' | b'&' | b'<' if enclosing.is_empty() => break,
                b'\n' if enclosing.is_empty() && !expects_more => break,
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                expects_more = matches!(byte, b'+' | b'|' | b'?');
            }
            at += 1;
        }
        secrets
    }

    /// In `"/orders?key=" + key` the quote after the name ends a string, and starts no value.
    fn closing_quote_len(&self) -> usize {
        let Some((quote @ ("\"" | "'" | "`"), next)) = self.after().split_at_checked(1) else {
            return 0;
        };
        let line = self.before().rsplit('\n').next().unwrap_or_default();
        let quotes = line.matches(quote).count() + self.separator().matches(quote).count();
        let next = next.trim_start_matches(' ');
        usize::from(quotes % 2 == 1 && next.starts_with(['+', ',', ';', ')', '}', ']', '\n']))
    }
}

/// The content of the string literal whose quote is at `start`, and where the literal ends. Inside
/// another string its quotes are escaped, so the closing one has as many backslashes as the first.
fn literal(text: &str, start: usize) -> (Range<usize>, usize) {
    let backslashes = |end: usize| end - text[..end].trim_end_matches('\\').len();
    let escapes = backslashes(start);
    let triple = text[start..=start].repeat(3);
    let is_triple = text[start..].starts_with(&triple);
    let quote = if is_triple { &triple } else { &triple[..1] };
    let content = start + quote.len();
    let closing = text[content..]
        .match_indices(quote)
        .map(|(offset, _)| content + offset)
        .find(|&end| backslashes(end) % (2 * escapes + 2) == escapes);
    match closing {
        Some(end) => (content..end - escapes, end + quote.len()),
        None => (content..text.len(), text.len()),
    }
}
