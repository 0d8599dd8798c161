use tool_runtime::tool;

/// Does something.
#[tool]
async fn example() {
    let shared = std::rc::Rc::new(1);
    std::future::ready(()).await;
    drop(shared);
}

fn main() {}
