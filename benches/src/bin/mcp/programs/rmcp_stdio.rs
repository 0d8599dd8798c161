//! rmcp at its best on stdio: non-blocking pipes and a current-thread runtime.

mod rmcp_handler;

use rmcp::ServiceExt;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let pipes = rmcp::transport::io::stdio_pipes();
    rmcp_handler::handler()
        .serve(pipes)
        .await?
        .waiting()
        .await?;
    Ok(())
}
