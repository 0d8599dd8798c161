use tool_runtime::tool;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Page {}

/// Does something.
#[tool]
async fn example(#[arg(flatten, min = 1)] _page: Page) {}

fn main() {}
