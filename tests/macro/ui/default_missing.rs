use tool_runtime::tool;

/// Does something.
#[tool]
async fn example(#[arg(default)] _address: std::net::IpAddr) {}

fn main() {}
