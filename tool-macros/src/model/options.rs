//! Every option of `#[tool]`, `#[toolset]`, `example(..)` and `#[arg]`, as written.

use syn::{LitInt, LitStr, Path};

use super::Bound;
use crate::syntax::{Keyed, List, Text, Tokens, TokensOrWord, options};

options!(ToolOptions {
    /// `name = "get_weather"`
    name: Option<LitStr>,
    /// `description = "some text"`
    description: Option<Text>,
    /// `title = "Get the weather"`
    title: Option<Text>,
    /// `icon = "https://example.com/icon.png"`
    icon: Option<Text>,
    /// `meta = {"key": "value"}`
    meta: Tokens,
    /// `scopes("first", "second")`
    scopes: Option<Vec<LitStr>>,
    /// `mime_type = "text/csv"`
    mime_type: Option<Text>,
    /// `rename_all = "camelCase"`
    rename_all: Option<LitStr>,
    /// `tags("first", "second")`
    tags: Option<Vec<LitStr>>,
    /// `similes("first", "second")`
    similes: Option<Vec<LitStr>>,
    /// `example(input = {"name": "value"}, output = 5, explanation = "why")`
    #[darling(multiple)]
    example: Vec<Keyed<List>>,
    /// `read_only`
    read_only: Option<bool>,
    /// `idempotent`
    idempotent: Option<bool>,
    /// `destructive`
    destructive: Option<bool>,
    /// `open_world`
    open_world: Option<bool>,
    /// `confirm`
    confirm: Option<bool>,
    /// `timeout = "30s"`
    timeout: Option<LitStr>,
    /// `retries = 3`
    retries: Option<LitInt>,
    /// `rate_limit = "10/min"`
    rate_limit: Option<LitStr>,
    /// `rate_limit_per_user = "10/min"`
    rate_limit_per_user: Option<LitStr>,
    /// `cache = "30s"`
    cache: Option<LitStr>,
    /// `blocking`
    blocking: Option<bool>,
    /// `audit`
    audit: Option<bool>,
    /// `implements = path::to::definition`
    implements: Option<Path>,
    /// `server`
    server: Option<bool>,
    /// `client`
    client: Option<bool>,
    /// `crate = renamed_crate`
    #[darling(rename = "crate")]
    runtime: Option<Path>,
});

options!(ToolsetOptions {
    /// `crate = renamed_crate`
    #[darling(rename = "crate")]
    runtime: Option<Path>,
});

options!(ExampleOptions {
    /// `input = {"name": "value"}`
    input: Tokens,
    /// `output = 5`
    output: Tokens,
    /// `explanation = "some text"`
    explanation: Option<Text>,
});

options!(ArgOptions {
    /// `rename = "wireName"`
    rename: Option<LitStr>,
    /// `description = "some text"`
    description: Option<Text>,
    /// `min = 1`
    min: Option<Keyed<Bound>>,
    /// `max = 100`
    max: Option<Keyed<Bound>>,
    /// `min_len = 10`
    min_len: Option<Keyed<Bound>>,
    /// `max_len = 10`
    max_len: Option<Keyed<Bound>>,
    /// `pattern = r"^[a-z]+$"`
    pattern: Option<Keyed<LitStr>>,
    /// `format = "email"`
    format: Option<Keyed<LitStr>>,
    /// `default = 5`, or `default` alone
    default: TokensOrWord,
    /// `secret`
    secret: Option<bool>,
    /// `complete = path::to::function`
    complete: Option<Path>,
    /// `flatten`
    flatten: Option<bool>,
});
