//! The scopes and icons that hosts accept.

/// Why `scope` is no OAuth scope, if it is not. These are the characters that RFC 6749 allows.
pub fn scope_fault(scope: &str) -> Option<&'static str> {
    let is_allowed = |c: char| c.is_ascii_graphic() && c != '"' && c != '\\';
    (scope.is_empty() || !scope.chars().all(is_allowed)).then_some(
        "a scope is one word of ASCII, without spaces, quotes or backslashes; list each one apart",
    )
}

/// Why a host could not show the icon at `uri`, if it could not.
pub fn icon_fault(uri: &str) -> Option<&'static str> {
    let schemes = ["https://", "http://", "data:image/"];
    (!schemes.iter().any(|scheme| uri.starts_with(scheme)))
        .then_some("an icon is the address of an image, starting with `https://` or `data:image/`")
}
