//! The providers' dialects, and declaring tools in them.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;
use tool_runtime_core::{Definition, Registry};
use tool_runtime_schema::wording::child_path;

use super::schema::{self, Loss, Subset};
use super::wire::{self, Wire};
use super::{Finding, ProviderError, Report, Severity};

/// A provider's API, and how strictly it is to hold the model to the schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// OpenAI's Chat Completions; also vLLM and llama.cpp.
    OpenAi,
    /// Chat Completions with `strict: true`.
    OpenAiStrict,
    /// OpenAI's Responses.
    OpenAiResponses,
    /// Responses with `strict: true`.
    OpenAiResponsesStrict,
    /// Anthropic's Messages.
    Anthropic,
    /// Messages with `strict: true`.
    AnthropicStrict,
    /// Gemini's `generateContent`.
    Gemini,
    /// Amazon Bedrock's Converse.
    Bedrock,
    /// Chat Completions as Ollama serves it. It discards most keywords, so they go in descriptions.
    Ollama,
}

impl Dialect {
    /// Every dialect.
    pub const ALL: &[Self] = &[
        Self::OpenAi,
        Self::OpenAiStrict,
        Self::OpenAiResponses,
        Self::OpenAiResponsesStrict,
        Self::Anthropic,
        Self::AnthropicStrict,
        Self::Gemini,
        Self::Bedrock,
        Self::Ollama,
    ];

