//! The part of JSON Schema that each provider takes.

use serde_json::Value;

/// What a dialect asks of a schema beyond a plain object at the root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subset {
    OpenAiStrict,
    AnthropicStrict,
    Gemini,
    Ollama,
}

const STRICT_FORMATS: &[&str] = &[
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "time",
    "uuid",
];

impl Subset {
    /// Strict modes compile the schema to a grammar, which needs closed objects and known types.
    pub(super) fn is_strict(self) -> bool {
        matches!(self, Self::OpenAiStrict | Self::AnthropicStrict)
    }

    pub(super) fn allows_recursion(self) -> bool {
        matches!(self, Self::OpenAiStrict | Self::Gemini)
    }

    pub(super) fn allows_type_lists(self) -> bool {
        matches!(self, Self::OpenAiStrict | Self::Ollama)
    }

    /// Whether the provider takes `keyword` with this value and shows it to the model.
    pub(super) fn carries(self, keyword: &str, value: &Value) -> bool {
        use Subset::{AnthropicStrict, Gemini, Ollama, OpenAiStrict};
        let text = value.as_str().unwrap_or_default();
        let all =
            |test: fn(&Value) -> bool| value.as_array().is_some_and(|all| all.iter().all(test));
        match (self, keyword) {
            (
                _,
                "type" | "description" | "properties" | "required" | "items" | "anyOf" | "$ref",
            ) => true,
            // Ollama drops it unread, and a sentence about it on every object would be noise.
            (_, "additionalProperties") => self != Ollama || value.is_boolean(),
            (Gemini, "enum") => all(|item| item.is_string() || item.is_number()),
            (_, "enum") => all(is_scalar),
            (OpenAiStrict | AnthropicStrict, "const") => is_scalar(value),
            (OpenAiStrict, "format") => STRICT_FORMATS.contains(&text),
            (AnthropicStrict, "format") => STRICT_FORMATS.contains(&text) || text == "uri",
            (OpenAiStrict, "pattern") => is_plain_pattern(text, "pP"),
            (AnthropicStrict, "pattern") => is_plain_pattern(text, "bB"),
            (AnthropicStrict, "minItems") => value.as_u64().is_some_and(|least| least <= 1),
            (AnthropicStrict, "default") => true,
            (OpenAiStrict, "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf") => {
                value.is_number()
            }
            (OpenAiStrict | Gemini, "minimum" | "maximum" | "minItems" | "maxItems") => true,
            (Gemini, "format" | "prefixItems") => true,
            _ => false,
        }
    }
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

/// Free of lookaround, inline flags, backreferences, Rust's own anchors and `refused` escapes.
fn is_plain_pattern(pattern: &str, refused: &str) -> bool {
    let mut rest = pattern.chars();
    while let Some(symbol) = rest.next() {
        let special = match symbol {
            '\\' => rest.next().is_some_and(|escaped| {
                "123456789kAz".contains(escaped) || refused.contains(escaped)
            }),
            '(' => rest.as_str().starts_with('?') && !rest.as_str().starts_with("?:"),
            _ => false,
        };
        if special {
            return false;
        }
    }
    true
}
