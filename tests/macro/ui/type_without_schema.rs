use tool_runtime::tool;

#[derive(serde::Deserialize)]
struct Place {}

/// Does something.
#[tool]
async fn example(_place: Place) {}

fn main() {}
