//! Our own CPU for each call to an imported tool, whose server is a child on stdio. Linux only.

use std::time::Duration;

use benches::{Contender, duration, race};
use nix::time::{ClockId, clock_gettime};
use tool_runtime::Registry;
use tool_runtime::mcp::client::{Server, import};

fn cpu_time() -> Duration {
    clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID)
        .unwrap()
        .into()
}

fn main() {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().build().unwrap();
    let program = std::env::current_exe().unwrap().with_file_name("mcp-ours");
    let imports = runtime.block_on(import([Server::stdio("s", program, ["serve"]).trusted()]));
    assert!(imports.failures().is_empty(), "{imports:?}");
    let tools = Registry::builder().register_many(imports.tools());
    let registry = tools.build().unwrap();

    println!("our CPU an imported call");
    for workload in workloads::all() {
        let name = format!("s_{}", workload.tool);
        for in_flight in [1, 32] {
            let calls: Contender<'_> = Box::new(|count| {
                let before = cpu_time();
                let mut callers = tokio::task::JoinSet::new();
                for _ in 0..in_flight {
                    let (registry, name) = (registry.clone(), name.clone());
                    let arguments = workload.arguments.clone();
                    let caller = async move {
                        for _ in 0..count {
                            registry.call(&name, arguments.as_str()).await.unwrap();
                        }
                    };
                    callers.spawn_on(caller, runtime.handle());
                }
                runtime.block_on(callers.join_all());
                cpu_time() - before
            });
            let each = race(&mut [calls])[0] / f64::from(in_flight);
            let work = format!("{}, {in_flight} in flight", workload.size);
            println!("{work:<30} {:>10}", duration(each));
        }
    }
    runtime.block_on(imports.close());
}
