pub fn registry() {
    let _ = tool_runtime::discover!(weather_tools);
}

fn main() {}
