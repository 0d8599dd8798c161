//! Mistakes that the compiler cannot see, because they need a type's schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use tool_runtime::{discover, tool};

#[derive(Deserialize, JsonSchema)]
enum Seat {
    Comfort,
}

#[derive(Deserialize, JsonSchema)]
struct Page {
    #[serde(rename = "size")]
    _size: u8,
}

#[derive(Deserialize, JsonSchema)]
struct Open {
    #[serde(flatten)]
    _rest: BTreeMap<String, u8>,
}

struct Vault;

/// Has a default that is no variant.
#[tool]
async fn unknown_variant(#[arg(default = "comfort")] _seat: Seat) {}

/// Has a default that breaks its pattern.
#[tool]
async fn off_pattern(#[arg(pattern = "^0x", default = "12")] _address: String) {}

/// Has a default that passes the schema and not the type.
#[tool]
async fn unparsable(#[arg(default = "localhost")] _address: std::net::SocketAddr) {}

/// Has an example with a bad field.
#[tool(example(input = {"page": {"size": 300}}))]
async fn bad_example_input(_page: Page) {}

/// Has an example with the wrong result.
#[tool(example(input = {}, output = "one"))]
async fn bad_example_output() -> u8 {
    1
}

/// Bounds an enum.
#[tool]
async fn bounded_enum(#[arg(min = 1)] _seat: Seat) {}

/// Has a bound that a float would round.
#[tool]
async fn rounded_bound(#[arg(max = 0.1000000000000000000001)] _share: f64) {}

/// Flattens a field over a parameter.
#[tool]
async fn overlapping(_size: u8, #[arg(flatten)] _page: Page) {}

/// Flattens an open struct.
#[tool]
async fn open_ended(#[arg(flatten)] _open: Open) {}

/// Needs a service.
#[tool]
async fn unserved(#[inject] _vault: &Vault) {}

#[test]
fn each_fails_the_build_with_its_cause_and_location() {
    let report = discover!(self).build().unwrap_err().to_string();
    for (tool, cause) in [
        ("unknown_variant", "Comfort"),
        ("off_pattern", "^0x"),
        ("unparsable", "/address"),
        ("bad_example_input", "/page/size"),
        ("bad_example_output", "output"),
        ("bounded_enum", "`min` bounds a number"),
        ("rounded_bound", "round"),
        ("overlapping", "already sent as `size`"),
        ("open_ended", "fixed set of fields"),
        ("unserved", "Vault"),
    ] {
        let line = report
            .lines()
            .find(|line| line.contains(&format!("`{tool}`")));
        let line = line.unwrap_or_else(|| panic!("{tool} is not in: {report}"));
        assert!(
            line.contains(cause) && line.contains("registry_checks.rs:"),
            "{line}"
        );
    }
}
