//! Reads the `mcpServers` file that desktop hosts and editors share.
//!
//! Errors name keys and never repeat values, which are often credentials.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use jsonc_parser::ParseOptions;
use jsonc_parser::ast::{Object, Value};

use super::{ImportError, Server};

impl Server {
    /// The servers of an `mcpServers` file, leaving out those marked `disabled`.
    ///
    /// # Errors
    /// When the file as a whole is unusable. A fault in one entry is reported when that server is
    /// imported, so that it does not take the others with it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Vec<Self>, ImportError> {
        let path = path.as_ref();
        let servers = tool_runtime_core::text_file::read_private(path)
            .map_err(|error| error.to_string())
            .and_then(|text| servers(&text));
        servers.map_err(|reason| ImportError::of_file(path, reason))
    }
}

fn servers(text: &str) -> Result<Vec<Server>, String> {
    // `\x41` and a line continuation are more likely to be the backslashes of a Windows path.
    let options = ParseOptions {
        allow_extended_string_escapes: false,
        ..Default::default()
    };
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &options)
        .map_err(|error| format!("it is not JSON: {error}"))?;
    let root = parsed.value.as_ref().and_then(Value::as_object);
    let root = Fields::new(root.ok_or("it does not hold a JSON object")?)?;
    let listed = root
        .one_of(&["mcpServers", "servers"])?
        .ok_or("it has no `mcpServers` object")?;
    let listed = root
        .object(listed)?
        .ok_or("it has no `mcpServers` object")?;
    let read = |(name, entry): (&str, &Value<'_>)| {
        let unusable = |reason| Some(Server::new(name.to_owned(), Err(reason)));
        server(name, entry).unwrap_or_else(unusable)
    };
    Ok(listed.members().filter_map(read).collect())
}

