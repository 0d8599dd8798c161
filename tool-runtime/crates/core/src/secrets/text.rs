//! Finds secrets in text that is not JSON: URLs, headers, commands, code and messages.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::bytes::{Regex, RegexBuilder};

use super::assignments;
use super::sensitivity::{Sensitivity, looks_random, names_an_id};

/// Secrets that their shape or surroundings give away. Each pattern captures the secret alone.
static SHAPES: LazyLock<[Regex; 13]> = LazyLock::new(|| {
    [
        // A URL's userinfo. People leave an at sign or a slash in a password unescaped.
        r#":// ( (?: [^\s/?\#"'`<>\\] | \{\{[^{}]*\}\} )+ ) @"#,
        r#":// ( [^\s/?\#:@"'`<>\\\[]* : \d* [^\d\s/?\#@"'`<>\\,{$] [^\s"'`<>\\@]* ) @"#,
        // Basic authentication, on a command line and before it is encoded.
        r#"\s (?: -u | --user ) [\s=]+ ["']? ( [^\s:"']+ : [^\s"']* )"#,
        r#"(?: btoa | Buffer\.from | b64encode ) \( \s* b? ["'`] ( [^\s:"'`$]+ : [^"'`\n]* )"#,
        // Functions whose second argument is a key or a password, and SQL.
        r#"(?: createHmac | jwt\.(?: decode | encode | sign | verify ) | BasicAuth | \b auth \s* = ) \s*
           \( (?: [^,(){}]+ | \{ [^{}]* \} ) , \s* b? ["'`] ( [^"'`\n]+ )"#,
        r"\b (?: PASSWORD | IDENTIFIED \x20 BY ) \x20+ ' ( [^'\n]+ )",
        // Services that take their key in the path.
        r"hooks\.slack\.com / \w+ / ( [\w/]+ )",
        r"(?: discord(?:app)?\.com/api/webhooks/\d+ | hooks\.zapier\.com/hooks/catch/\d+
            | alchemy\.com/v2 | infura\.io/v3 | quiknode\.pro ) / ( [\w-]+ )",
        // A Telegram bot's token, a PEM key and a JSON Web Token.
        r"( \d{8,10} : AA [\w-]{30,} )",
        r"-----BEGIN [A-Z\x20]* PRIVATE\x20KEY [A-Z\x20]* ----- ( (?s: .*? ) ) (?: -----END | \z )",
        r"\b ( eyJ [\w-]{8,} \. [\w-]{8,} \. [\w-]* )",
        // Keys with a well-known prefix.
        r"\b ( [sr]k_(?: live | test )_ \w{6,} | sk-(?: ant | live | or | proj | test )-[\w-]{6,} | sk-\w{16,} )",
        r"\b ( (?: gh[oprsu] | github_pat | figd | gsk | hf | ntn | shpat | whsec ) _ [\w-]{16,}
             | (?: glpat | xapp | xox[abeprs] ) - [\w-]{10,} | (?: AKIA | ASIA ) [A-Z0-9]{16}
             | AIza [\w-]{30,} | (?: SG | ya29 ) \. [\w.-]{30,} )",
    ]
    .map(pattern)
});

static AUTHORIZATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b (?: [Bb]earer | Basic ) \x20+ ( [\w~+/=-] (?: [\w.~+/=-]* [\w~+/=-] )? )")
});

static QUERY_PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?: &amp; | \\u0026 | [?&\#] ) ( [\w.%\[\]-]+ ) = ( (?: \{\{[^{}]*\}\} | [^&\#\s"'`<>\\] )+ )"#,
    )
});

/// A quoted word that could be a key, with the name that it is given, if any.
static QUOTED_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?: ( \w+ ) \\*["']? \s* [:=(] \s* )? \\*["'`] ( [\w+/=-]{20,} ) \\*["'`]"#)
});

/// Where the secrets are. The ranges are not empty, and may overlap.
pub(super) fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let mut secrets = find_unescaped(text);
    for found in QUERY_PARAMETER.captures_iter(text.as_bytes()) {
        let [name, value] = [1, 2].map(|group| found.get(group).map_or(0..0, |it| it.range()));
        let decoded = |range| percent_decode_str(&text[range]).decode_utf8_lossy();
        let (name, plain) = (decoded(name), decoded(value.clone()));
        let holds_secret = plain.len() < value.len() && !find_unescaped(&plain).is_empty();
        if Sensitivity::of_parameter(&name).hides(&plain)
            || (looks_random(&plain) && !names_an_id(&name))
            || holds_secret
        {
            secrets.push(value);
        }
    }
    secrets.retain(|secret| !secret.is_empty());
    secrets
}

fn find_unescaped(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut secrets = assignments::find_secrets(text);
    for found in SHAPES.iter().flat_map(|shape| shape.captures_iter(bytes)) {
        secrets.extend(found.get(1).map(|secret| secret.range()));
    }
    for found in AUTHORIZATION.captures_iter(bytes) {
        // "Basic authentication" and "Bearer Token" are prose.
        let credential = found
            .get(1)
            .filter(|word| !word.as_bytes()[1..].iter().all(u8::is_ascii_lowercase))
            .filter(|word| word.len() >= 6);
        secrets.extend(credential.map(|word| word.range()));
    }
    for found in QUOTED_WORD.captures_iter(bytes) {
        let [name, word] = [1, 2].map(|group| found.get(group).map_or(0..0, |it| it.range()));
        if looks_random(&text[word.clone()]) && !names_an_id(&text[name]) {
            secrets.push(word);
        }
    }
    secrets
}

/// A credential without the scheme before it, such as `Bearer`.
pub(super) fn without_scheme(value: &str) -> &str {
    match value.split_once(' ') {
        Some((scheme, rest))
            if ["basic", "bearer", "bot", "token"]
                .iter()
                .any(|known| scheme.eq_ignore_ascii_case(known)) =>
        {
            rest.trim_start()
        }
        _ => value,
    }
}

/// Compiles a pattern whose whitespace and comments are ignored. It matches bytes, because builds
/// for the browser have no Unicode tables, so every capture must start and end beside ASCII.
pub(super) fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source)
        .ignore_whitespace(true)
        .unicode(false)
        .build()
        .expect("the pattern is valid")
}
