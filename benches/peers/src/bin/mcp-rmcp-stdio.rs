//! rmcp at its best on stdio: non-blocking pipes and a current-thread runtime.

use rmcp::ServiceExt;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let pipes = rmcp::transport::io::stdio_pipes();
    peers::handler().serve(pipes).await?.waiting().await?;
    Ok(())
}
