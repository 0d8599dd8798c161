//! rmcp's handler, with the workloads' tools or the listed ones.

#[path = "listed.rs"]
mod listed;
#[path = "../../../rmcp_tools.rs"]
mod rmcp_tools;

use rmcp_tools::RmcpTools;

pub fn handler() -> RmcpTools {
    let mut handler = RmcpTools::default();
    if let Some(tools) = listed::tools() {
        let template = std::mem::take(&mut handler.router)
            .into_iter()
            .next()
            .unwrap();
        for (name, schema) in tools {
            let mut route = template.clone();
            route.attr =
                rmcp::model::Tool::new(name, listed::DESCRIPTION, rmcp::model::object(schema));
            handler.router.add_route(route);
        }
    }
    handler
}
