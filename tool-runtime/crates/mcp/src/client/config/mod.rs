//! Reads the lists of servers that desktop hosts and editors keep.
//!
//! Errors name keys and never repeat values, which are often credentials.

mod fields;
mod variables;

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::ast::Value;
use tool_runtime_core::text_file;

use super::{ImportError, Server};
use fields::Fields;
use variables::Variables;

/// Where hosts keep their servers, besides a top-level `mcpServers` or `servers`.
const PLACES: &[&[&str]] = &[
    &["mcp", "servers"],
    &["mcp.servers"],
    &["settings", "mcp", "servers"],
    &["customizations", "vscode", "mcp", "servers"],
    &["context_servers"],
    &["amp.mcpServers"],
    &["mcp_servers"],
];

const ADDRESSES: &[&str] = &["command", "url", "serverUrl", "httpUrl"];

impl Server {
    /// The servers of an `mcpServers` file or an editor's settings, but for those that it turns off.
    ///
    /// # Errors
    /// When the file as a whole is unusable. A fault in one entry is reported when that server is
    /// imported, so that it does not take the others with it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Vec<Self>, ImportError> {
        Self::from_file_with(path, |name| std::env::var(name).ok())
    }

    /// As [`from_file`](Self::from_file), with the file's variables taken from `lookup` instead of
    /// the environment.
    ///
    /// # Errors
    /// As for `from_file`.
    pub fn from_file_with(
        path: impl AsRef<Path>,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Result<Vec<Self>, ImportError> {
        let path = path.as_ref();
        let variables = Variables {
            lookup: &lookup,
            file: path,
            input_defaults: Vec::new(),
            substituted: Vec::new(),
        };
        let text = text_file::read_private(path).map_err(|error| error.to_string());
        text.and_then(|text| servers(&text, variables))
            .map_err(|reason| ImportError::of_file(path, reason))
    }
}

fn servers(text: &str, mut variables: Variables<'_>) -> Result<Vec<Server>, String> {
    // `\x41` and a line continuation are more likely to be the backslashes of a Windows path.
    let options = ParseOptions {
        allow_extended_string_escapes: false,
        ..Default::default()
    };
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &options)
        .map_err(|error| format!("it is not JSON: {error}"))?;
    let root = parsed.value.as_ref().and_then(Value::as_object);
    let root = Fields::new(root.ok_or("it does not hold a JSON object")?)?;
    let (listed, section) = (listed(&root)?, root.at(&["mcp"])?);

    let (mut allowed, mut excluded) = (root.list("allowMCPServers")?, Vec::new());
    for key in ["excludeMCPServers", "disabledMcpjsonServers"] {
        excluded.extend(root.list(key)?.unwrap_or_default());
    }
    if let Some(section) = &section {
        allowed = section.list("allowed")?.or(allowed);
        excluded.extend(section.list("excluded")?.unwrap_or_default());
    }
    let is_on = |name: &str| {
        let lists = |names: &Vec<String>| names.iter().any(|each| each.eq_ignore_ascii_case(name));
        allowed.as_ref().is_none_or(lists) && !lists(&excluded)
    };
    variables.input_defaults = section
        .iter()
        .chain([&root])
        .flat_map(input_defaults)
        .collect();

    let read = |(name, entry): (&str, &Value<'_>)| {
        let unusable = |reason| Some(Server::new(name.to_owned(), Err(reason)));
        server(name, entry, &mut variables).unwrap_or_else(unusable)
    };
    let entries = listed.members().filter(|(name, _)| is_on(name));
    Ok(entries.filter_map(read).collect())
}

