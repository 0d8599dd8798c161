//! Times rig's `ToolSet` on request: reads `TOOL CALLS` lines, and answers `NANOSECONDS RESULT`.
//!
//! It is built apart because rig turns on `serde_json/preserve_order`, which would slow the other
//! peers down.

use std::convert::Infallible;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use rig_agent::tool::ToolSet;
use rig_core::tool::{Tool, ToolContext};
use workloads::{Add, Invoice, Order, Total};

macro_rules! rig_tool {
    ($tool:ident, $name:literal, $arguments:ty) => {
        struct $tool;

        impl Tool for $tool {
            const NAME: &'static str = $name;
            type Args = $arguments;
            type Output = Total;
            type Error = Infallible;

            fn description(&self) -> String {
                $name.into()
            }

            fn parameters(&self) -> serde_json::Value {
                schemars::schema_for!($arguments).into()
            }

            async fn call(
                &self,
                _: &mut ToolContext,
                arguments: $arguments,
            ) -> Result<Total, Infallible> {
                Ok(arguments.run())
            }
        }
    };
}

rig_tool!(AddTool, "add", Add);
rig_tool!(OrderTool, "place_order", Order);
rig_tool!(InvoiceTool, "total_invoice", Invoice);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut tools = ToolSet::default();
    tools.add_tool(AddTool);
    tools.add_tool(OrderTool);
    tools.add_tool(InvoiceTool);
    let (workloads, mut context) = (workloads::all(), ToolContext::default());
    for request in std::io::stdin().lines() {
        let request = request?;
        let (tool, calls) = request.split_once(' ').ok_or("expected `TOOL CALLS`")?;
        let workload = workloads
            .iter()
            .find(|w| w.tool == tool)
            .ok_or("unknown tool")?;
        let (started, mut text) = (Instant::now(), String::new());
        for _ in 0..calls.parse::<u64>()? {
            let result = tools
                .execute(tool, black_box(workload.arguments.as_str()), &mut context)
                .await;
            text = black_box(result.output().render());
        }
        println!("{} {text}", started.elapsed().as_nanos());
    }
    Ok(())
}
