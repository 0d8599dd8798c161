//! Times rig's `ToolSet`. It is built apart, so that the features that it turns on reach no other contender.

use std::convert::Infallible;

use rig_agent::tool::ToolSet;
use rig_core::tool::{Tool, ToolContext};
use workloads::{Add, Invoice, Order, Total, worker};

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
async fn main() {
    let mut tools = ToolSet::default();
    tools.add_tool(AddTool);
    tools.add_tool(OrderTool);
    tools.add_tool(InvoiceTool);
    let (tool, mut context) = (worker::workload().tool, ToolContext::default());
    let call = async |text: &str| {
        let result = tools.execute(tool, text, &mut context).await;
        result.output().render()
    };
    worker::serve(call, String::clone).await;
}