/// The object that holds the servers by name.
fn listed<'a>(root: &Fields<'a>) -> Result<Fields<'a>, String> {
    const MISSING: &str = "it has no `mcpServers` object";
    if let Some(key) = root.one_of(&["mcpServers", "servers"])? {
        return Ok(root.object(key)?.ok_or(MISSING)?);
    }
    for place in PLACES {
        if let Some(listed) = root.at(place)? {
            return Ok(listed);
        }
    }
    // Servers with no wrapper, or straight under `mcp`, are known by their keys.
    let is_server = |(_, entry): (_, &Value<'_>)| {
        let entry = entry.as_object();
        entry.is_some_and(|entry| ADDRESSES.iter().any(|key| entry.get(key).is_some()))
    };
    let mut bare = [root.at(&["mcp"])?, root.at(&[])?].into_iter().flatten();
    let found = bare.find(|listed| {
        listed.members().any(is_server)
            && listed
                .members()
                .all(|(_, entry)| entry.as_object().is_some())
    });
    Ok(found.ok_or(MISSING)?)
}

fn input_defaults(section: &Fields<'_>) -> Vec<(String, String)> {
    let inputs = section.get("inputs").and_then(Value::as_array);
    let default = |input: &Value<'_>| {
        let input = Fields::new(input.as_object()?).ok()?;
        input.text("id").ok()?.zip(input.text("default").ok()?)
    };
    let inputs = inputs.into_iter().flat_map(|inputs| &inputs.elements);
    inputs.filter_map(default).collect()
}

fn server(
    name: &str,
    entry: &Value<'_>,
    variables: &mut Variables<'_>,
) -> Result<Option<Server>, String> {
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
    let key = entry.one_of(ADDRESSES)?;
    let mut server = match key.ok_or("its entry has neither `command` nor `url`")? {
        "command" => program(name, &entry, variables)?,
        key => Server::http(
            name,
            variables.expand(entry.text(key)?.unwrap_or_default().trim())?,
        ),
    };
    let nested = entry.at(&["command"])?;
    for fields in nested.iter().chain([&entry]) {
        for (name, value) in [fields.pairs("env")?, fields.pairs("environment")?].concat() {
            server = server.env(name, variables.expand(&value)?);
        }
    }
    for (name, value) in entry.pairs("headers")? {
        server = server.header(name, variables.expand(&value)?);
    }
    server.substituted = std::mem::take(&mut variables.substituted);
    server.trusted = entry.flag("trust")? == Some(true);
    server.call_timeout = entry.seconds("callTimeoutSeconds")?;
    server.start_timeout = entry
        .seconds("startTimeoutSeconds")?
        .unwrap_or(server.start_timeout);
    // Under `tools`, GitHub Copilot lists the only ones to offer, and other hosts keep settings.
    let listed = entry.list("tools").ok().flatten();
    let listed = listed.filter(|names| names.iter().all(|name| name != "*"));
    server.only = entry.list("includeTools")?.or(listed);
    for key in ["excludeTools", "disabledTools"] {
        server = server.except(entry.list(key)?.unwrap_or_default());
    }
    Ok(Some(server))
}

fn program(
    name: &str,
    entry: &Fields<'_>,
    variables: &mut Variables<'_>,
) -> Result<Server, String> {
    // Zed may nest the program and its arguments, and OpenCode lists them together.
    let nested = entry.at(&["command"])?;
    let (fields, key) = (nested.as_ref()).map_or((entry, "command"), |nested| (nested, "path"));
    let mut words = match fields.get(key).and_then(Value::as_array) {
        Some(_) => fields.list(key)?.unwrap_or_default(),
        None => Vec::from_iter(fields.text(key)?),
    };
    words.extend(fields.list("args")?.unwrap_or_default());
    let (path, args) = words.split_first().ok_or("its `command` is empty")?;
    let path = variables.expand_path(path.trim())?;
    let args = args.iter().map(|word| variables.expand_argument(word));
    let mut server = Server::stdio(name, path, args.collect::<Result<Vec<_>, _>>()?);

    let project = variables.project();
    let mut path_at = |key| {
        let path = entry.text(key)?.map(|path| variables.expand_path(&path));
        let in_project = |path| project.clone().unwrap_or_default().join(path);
        Ok::<_, String>(path.transpose()?.map(in_project))
    };
    if let Some(directory) = path_at("cwd")?.or_else(|| project.clone()) {
        server = server.current_dir(directory);
    }
    if let Some(file) = path_at("envFile")? {
        for setting in text_file::read_settings(&file)? {
            server = server.env(setting.name, setting.value);
        }
    }
    Ok(server)
}
