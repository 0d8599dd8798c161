//! What error messages are written with.

use std::borrow::Cow;

/// The start of `text`, so that an error never repeats a megabyte of input.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = excerpt(name, 128).to_lowercase();
    let (length, mut best) = (name.chars().count(), (0.5, None));
    for candidate in candidates {
        let lower = candidate.to_lowercase();
        // Each letter by which the lengths differ takes an edit, which rules out most at once.
        let other = lower.chars().count();
        if 1.0 - (length.abs_diff(other) as f64 / length.max(other) as f64) < best.0 {
            continue;
        }
        let likeness = strsim::normalized_damerau_levenshtein(&name, &lower);
        if likeness >= best.0 {
            best = (likeness, Some(candidate));
        }
    }
    best.1
}

/// A key as one segment of a JSON pointer.
pub fn pointer_segment(key: &str) -> Cow<'_, str> {
    match key.contains(['~', '/']) {
        true => key.replace('~', "~0").replace('/', "~1").into(),
        false => key.into(),
    }
}

/// The JSON pointer of the member `key` of the value at `path`.
pub fn child_path(path: &str, key: &str) -> String {
    [path, "/", &pointer_segment(key)].concat()
}