    /// Its name on the command line, such as `openai-strict`.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::OpenAiStrict => "openai-strict",
            Self::OpenAiResponses => "openai-responses",
            Self::OpenAiResponsesStrict => "openai-responses-strict",
            Self::Anthropic => "anthropic",
            Self::AnthropicStrict => "anthropic-strict",
            Self::Gemini => "gemini",
            Self::Bedrock => "bedrock",
            Self::Ollama => "ollama",
        }
    }

    /// One declaration for each tool, sorted by name.
    ///
    /// # Errors
    /// When the dialect cannot express a tool, or takes fewer tools than there are.
    pub fn declare(self, registry: &Registry) -> Result<Vec<Value>, ProviderError> {
        self.declare_all(registry.list().iter().map(|tool| tool.definition()))
    }

    /// What each tool loses or breaks in this dialect.
    ///
    /// In a test: `Dialect::OpenAiStrict.check(&registry).assert_supported();`
    pub fn check(self, registry: &Registry) -> Report {
        self.translate(registry.list().iter().map(|tool| tool.definition()))
            .1
    }

    pub(super) fn declare_all<'a>(
        self,
        tools: impl Iterator<Item = &'a Definition>,
    ) -> Result<Vec<Value>, ProviderError> {
        let (rewritten, mut report) = self.translate(tools);
        if !report.is_supported() {
            report
                .findings
                .retain(|finding| finding.severity == Severity::Unsupported);
            return Err(ProviderError::Unsupported(report));
        }
        let declare = |(tool, schema): (&Definition, Value)| {
            self.wire().declare(
                &tool.name,
                &tool.model_description(),
                schema,
                self.is_strict(),
            )
        };
        Ok(rewritten.into_iter().map(declare).collect())
    }

    fn translate<'a>(
        self,
        tools: impl Iterator<Item = &'a Definition>,
    ) -> (Vec<(&'a Definition, Value)>, Report) {
        let (mut rewritten, mut findings) = (Vec::new(), Vec::new());
        for tool in tools {
            let (mut schema, mut losses) = schema::rewrite(&tool.input_schema, self.subset());
            if matches!(self, Self::OpenAi | Self::OpenAiResponses) {
                schema::describe_refused_patterns(&mut schema, &mut losses);
            }
            for Loss {
                path,
                severity,
                message,
            } in losses.into_iter().chain(self.refused_keys(&schema))
            {
                findings.push(Finding {
                    tool: Some(tool.name.to_string()),
                    path,
                    severity,
                    message,
                });
            }
            rewritten.push((tool, schema));
        }
        let mut excesses = Vec::new();
        if let Some(limit) = self.max_tools().filter(|&limit| rewritten.len() > limit) {
            excesses.push(format!(
                "{} tools, where the limit is {limit}",
                rewritten.len()
            ));
        }
        if self == Self::AnthropicStrict {
            excesses.extend(schema::anthropic_excesses(
                rewritten.iter().map(|(_, schema)| schema),
            ));
        }
        findings.extend(excesses.into_iter().map(|excess| Finding {
            tool: None,
            path: String::new(),
            severity: Severity::Unsupported,
            message: format!(
                "one request would hold {excess}. Offer a subset (--only and --tag, or \
                 Registry::only and Registry::tagged), or let the model search (Toolbox::with_search)"
            ),
        }));
        (
            rewritten,
            Report {
                dialect: self,
                findings,
            },
        )
    }

    fn refused_keys(self, schema: &Value) -> impl Iterator<Item = Loss> {
        let is_plain = |key: &str| {
            let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
            (1..=64).contains(&key.len()) && key.bytes().all(plain)
        };
        let applies = matches!(self, Self::Anthropic | Self::AnthropicStrict);
        let keys = schema["properties"]
            .as_object()
            .filter(|_| applies)
            .into_iter()
            .flatten();
        keys.filter(move |(key, _)| !is_plain(key))
            .map(|(key, _)| Loss {
                path: child_path("", key),
                severity: Severity::Unsupported,
                message:
                    "a parameter's name must be 1 to 64 ASCII letters, digits, `_`, `.` or `-`"
                        .into(),
            })
    }

    /// How many tools one request may declare, where the provider states a limit.
    pub fn max_tools(self) -> Option<usize> {
        match self {
            Self::OpenAi | Self::OpenAiStrict => Some(128),
            Self::AnthropicStrict => Some(20),
            Self::Gemini => Some(512),
            _ => None,
        }
    }

    /// The same API without strict mode, if this is a strict dialect.
    pub(super) fn lenient(self) -> Option<Self> {
        match self {
            Self::OpenAiStrict => Some(Self::OpenAi),
            Self::OpenAiResponsesStrict => Some(Self::OpenAiResponses),
            Self::AnthropicStrict => Some(Self::Anthropic),
            _ => None,
        }
    }

    pub(super) fn is_strict(self) -> bool {
        self.lenient().is_some()
    }

    /// Whether the model has to write `null` for each parameter that it means to leave out.
    pub(super) fn writes_null_for_absent(self) -> bool {
        self.subset() == Some(Subset::OpenAiStrict)
    }

    fn subset(self) -> Option<Subset> {
        match self {
            Self::OpenAiStrict | Self::OpenAiResponsesStrict => Some(Subset::OpenAiStrict),
            Self::AnthropicStrict => Some(Subset::AnthropicStrict),
            Self::Gemini => Some(Subset::Gemini),
            Self::Ollama => Some(Subset::Ollama),
            Self::OpenAi | Self::OpenAiResponses | Self::Anthropic | Self::Bedrock => None,
        }
    }

    pub(super) fn wire(self) -> &'static dyn Wire {
        match self {
            Self::OpenAi | Self::OpenAiStrict | Self::Ollama => &wire::Chat,
            Self::OpenAiResponses | Self::OpenAiResponsesStrict => &wire::Responses,
            Self::Anthropic | Self::AnthropicStrict => &wire::Anthropic,
            Self::Gemini => &wire::Gemini,
            Self::Bedrock => &wire::Bedrock,
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = ProviderError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.iter().find(|dialect| dialect.name() == name);
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|dialect| dialect.name()).collect();
            let names = names.join(", ");
            ProviderError::InvalidRequest(format!(
                "no dialect is named {name:?}; there are {names}"
            ))
        })
    }
}
