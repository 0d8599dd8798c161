//! The tool names that OpenAI, Anthropic, Gemini and Bedrock all accept.

/// The longest name, in ASCII characters.
pub const MAX_NAME_LENGTH: usize = 64;

/// Why a provider would reject `name`, if one would.
pub fn name_fault(name: &str) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if let Some(refused) = name.chars().find(|c| !is_allowed(*c)) {
        Some(format!("it contains {refused:?}"))
    } else if name.len() > MAX_NAME_LENGTH {
        Some(format!("it has {} characters", name.len()))
    } else if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        Some("it does not start with a letter".to_owned())
    } else {
        None
    }
}