fn server(name: &str, entry: &Value<'_>) -> Result<Option<Server>, String> {
    let entry = Fields::new(entry.as_object().ok_or("its entry must be an object")?)?;
    if entry.flag("disabled")? == Some(true) || entry.flag("enabled")? == Some(false) {
        return Ok(None);
    }
    if entry
        .text("type")?
        .is_some_and(|kind| kind.eq_ignore_ascii_case("sse"))
    {
        return Err(
            "the old `sse` transport is not supported; use its Streamable HTTP address".into(),
        );
    }
    if entry.get("envFile").is_some() {
        return Err(
            "`envFile` is not supported; name each variable in `env`, as \"${NAME}\"".into(),
        );
    }
    let mut substituted = Vec::new();
    let mut expand = |text: String| expand(&text, &mut substituted);
    let key = entry.one_of(&["command", "url", "serverUrl", "httpUrl"])?;
    let key = key.ok_or("its entry has neither `command` nor `url`")?;
    let address = expand(entry.text(key)?.unwrap_or_default().trim().to_owned())?;
    let mut server = if key == "command" {
        let args = entry
            .list("args")?
            .unwrap_or_default()
            .into_iter()
            .map(&mut expand);
        let mut server = Server::stdio(name, address, args.collect::<Result<Vec<_>, _>>()?);
        if let Some(directory) = entry.text("cwd")? {
            server = server.current_dir(expand(directory)?);
        }
        server
    } else {
        Server::http(name, address)
    };
    for (name, value) in entry.pairs("env")? {
        server = server.env(name, expand(value)?);
    }
    for (name, value) in entry.pairs("headers")? {
        server = server.header(name, expand(value)?);
    }
    server.substituted = substituted;
    server.trusted = entry.flag("trust")? == Some(true);
    server.call_timeout = entry.seconds("callTimeoutSeconds")?;
    server.start_timeout = entry
        .seconds("startTimeoutSeconds")?
        .unwrap_or(server.start_timeout);
    server.only = entry.list("includeTools")?;
    for key in ["excludeTools", "disabledTools"] {
        server = server.except(entry.list(key)?.unwrap_or_default());
    }
    Ok(Some(server))
}

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-fallback}` from our environment.
fn expand(text: &str, substituted: &mut Vec<String>) -> Result<String, String> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((inside, after)) = after.split_once('}')
    {
        let (name, fallback) = inside
            .split_once(":-")
            .map_or((inside, None), |(name, to)| (name, Some(to)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        let set = std::env::var(name)
            .ok()
            .filter(|value| !value.is_empty() || fallback.is_none());
        substituted.extend(set.clone());
        let value = set.as_deref().or(fallback);
        expanded += before;
        expanded += value.ok_or_else(|| {
            format!("it needs the environment variable `{name}`, which is not set")
        })?;
        rest = after;
    }
    Ok(expanded + rest)
}

/// An object whose keys are distinct. A `null` counts as absent.
struct Fields<'a>(&'a Object<'a>);

impl<'a> Fields<'a> {
    fn new(object: &'a Object<'a>) -> Result<Self, String> {
        let mut seen = HashSet::new();
        match object
            .properties
            .iter()
            .find(|member| !seen.insert(member.name.as_str()))
        {
            Some(repeated) => Err(format!("`{}` is given twice", repeated.name.as_str())),
            None => Ok(Self(object)),
        }
    }

    fn members(&self) -> impl Iterator<Item = (&'a str, &'a Value<'a>)> + use<'a> {
        let members = self
            .0
            .properties
            .iter()
            .map(|member| (member.name.as_str(), &member.value));
        members.filter(|(_, value)| value.as_null_keyword().is_none())
    }

    fn get(&self, key: &str) -> Option<&'a Value<'a>> {
        self.members()
            .find_map(|(name, value)| (name == key).then_some(value))
    }

    fn one_of<'k>(&self, keys: &[&'k str]) -> Result<Option<&'k str>, String> {
        let mut present = keys.iter().copied().filter(|key| self.get(key).is_some());
        match (present.next(), present.next()) {
            (Some(first), Some(second)) => {
                Err(format!("it has both `{first}` and `{second}`; keep one"))
            }
            (only, _) => Ok(only),
        }
    }

    fn read<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl Fn(&'a Value<'a>) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let read = |value| read(value).ok_or_else(|| format!("`{key}` must be {wanted}"));
        self.get(key).map(read).transpose()
    }

    fn object(&self, key: &str) -> Result<Option<Self>, String> {
        self.read(key, "an object", Value::as_object)?
            .map(Self::new)
            .transpose()
    }

    fn text(&self, key: &str) -> Result<Option<String>, String> {
        let is_one_line = |text: &String| !text.trim().contains(char::is_control);
        let wanted = r"one line of text (in a Windows path, write each \ as \\)";
        self.read(key, wanted, |value| scalar(value).filter(is_one_line))
    }

    fn flag(&self, key: &str) -> Result<Option<bool>, String> {
        self.read(key, "true or false", |value| {
            scalar(value)?.to_lowercase().parse().ok()
        })
    }

    fn seconds(&self, key: &str) -> Result<Option<Duration>, String> {
        self.read(key, "a positive number of seconds", |value| {
            let seconds = scalar(value)?
                .parse()
                .ok()
                .filter(|seconds| *seconds > 0.0)?;
            Duration::try_from_secs_f64(seconds).ok()
        })
    }

    fn list(&self, key: &str) -> Result<Option<Vec<String>>, String> {
        self.read(key, "an array of strings", |value| {
            value.as_array()?.elements.iter().map(scalar).collect()
        })
    }

    fn pairs(&self, key: &str) -> Result<Vec<(&'a str, String)>, String> {
        let members = self
            .object(key)?
            .into_iter()
            .flat_map(|object| object.members());
        let pair = |(name, value)| match scalar(value) {
            Some(value) => Ok((name, value)),
            None => Err(format!("`{name}` in `{key}` must be a string")),
        };
        members.map(pair).collect()
    }
}

/// People write a port or a switch without quotes.
fn scalar(value: &Value<'_>) -> Option<String> {
    match value {
        Value::StringLit(text) => Some(text.value.to_string()),
        Value::NumberLit(number) => Some(number.value.to_owned()),
        Value::BooleanLit(flag) => Some(flag.value.to_string()),
        _ => None,
    }
}
