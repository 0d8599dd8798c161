//! rmcp on stdio with 200 annotated tools, each with its own type of arguments.

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

struct Tools {
    router: ToolRouter<Self>,
}

seq_macro::seq!(N in 0..200 {
    #(
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        struct Search~N {
            /// What to look for.
            query: String,
            /// The most records to return.
            #[schemars(range(min = 1, max = 100))]
            limit: u32,
            /// Whether the whole query must match.
            exact: Option<bool>,
        }
    )*

    #[tool_router]
    impl Tools {
        #(
            /// Finds the records that match a query.
            #[tool]
            async fn find_records_~N(&self, Parameters(search): Parameters<Search~N>) -> String {
                format!("{} {} {:?}", search.query, search.limit, search.exact)
            }
        )*
    }
});

#[tool_handler(router = self.router)]
impl ServerHandler for Tools {}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let router = Tools::tool_router();
    let running = Tools { router }.serve(rmcp::transport::io::stdio_pipes());
    running.await?.waiting().await?;
    Ok(())
}
