//! Keeps `docs/tools.md` equal to what the `tools` binary's registry says of itself.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use serde_json::Value;
use tools::sandbox::OWNER;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tools.md");
const REGENERATE: &str = "UPDATE_DOCS=1 cargo test --test reference";

/// Every tool, with each pack turned on. Listing connects to nothing.
fn definitions() -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_tools"))
        .args(["--sandbox", "--root", ".", "list", "--json"])
        .current_dir(&folder)
        .env_clear()
        .envs(["HOME", "XDG_DATA_HOME"].map(|name| (name, folder.path())))
        .envs(["FIGMA_ACCESS_TOKEN", "N8N_API_KEY"].map(|name| (name, "unused")))
        .envs(["AAVE_POOL_ADDRESS", "ALLOWED_RECIPIENTS"].map(|name| (name, OWNER.to_string())))
        .env("N8N_BASE_URL", "http://n8n.invalid")
        .output()
        .unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !complaints.contains("Not available"),
        "{complaints}"
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// A schema's type in a few words. Being nullable is shown by being optional.
fn type_of(schema: &Value) -> String {
    let either = |choices: Vec<String>| choices.join(", ");
    if let Some(values) = schema["enum"].as_array() {
        return either(
            values
                .iter()
                .filter(|value| !value.is_null())
                .map(|value| format!("`{}`", text(value)))
                .collect(),
        );
    }
    if let Some(branches) = schema["anyOf"].as_array() {
        return either(
            branches
                .iter()
                .filter(|branch| branch["type"] != "null")
                .map(type_of)
                .collect(),
        );
    }
    let name = list(&schema["type"])
        .iter()
        .find(|name| *name != "null")
        .unwrap_or(&schema["type"]);
    let fields = schema["properties"]
        .as_object()
        .filter(|fields| !fields.is_empty());
    match (name.as_str(), fields) {
        (Some("array"), _) => format!("list of {}", type_of(&schema["items"])),
        (Some("object"), Some(fields)) => {
            let mut names: Vec<String> = fields.keys().cloned().collect();
            names.sort();
            format!("{{{}}}", names.join(", "))
        }
        (Some(name), _) => name.into(),
        (None, _) if schema.get("$ref").is_some() => "object".into(),
        (None, _) => "any".into(),
    }
}

fn rules(schema: &Value, is_required: bool) -> String {
    let labels = [
        ("default", "default"),
        ("minimum", "min"),
        ("maximum", "max"),
        ("minLength", "min length"),
        ("maxLength", "max length"),
        ("minItems", "min items"),
        ("maxItems", "max items"),
        ("pattern", "pattern"),
    ];
    let stated = labels
        .iter()
        .filter_map(|(keyword, label)| Some(format!("{label} `{}`", text(schema.get(keyword)?))));
    is_required
        .then(|| "required".into())
        .into_iter()
        .chain(stated)
        .collect::<Vec<_>>()
        .join(", ")
}

/// The fields of an object's schema, required ones first, each with whether it is required.
fn fields(schema: &Value) -> Vec<(&str, &Value, bool)> {
    let is_required = |name: &str| {
        list(&schema["required"])
            .iter()
            .any(|required| required == name)
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    let mut fields: Vec<_> = properties
        .map(|(name, field)| (name.as_str(), field, is_required(name)))
        .collect();
    fields.sort_by_key(|&(name, _, is_required)| (!is_required, name));
    fields
}

fn table(page: &mut String, headings: &[&str], rows: impl Iterator<Item = Vec<String>>) {
    for (index, row) in rows.enumerate() {
        if index == 0 {
            writeln!(
                page,
                "\n| {} |\n|{}",
                headings.join(" | "),
                "---|".repeat(headings.len())
            )
            .unwrap();
        }
        let cells: Vec<_> = row
            .iter()
            .map(|cell| cell.replace('|', "\\|").replace('\n', " "))
            .collect();
        writeln!(page, "| {} |", cells.join(" | ")).unwrap();
    }
}

fn section(page: &mut String, tool: &Value) {
    writeln!(
        page,
        "\n### `{}`\n\n{}",
        text(&tool["name"]),
        text(&tool["description"])
    )
    .unwrap();
    for (flag, sentence) in [
        ("readOnly", "Changes nothing."),
        ("confirm", "Always needs consent."),
    ] {
        if tool[flag] == true {
            writeln!(page, "\n{sentence}").unwrap();
        }
    }
    let meaning = |field: &Value| field["description"].as_str().unwrap_or_default().to_owned();
    let parameters = fields(&tool["inputSchema"]).into_iter();
    let parameters = parameters.map(|(name, field, is_required)| {
        vec![
            format!("`{name}`"),
            type_of(field),
            rules(field, is_required),
            meaning(field),
        ]
    });
    table(page, &["Parameter", "Type", "Rules", "Meaning"], parameters);
    let results = fields(&tool["outputSchema"]).into_iter();
    table(
        page,
        &["Result", "Type", "Meaning"],
        results.map(|(name, field, _)| vec![format!("`{name}`"), type_of(field), meaning(field)]),
    );
}

#[test]
fn every_tool_has_a_title_and_says_how_far_it_reaches() {
    for tool in definitions() {
        let is_declared = tool["title"].is_string() && tool["openWorld"].is_boolean();
        assert!(is_declared, "{}", tool["name"]);
    }
}

#[test]
fn the_reference_page_is_current() {
    let mut groups = BTreeMap::<String, Vec<Value>>::new();
    for tool in definitions() {
        groups.entry(text(&tool["tags"][0])).or_default().push(tool);
    }
    let mut page = format!(
        "# Tool reference\n\nEvery tool of the `tools` binary, by its first tag. `tools describe NAME` prints the full schemas.\n\
         This page is generated from the registry by `{REGENERATE}`.\n"
    );
    let link = |tool: &Value| format!("[`{0}`](#{0})", text(&tool["name"]));
    let contents = groups.iter().map(|(tag, tools)| {
        vec![
            format!("`{tag}`"),
            tools.iter().map(link).collect::<Vec<_>>().join(", "),
        ]
    });
    table(&mut page, &["Tag", "Tools"], contents);
    for (tag, tools) in &groups {
        writeln!(page, "\n## Tagged `{tag}`").unwrap();
        tools.iter().for_each(|tool| section(&mut page, tool));
    }

    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let committed = std::fs::read_to_string(PAGE)
        .unwrap_or_default()
        .replace("\r\n", "\n");
    assert!(
        committed == page,
        "docs/tools.md is out of date; run `{REGENERATE}`"
    );
}
