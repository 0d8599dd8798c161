use tool_runtime::tool;

/// Does something.
#[tool]
async fn a_name_that_goes_on_and_on_and_on_until_no_provider_would_accept_it() {}

fn main() {}
