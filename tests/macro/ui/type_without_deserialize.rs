use tool_runtime::tool;

#[derive(schemars::JsonSchema)]
struct Place {}

/// Does something.
#[tool]
async fn example(_places: Vec<Place>) {}

fn main() {}
