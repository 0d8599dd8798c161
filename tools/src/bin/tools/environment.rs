//! Settings from the environment and a `.env` file.
//!
//! The dotenv crates read only UTF-8, take the backslashes of a Windows path for escapes, and quote
//! a faulty line in their errors, key and all.

use std::collections::HashMap;
use std::path::Path;

/// The settings that leave the account less protected when they go missing.
const LIMITS: [&str; 3] = ["MAX_AMOUNT", "MAX_FEE", "RECEIPT_TIMEOUT"];

pub struct Environment {
    file: HashMap<String, String>,
}

impl Environment {
    /// No file is no error. Neither is a folder, since Python's environments often have this name.
    pub fn with_file(path: &Path) -> Result<Self, String> {
        for (name, _) in std::env::vars_os() {
            let name = name.to_string_lossy();
            // Windows finds a variable in any letter case.
            let is_found = |limit: &str| cfg!(windows) && limit.eq_ignore_ascii_case(&name);
            if let Some(limit) = misspelt_limit(&name).filter(|limit| !is_found(limit)) {
                return Err(format!(
                    "the environment sets {name}, which looks like a misspelling of {limit}"
                ));
            }
        }
        if !path.is_file() {
            return Ok(Self {
                file: HashMap::new(),
            });
        }
        let bytes = tool_runtime::secrets::read_file(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let file = parse(&decode(&bytes))
            .map_err(|(line, fault)| format!("{}, line {line}: {fault}", path.display()))?;
        Ok(Self { file })
    }

    /// The real environment wins, but a blank there does not lift the file's limit.
    pub fn get(&self, name: &str) -> Option<String> {
        std::env::var_os(name)
            .map(|value| value.to_string_lossy().into_owned())
            .filter(|value| !(LIMITS.contains(&name) && value.trim().is_empty()))
            .or_else(|| self.file.get(name).cloned())
    }

    pub fn is_only_in_file(&self, name: &str) -> bool {
        self.file.get(name).is_some_and(|value| !value.is_empty())
            && std::env::var_os(name).is_none()
    }

    /// Lets the file set the options that have an environment variable, such as the store.
    pub fn defaults_for(&self, parser: clap::Command) -> clap::Command {
        parser.mut_args(|option| {
            match option
                .get_env()
                .and_then(|name| self.file.get(name.to_str()?))
            {
                Some(value) if !value.is_empty() => {
                    option.default_value(value.clone()).hide_default_value(true)
                }
                _ => option,
            }
        })
    }
}

/// Windows PowerShell's `>` writes UTF-16, and Notepad may add a byte-order mark.
fn decode(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    text.replace('\u{feff}', "")
        .replace("\r\n", "\n")
        .replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n")
}

/// A line that is not understood is an error, since it could be a spending cap or hide one.
fn parse(text: &str) -> Result<HashMap<String, String>, (usize, String)> {
    if let Some(index) = text.lines().position(|line| line.contains('\0')) {
        return Err((
            index + 1,
            "the file mixes encodings; save it as UTF-8".into(),
        ));
    }
    let mut settings = HashMap::new();
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let fault = |why: &str| (number, why.to_owned());
        let (name, rest) = assignment(line).ok_or_else(|| fault("expected NAME=value"))?;
        let value = match rest.trim_start().split_at_checked(1) {
            Some((quote @ ("\"" | "'"), rest)) => {
                quoted(rest, quote, lines.by_ref().map(|(_, line)| line)).map_err(fault)?
            }
            _ => without_comment(rest).trim().to_owned(),
        };
        if let Some(limit) = misspelt_limit(name) {
            return Err(fault(&format!(
                "the name looks like a misspelling of {limit}"
            )));
        }
        if let Some(limit) = LIMITS.iter().find(|limit| value.contains(*limit)) {
            return Err(fault(&format!(
                "the value takes in {limit}, which needs a line of its own"
            )));
        }
        let earlier = settings.insert(name.to_owned(), value.clone());
        if LIMITS.contains(&name)
            && earlier.is_some_and(|earlier| !earlier.is_empty() && earlier != value)
        {
            return Err(fault(&format!("{name} is set a second time")));
        }
    }
    Ok(settings)
}

/// The name that a line sets, and all that follows its `=`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let (name, rest) = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .split_once('=')?;
    let name = name.trim();
    let is_name = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    (is_name && !name.is_empty()).then_some((name, rest))
}

/// A quoted value, from just after its opening quote. It may run over lines, as a certificate
/// does, but never over one that could be a setting.
fn quoted<'a>(
    mut line: &'a str,
    quote: &str,
    mut following: impl Iterator<Item = &'a str>,
) -> Result<String, &'static str> {
    // The `=` that pads base64 has nothing after it.
    let is_setting = |line: &str| {
        assignment(line)
            .is_some_and(|(_, rest)| !rest.trim_matches(['=', '"', '\'', ' ']).is_empty())
    };
    let mut value = String::new();
    loop {
        match closing(line, quote) {
            Some(end) => return Ok(value + &line[..end]),
            None if line.contains(quote) => {
                return Err("only a comment may follow the closing quote");
            }
            None => value.extend([line, "\n"]),
        }
        line = following
            .next()
            .filter(|line| !is_setting(line))
            .ok_or("the quote is never closed")?;
    }
}

/// The limit that `name` is not, but was probably meant to be.
fn misspelt_limit(name: &str) -> Option<&'static str> {
    let letters = |name: &str| {
        name.to_ascii_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
    };
    let written = letters(name)
        .replace("MAXIMUM", "MAX")
        .replace("AMT", "AMOUNT");
    LIMITS
        .into_iter()
        .filter(|limit| *limit != name)
        .find(|limit| {
            let (meant, reversed) = (letters(limit), limit.rsplit('_').collect::<String>());
            // Two slips are allowed only where they cannot reach everyday names such as MAX_COUNT.
            let slips = if meant.len() > 6 && written.starts_with(&meant[..5]) {
                2
            } else {
                1
            };
            written == reversed || strsim::damerau_levenshtein(&written, &meant) <= slips
        })
}

/// The first quote that nothing but a comment follows.
fn closing(text: &str, quote: &str) -> Option<usize> {
    text.match_indices(quote)
        .map(|(at, _)| at)
        .find(|at| matches!(text[at + 1..].trim_start().chars().next(), None | Some('#')))
}

/// A `#` starts a comment only after a space, so that a password may hold one.
fn without_comment(text: &str) -> &str {
    let start = text
        .match_indices('#')
        .map(|(at, _)| at)
        .find(|&at| text[..at].ends_with([' ', '\t']));
    &text[..start.unwrap_or(text.len())]
}
