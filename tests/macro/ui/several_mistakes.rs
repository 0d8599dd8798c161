use tool_runtime::tool;

struct Place;

#[tool(name = "look up", retrys = 2)]
async fn look_up(
    #[arg(min = 5, max = 1)] _count: u8,
    #[arg(min = 1)] _city: String,
    #[arg(default = 1000)] _days: u8,
    _place: Place,
) {
}

// The function is still there, so its callers add no errors.
pub async fn caller() {
    look_up(1, String::new(), 2, Place).await;
    let _ = &LOOK_UP_TOOL;
}

fn main() {}
